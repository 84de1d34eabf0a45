"""Frames from a camera or a stream address, until it ends or is told to stop."""

import itertools
import re
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import cv2

from tdattn_jax.media import video
from tdattn_jax.media.frames import Frame
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.terminal import silenced

_ADDRESS = re.compile(r"(rtsps?|rtmps?|https?|srt|udp|rtp|tcp)://", re.IGNORECASE)


def is_live(media: str) -> bool:
    return media.isdigit() or bool(_ADDRESS.match(media))


@dataclass(frozen=True)
class Live:
    source: str = field(repr=False)
    """A camera's index or a stream's address."""
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def name(self) -> str:
        """Without the password or the token that an address may hold."""
        if self.source.isdigit():
            return f"camera-{self.source}"
        return f"stream-{urlsplit(self.source).hostname}"

    def frames(self) -> Iterator[Frame]:
        timed = self._camera() if self.source.isdigit() else video.decode(self.source, self.name)
        for index, (time_s, load) in enumerate(timed):
            if self.stop.is_set():
                return
            yield Frame(index, time_s, load)

    def _camera(self) -> Iterator[tuple[float, video.Load]]:
        with silenced():
            camera = cv2.VideoCapture(int(self.source))
        try:
            camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # Old frames are of no use.
            start = None
            for count in itertools.count():
                found, bgr = camera.read()
                if not found:
                    state = f"stopped after {count} frames" if count else "cannot be opened"
                    raise UserError(
                        f"Camera {self.source} {state}. Check that it is plugged in and free."
                    )
                start = start or time.monotonic()
                yield time.monotonic() - start, lambda bgr=bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)  # type: ignore[misc]
        finally:
            camera.release()
