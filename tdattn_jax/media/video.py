"""Reading and writing video files, by their timestamps."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import UInt8

from tdattn_jax.media.decoding import Decoder, Load, restart_threshold
from tdattn_jax.media.display import Display
from tdattn_jax.media.ffmpeg import frame_interval, open_input, pyav, video_stream
from tdattn_jax.media.info import MediaInfo
from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.logs import logger

SUFFIXES = {".3g2", ".3gp", ".asf", ".avi", ".divx", ".dv", ".f4v", ".flv", ".gif", ".m2t",
            ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg",
            ".mts", ".mxf", ".ogv", ".qt", ".ts", ".vob", ".webm", ".wmv", ".y4m"}  # fmt: skip
_TIMEOUT_S = 20
_MISSING_S = 0.5
"""A file whose data ends this long before its header says is cut short."""
_TICKS_PER_SECOND = 90_000
"""MPEG's usual clock."""


def decode(path: Path) -> Iterator[tuple[float, Load]]:
    """Each frame's time from the first, and a function that gives its pixels."""
    with _opened(path) as (container, stream):
        decoder = Decoder(stream, _is_lossy(container))
        yield from _frames(path, container, stream, decoder)
        if decoder.damaged_packets:
            logger.warning(
                f"{path} has {decoder.damaged_packets} damaged packets. "
                "It is read on past them, as a player would."
            )


def display(path: Path) -> Display:
    with _opened(path) as (container, stream):
        decoder = Decoder(stream, _is_lossy(container))
        next(_frames(path, container, stream, decoder))
        assert decoder.display
        return decoder.display


def probe(path: Path) -> MediaInfo:
    """Only the first frame is decoded."""
    shown = display(path)
    with _opened(path) as (container, stream):
        stamps: list[int | None] = []
        durations: list[int] = []
        try:
            for packet in checked_packets(container, stream):
                if packet.size and not packet.is_discard:
                    stamps.append(packet.pts)
                    durations.append(packet.duration or 0)
        except (pyav().FFmpegError, EOFError):
            raise broken(path, len(stamps), float(sum(durations) * stream.time_base)) from None

        duration_s = stated_s = float((stream.duration or sum(durations)) * stream.time_base)
        if not stream.frames and None not in stamps:  # No index: the header's length is a guess.
            tick_s = float(stream.time_base)
            lasting = np.where(durations, np.multiply(durations, tick_s), frame_interval(stream))
            duration_s = _playing_time(
                np.array(stamps) * tick_s, lasting, restart_threshold(stream)
            )
        duration_s = duration_s or len(stamps) * frame_interval(stream)  # A bare H.264 stream.
    stored = *shown.stored_size, stated_s
    return MediaInfo(*shown.size, len(stamps), duration_s, shown.projection, stored)


class VideoWriter:
    """H.264 in MP4, as browsers play it. An odd last row or column is cut.

    A `fragmented` file can be played, all but its last second, even if it is never closed.
    """

    def __init__(self, path: Path, fps: float, quality: int = 23, fragmented: bool = False) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        layout, options = {"movflags": "faststart"}, {"preset": "ultrafast", "crf": str(quality)}
        if fragmented:
            layout = {"movflags": "frag_keyframe+empty_moov", "flush_packets": "1"}
            options |= {"tune": "zerolatency", "g": str(max(1, round(fps)))}
        self._container = pyav().open(str(path.absolute()), "w", options=layout)
        rate = Fraction(fps).limit_denominator(1001)
        self._stream: Any = self._container.add_stream("libx264", rate, options)
        self._stream.codec_context.time_base = Fraction(1, _TICKS_PER_SECOND)
        self._stream.codec_context.thread_count = 1  # The same bytes on any machine.
        self._last_tick = -1

    def write(self, rgb: UInt8[np.ndarray, "h w 3"], time_s: float) -> None:
        height, width = (side - side % 2 for side in rgb.shape[:2])
        if self._last_tick < 0:
            self._stream.codec_context.height, self._stream.codec_context.width = height, width
        frame = pyav().VideoFrame.from_ndarray(np.ascontiguousarray(rgb[:height, :width]), "rgb24")
        self._last_tick = frame.pts = max(round(time_s * _TICKS_PER_SECOND), self._last_tick + 1)
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()


def checked_packets(container: Any, stream: Any) -> Iterator[Any]:
    """A recording's video packets. FFmpeg ends a cut one quietly; this raises EOFError."""
    count, end_s, lossy = 0, 0.0, _is_lossy(container)
    for packet in container.demux():
        if packet.pts is not None:
            lasting_s = (packet.duration or 0) * packet.time_base or frame_interval(stream)
            end_s = max(end_s, float(packet.pts * packet.time_base + lasting_s))
        if packet.stream is stream:
            if packet.is_corrupt and not lossy:
                raise EOFError
            count += packet.size > 0
            yield packet
    stated_s = (container.duration or 0) / pyav().time_base
    if container.format.name == "avi":  # FFmpeg shortens the duration of a cut one to fit it.
        stated_s = max(stated_s, float(stream.frames * stream.time_base))
    missing_s = stated_s - end_s
    if count < stream.frames:  # Or else an edit list or dropped frames explain the difference.
        cut = missing_s > frame_interval(stream) / 2
    else:
        cut = not stream.frames and not lossy and end_s > 0 and missing_s > _MISSING_S
    if cut:
        raise EOFError


def broken(name: object, frames: int, time_s: float) -> UserError:
    return UserError(
        f"{name} is truncated or damaged: it breaks off after {frames} frames ({time_s:.1f} s). "
        "Copy or export it again."
    )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    try:
        container = open_input(str(path.absolute()), timeout=_TIMEOUT_S)
    except pyav().FFmpegError as error:
        raise UserError(
            f"{path} cannot be opened as a video ({error.strerror}): it is cut short, or is not a "
            "video. Copy or export it again."
        ) from None
    with container:
        stream = video_stream(container, path)
        if (container.duration or 0) > limits.VIDEO_HOURS * 3600 * pyav().time_base:
            raise UserError(f"{path} is over {limits.VIDEO_HOURS} hours long. Cut it into parts.")
        yield container, stream


def _is_lossy(container: Any) -> bool:
    """A transport stream is a recording of a broadcast, with whatever packets arrived."""
    return container.format.name == "mpegts"


def _frames(
    path: Path, container: Any, stream: Any, decoder: Decoder
) -> Iterator[tuple[float, Load]]:
    try:
        for packet in checked_packets(container, stream):
            yield from decoder.decode(packet)
    except (pyav().FFmpegError, EOFError):
        raise broken(path, decoder.frames, decoder.time_s) from None
    if not decoder.frames:
        raise broken(path, 0, 0)


def _playing_time(starts_s: np.ndarray, durations_s: np.ndarray, restart_s: float) -> float:
    """From the first frame's start to the last one's end, given packets in the file's order."""
    restarts = np.flatnonzero(np.diff(starts_s) < -restart_s) + 1
    parts = zip(np.split(starts_s, restarts), np.split(durations_s, restarts), strict=True)
    return float(sum(np.ptp(starts) + lasting[starts.argmax()] for starts, lasting in parts))
