"""Reading and writing video files, by their timestamps."""

import functools
import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import UInt8

from tdattn_jax.media.pictures import refuse_huge
from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError

Load = Callable[[], np.ndarray]
SUFFIXES = {".3gp", ".avi", ".gif", ".m4v", ".mkv", ".mov", ".mp4",
            ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"}  # fmt: skip
_TIMEOUT_S = 20
_MISSING_S = 0.5
"""A file whose data ends this long before its header says is cut short."""


def _av() -> Any:
    """PyAV, imported on first use: networks and their benchmarks run where it is absent."""
    return importlib.import_module("av")


def decode(source: Path | str, name: str = "") -> Iterator[tuple[float, Load]]:
    """Each frame's time from the first, and a function that gives its pixels.

    `source` is a file, or a stream's address, which messages call by `name`.
    """
    path = name or source
    with _opened(source, path) as (container, stream):
        interval = 1 / float(stream.guessed_rate or 25)
        start, time_s, count = None, -interval, 0
        try:
            for packet in _packets(container, stream):
                for frame in packet.decode():
                    start = frame.time if start is None else start
                    stamp = -np.inf if frame.time is None else frame.time - start
                    time_s = stamp if stamp > time_s else time_s + interval
                    count += 1
                    yield time_s, functools.partial(_upright, frame)
        except (_av().FFmpegError, EOFError):
            raise _broken(path, count, max(time_s, 0)) from None
        if not count:
            raise _broken(path, 0, 0)


def length(path: Path) -> tuple[int, float]:
    """Frames and seconds, counted without decoding."""
    with _opened(path, path) as (container, stream):
        frames, ticks = 0, 0
        try:
            for packet in _packets(container, stream):
                if packet.size and not packet.is_discard:
                    frames, ticks = frames + 1, ticks + (packet.duration or 0)
        except (_av().FFmpegError, EOFError):
            raise _broken(path, frames, float(ticks * stream.time_base)) from None
        return frames, float((stream.duration or ticks) * stream.time_base)


class VideoWriter:
    """H.264 in MP4, as browsers play it. An odd last row or column is cut."""

    def __init__(self, path: Path, fps: float, quality: int = 23) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._container = _av().open(str(path.absolute()), "w", options={"movflags": "faststart"})
        options = {"preset": "ultrafast", "crf": str(quality)}
        rate = Fraction(fps).limit_denominator(1001)
        self._stream: Any = self._container.add_stream("libx264", rate, options)
        self._stream.codec_context.time_base = Fraction(1, 90_000)
        self._stream.codec_context.thread_count = 1  # The same bytes on any machine.
        self._last_tick = -1

    def write(self, rgb: UInt8[np.ndarray, "h w 3"], time_s: float) -> None:
        height, width = (side - side % 2 for side in rgb.shape[:2])
        if self._last_tick < 0:
            self._stream.codec_context.height, self._stream.codec_context.width = height, width
        frame = _av().VideoFrame.from_ndarray(np.ascontiguousarray(rgb[:height, :width]), "rgb24")
        self._last_tick = frame.pts = max(round(time_s * 90_000), self._last_tick + 1)
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()


@contextmanager
def _opened(source: Path | str, path: object) -> Iterator[tuple[Any, Any]]:
    try:
        address = source if isinstance(source, str) else str(source.absolute())
        # Before version 19, PyAV has to be told to bear a title that is not UTF-8.
        lenient = {"metadata_errors": "ignore"} if int(_av().__version__[:2]) < 19 else {}
        container = _av().open(address, timeout=_TIMEOUT_S, **lenient)
    except _av().FFmpegError as error:
        if isinstance(source, str):
            raise UserError(
                f"{path} cannot be opened ({error.strerror}). Check its address."
            ) from None
        raise UserError(
            f"{path} cannot be opened as a video ({error.strerror}): it is cut short, or is no "
            "video. Copy or export it again."
        ) from None
    with container:
        if not container.streams.video:
            raise UserError(f"{path} has no video stream. Name a video, a picture or a folder.")
        stream = container.streams.video[0]
        codec = stream.codec_context
        refuse_huge(path, codec.width * codec.height if codec else 0)
        if (container.duration or 0) > limits.VIDEO_HOURS * 3600 * _av().time_base:
            raise UserError(f"{path} is over {limits.VIDEO_HOURS} hours long. Cut it into parts.")
        yield container, stream


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    """The video's packets. FFmpeg ends a cut file quietly; this raises EOFError."""
    count, end_s = 0, 0.0
    for packet in container.demux():
        if packet.pts is not None:
            end_s = max(end_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream:
            if packet.is_corrupt:
                raise EOFError
            count += packet.size > 0
            yield packet
    missing_s = (container.duration or 0) / _av().time_base - end_s
    if count < stream.frames:  # Or else an edit list or dropped frames explain the difference.
        cut = missing_s > 0.5 / float(stream.guessed_rate or 25)
    else:
        cut = not stream.frames and end_s > 0 and missing_s > _MISSING_S
    if cut:
        raise EOFError


def _upright(frame: Any) -> UInt8[np.ndarray, "h w 3"]:
    rgb = frame.to_ndarray(format="rgb24")
    return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90)))


def _broken(path: object, frames: int, time_s: float) -> UserError:
    return UserError(
        f"{path} is truncated or damaged: it breaks off after {frames} frames ({time_s:.1f} s). "
        "Copy or export it again."
    )
