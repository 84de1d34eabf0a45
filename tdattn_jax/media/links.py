"""One connection to a camera or a stream, from opening it until it ends or drops."""

import errno
import functools
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2

from tdattn_jax.media import video
from tdattn_jax.media.decoding import Decoder, Load
from tdattn_jax.media.display import Display
from tdattn_jax.media.ffmpeg import open_input, pyav, video_stream

_READ_TIMEOUT_S = 10
_PROBE_BYTES = 2048
"""FFmpeg waits for this much to tell the format, so a smaller first frame is handed over late."""
_STREAM_OPTIONS = {
    "fpsprobesize": "0",  # Or the first seconds are held back, to guess a rate, and come at once.
    "overrun_nonfatal": "1",  # UDP goes on after its buffer has overflowed.
    "reconnect": "1",  # A recording over HTTP goes on from the byte where it broke off.
}


class Received(NamedTuple):
    time_s: float
    """From the connection's first frame."""
    load: Load
    pixels: int
    stamped: bool
    """Whether the time is the sender's. If not, it is the time of arrival."""


class Dropped(Exception):
    """A connection to something live has ended, and might be made again. The message says why."""

    def __init__(self, cause: str, orderly: bool = False) -> None:
        super().__init__(cause)
        self.orderly = orderly
        """Whether the sender closed it, as it would at the end of its stream."""


@dataclass
class CameraLink:
    index: int
    _opened: Any = None

    def open(self) -> None:
        """For the next call, which may then come from another thread."""
        self._opened = self._opened or cv2.VideoCapture(self.index)

    def __call__(self) -> Generator[Received, None, None]:
        self.open()
        camera, self._opened = self._opened, None
        try:
            start = None
            while (read := camera.read())[0]:
                start = start or time.monotonic()
                load = functools.partial(cv2.cvtColor, read[1], cv2.COLOR_BGR2RGB)
                yield Received(time.monotonic() - start, load, read[1][..., 0].size, stamped=False)
        finally:
            camera.release()
        raise Dropped("no picture; check that it is plugged in and free, and that you may use it")


class StreamLink:
    """Each call connects anew. It returns only at the end of a recording."""

    def __init__(self, url: str, name: str) -> None:
        self._url, self._name = url, name
        self._display: Display | None = None
        """Of the first connection, so that a session's frames have one size."""

    def __call__(self) -> Generator[Received, None, None]:
        options, asked = _STREAM_OPTIONS | _timeouts(self._url), time.monotonic()
        try:
            container = open_input(self._url, container_options=options)
        except pyav().FFmpegError as error:  # Its own text holds the address.
            raise Dropped(_cause(error)) from None

        with container:
            stream, recording = video_stream(container, self._name), _is_recording(container)
            timed, start = recording or _has_timestamps(container), None
            decoder = Decoder(stream, lossy=True, display=self._display)
            packets = video.checked_packets if recording else _live_packets
            try:
                for packet in packets(container, stream):
                    for time_s, load in decoder.decode(packet):
                        if not timed and start is None:
                            start = asked if packet.size < _PROBE_BYTES else time.monotonic()
                        elif start is not None:
                            time_s = time.monotonic() - start
                        self._display = decoder.display
                        yield Received(time_s, load, stream.width * stream.height, timed)
            except (pyav().FFmpegError, EOFError):
                raise video.broken(self._name, decoder.frames, decoder.time_s) from None
        if not recording or not decoder.frames:
            raise Dropped("the sender closed it", orderly=True)


def _timeouts(url: str) -> dict[str, str]:
    """FFmpeg's own. PyAV's calls into Python, which can crash a program that exits in a stall."""
    # To RTMP, `timeout` means to listen for a connection.
    names = ["rw_timeout"] if url.startswith("rtmp") else ["rw_timeout", "timeout"]
    return dict.fromkeys(names, str(round(_READ_TIMEOUT_S * 1e6)))


def _live_packets(container: Any, stream: Any) -> Iterator[Any]:
    try:
        yield from container.demux(stream)
    except pyav().FFmpegError as error:
        last = pyav().Packet()  # An empty one brings out the frames that the decoder holds back.
        last.stream, last.time_base = stream, stream.time_base
        yield last
        if error.errno != errno.EIO:  # Which is how HTTP's reader reports a closed connection.
            raise Dropped(_cause(error)) from None


def _is_recording(container: Any) -> bool:
    """Whether it states where it ends. A live playlist has a size too, which says nothing."""
    playlist = container.format.name in ("hls", "dash")
    return bool(container.duration) or (not playlist and (container.size or 0) > 0)


def _has_timestamps(container: Any) -> bool:
    """For a series of pictures, such as MJPEG, FFmpeg makes them up at 25 frames a second."""
    name, flags = container.format.name, container.format.flags
    made_up = name == "mpjpeg" or name.endswith("_pipe")
    return not made_up and not flags & pyav().format.Flags.no_timestamps.value


def _cause(error: Any) -> str:
    return "no answer" if error.errno == errno.ETIMEDOUT else str(error.strerror)
