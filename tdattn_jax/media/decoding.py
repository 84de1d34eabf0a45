"""From a video's packets to timed frames, for files and for streams."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tdattn_jax.media.display import Display
from tdattn_jax.media.ffmpeg import frame_interval, pyav

Load = Callable[[], np.ndarray]
"""Gives a frame's pixels."""

_MOST_REORDERED = 16
"""H.264 and HEVC store a frame at most this many places from where it is shown."""


def restart_threshold(stream: Any) -> float:
    """Timestamps that go back by more seconds have started again, as in joined recordings."""
    if not stream.container.format.flags & pyav().format.Flags.ts_discont.value:
        return np.inf
    return _MOST_REORDERED * frame_interval(stream)


class Decoder:
    """Frames with times that start at 0 and always rise.

    A `lossy` source is one that is made to be played on after damage.
    """

    def __init__(self, stream: Any, lossy: bool, display: Display | None = None) -> None:
        self.display, self.frames, self.damaged_packets = display, 0, 0
        self.time_s = 0.0
        """Of the last frame."""
        self._lossy, self._interval = lossy, frame_interval(stream)
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._restart_s = restart_threshold(stream)
        self._origin: float | None = None

    def decode(self, packet: Any) -> Iterator[tuple[float, Load]]:
        try:
            frames = packet.decode()
            self.damaged_packets += packet.is_corrupt
        except pyav().FFmpegError:
            if not self._lossy:
                raise
            self.damaged_packets += 1
            return
        for frame in frames:
            self.display = self.display or Display(frame, self._pixel_aspect)
            self.time_s = self._time(frame.time)
            self.frames += 1
            yield self.time_s, functools.partial(self.display.rgb, frame)

    def _time(self, stamp: float | None) -> float:
        expected = self.time_s + self._interval if self.frames else 0.0
        if stamp is None:
            return expected
        if self._origin is None or stamp - self._origin < self.time_s - self._restart_s:
            self._origin = stamp - expected
            return expected
        return stamp - self._origin if stamp - self._origin > self.time_s else expected
