"""Frames from a camera or a stream address, until it ends or is told to stop."""

import functools
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from tdattn_jax.media.addresses import Address, is_address
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.links import CameraLink, Dropped, Received, StreamLink
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.logs import logger

RECONNECT_S = 30.0
"""How long a source that has dropped is waited for."""
_RETRY_S = 0.5
_POLL_S = 0.1
"""How soon a request to stop is seen while no frames come."""
_BACKLOG_PIXELS = 100_000_000
"""Of a stream's frames that wait to be used: over 100 of 720p, while the models load."""


def is_live(media: str) -> bool:
    return (media.isascii() and media.isdigit()) or is_address(media)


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
        return f"stream-{Address.parse(self.source).host}"

    def open(self) -> None:
        """Call it on the main thread: only from there can macOS ask for the use of a camera."""
        if self.source.isdigit():
            self._camera.open()

    @functools.cached_property
    def _camera(self) -> CameraLink:
        return CameraLink(int(self.source))

    def frames(self) -> Iterator[Frame]:
        """Lost packets are passed over, and a link that drops is made again."""
        if self.source.isdigit():  # A camera's old frames are of no use.
            receiver = _Receiver(self._camera, self.name, backlog_pixels=0)
        else:
            link = StreamLink(Address.parse(self.source).url, self.name)
            receiver = _Receiver(link, self.name, _BACKLOG_PIXELS)
        with closing(receiver):
            while frame := receiver.take(self.stop):
                yield frame


class _Receiver:
    """Reads in a thread of its own, so that frames are timed as they arrive, not as they are used,
    and a source that has stalled holds up neither a stop nor the program's exit.
    """

    def __init__(self, link: CameraLink | StreamLink, name: str, backlog_pixels: int) -> None:
        self._link, self._name, self._backlog_pixels = link, name, backlog_pixels
        self._waiting: deque[Frame] = deque()
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._ended = False
        self._error: Exception | None = None
        self._count, self._time_s, self._arrival = 0, 0.0, 0.0
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def take(self, stop: threading.Event) -> Frame | None:
        """None once the source has ended, or `stop` is set."""
        with self._changed:
            while not stop.is_set():
                if self._waiting:
                    self._changed.notify_all()
                    return self._waiting.popleft()
                if self._error:
                    raise self._error
                if self._ended:
                    break
                self._changed.wait(_POLL_S)
        return None

    def close(self) -> None:
        """Waits a moment, so that a camera that is not stalled is free for the next session."""
        self._closed.set()
        self._thread.join(_RETRY_S)

    def _run(self) -> None:
        try:
            self._receive()
        except Exception as error:
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _receive(self) -> None:
        while not self._closed.is_set():
            count = self._count
            try:
                self._read_connection()
                return
            except Dropped as dropped:
                if not self._count:
                    raise UserError(f"{self._name} cannot be opened ({dropped}).") from None
                if self._count > count:
                    first_drop, deadline = dropped, time.monotonic() + RECONNECT_S
                    logger.warning(
                        f"{self._name} has stopped ({dropped}). "
                        f"Trying to connect again for {RECONNECT_S:g} s."
                    )
            if time.monotonic() > deadline:
                if first_drop.orderly:
                    return
                raise UserError(
                    f"{self._name} stopped after {self._count} frames ({first_drop}), "
                    "and did not come back."
                )
            self._closed.wait(_RETRY_S)

    def _read_connection(self) -> None:
        start_s = None
        with closing(self._link()) as connection:
            for received in connection:
                if self._closed.is_set():
                    return
                now = time.monotonic()
                if start_s is None:  # The session's clock runs on while the link is down.
                    start_s = self._time_s + now - self._arrival if self._count else 0.0
                self._time_s, self._arrival = start_s + received.time_s, now
                self._put(Frame(self._count, self._time_s, received.load), received)
                self._count += 1

    def _put(self, frame: Frame, received: Received) -> None:
        """When the backlog is full, a source with timestamps waits; any other loses its oldest."""
        room = max(1, self._backlog_pixels // max(1, received.pixels))
        with self._changed:
            while len(self._waiting) >= room and not self._closed.is_set():
                if received.stamped:
                    self._changed.wait(_POLL_S)
                else:
                    self._waiting.popleft()
            self._waiting.append(frame)
            self._changed.notify_all()
