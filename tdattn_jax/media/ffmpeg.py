"""What reading files, reading streams and writing videos share: PyAV, and opening a video."""

import importlib
from typing import Any

from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError

_USUAL_FPS = 25
"""FFmpeg's own guess, for a video that states no rate."""


def pyav() -> Any:
    """PyAV, imported on first use: networks and their benchmarks run where it is absent."""
    return importlib.import_module("av")


def open_input(address: str, **arguments: Any) -> Any:
    # Before version 19, PyAV has to be told to bear a title that is not UTF-8.
    lenient = {"metadata_errors": "ignore"} if int(pyav().__version__[:2]) < 19 else {}
    return pyav().open(address, **arguments, **lenient)


def video_stream(container: Any, name: object) -> Any:
    """The default one, or else the first; never cover art. Messages call the container `name`."""
    cover, default = pyav().stream.Disposition.attached_pic, pyav().stream.Disposition.default
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    streams.sort(key=lambda stream: not stream.disposition & default)
    if not streams or container.format.name == "tty":  # FFmpeg would play a text file.
        raise UserError(f"{name} has no video stream. Name a video, a picture or a folder.")
    codec = streams[0].codec_context
    limits.refuse_huge(name, codec.width * codec.height if codec else 0)
    return streams[0]


def frame_interval(stream: Any) -> float:
    """The usual number of seconds from one frame to the next."""
    return 1 / float(stream.guessed_rate or _USUAL_FPS)
