"""One way to read a video, a picture or a folder of frames: upright, RGB and timestamped."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import UInt8

from tdattn_jax.media import pictures, video
from tdattn_jax.media.info import MediaInfo
from tdattn_jax.system.errors import UserError

_SLOT_TOLERANCE = 0.05
"""Containers round their timestamps; this share of a sampling interval absorbs that."""


@dataclass
class Frame:
    index: int
    time_s: float
    load: Callable[[], UInt8[np.ndarray, "h w 3"]]

    @functools.cached_property
    def rgb(self) -> UInt8[np.ndarray, "h w 3"]:
        """Loaded on first use, so that skipped frames cost little."""
        return self.load()

    @property
    def scale(self) -> np.ndarray:
        """(width, height, width, height): what takes a box from the unit square to pixels."""
        return np.tile(self.rgb.shape[1::-1], 2)


def read_frames(path: Path, fps: float | None = None) -> Iterator[Frame]:
    """Every frame, in order. `fps` is the rate of a folder of frames."""
    if files := _picture_files(path, fps):
        for index, file in enumerate(_of_one_size(files)):
            yield Frame(index, index / (fps or 1), functools.partial(pictures.read_picture, file))
    else:
        for index, (time_s, load) in enumerate(video.decode(path)):
            yield Frame(index, time_s, load)


def probe(path: Path, fps: float | None = None) -> MediaInfo:
    """Size and length, without decoding it all. Refuses media that are missing or cut short."""
    if not (files := list(_of_one_size(_picture_files(path, fps)))):
        return video.probe(path)
    size, projection = pictures.picture_size(files[0]), pictures.picture_projection(files[0])
    return MediaInfo(*size, len(files), len(files) / (fps or 1), projection)


def tagged_projection(path: Path, fps: float | None = None) -> str | None:
    """What `probe` gives as the projection, from the header alone."""
    files = _picture_files(path, fps)
    return pictures.picture_projection(files[0]) if files else video.display(path).projection


def slot(time_s: float, fps: float) -> int:
    """Which sampling interval a time falls in."""
    return int(np.floor(time_s * fps + _SLOT_TOLERANCE))


def sample(frames: Iterable[Frame], fps: float, preferred: Collection[int] = ()) -> Iterator[Frame]:
    """One frame from each 1/fps seconds: its first `preferred` one, or else its first."""
    waiting, done = None, -1
    for frame in frames:
        now = slot(frame.time_s, fps)
        if waiting and now > slot(waiting.time_s, fps):
            yield waiting
            waiting = None
        if now <= done:
            continue
        if not preferred or frame.index in preferred:
            yield frame
            waiting, done = None, now
        else:
            waiting = waiting or frame
    if waiting:
        yield waiting


def pick_frames(path: Path, fps: float | None, among: Collection[int]) -> Iterator[Frame]:
    """Up to three of the frames `among`, spread evenly."""
    ordered = sorted(among)
    wanted = {ordered[len(ordered) * sixth // 6] for sixth in (1, 3, 5) if ordered}
    frames = itertools.islice(read_frames(path, fps), max(wanted, default=-1) + 1)
    return (frame for frame in frames if frame.index in wanted)


def _picture_files(path: Path, fps: float | None) -> list[Path]:
    """Empty for a video."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Correct the path.")
    if not path.is_dir():
        return [path] if pictures.is_picture(path) else []
    files = pictures.in_folder(path)
    if not files:
        raise UserError(f"{path} holds no pictures. Name a video, a picture or a folder of frames.")
    if fps is None:
        raise UserError(f"{path} is a folder of frames. Give its frame rate as fps.")
    return files


def _of_one_size(files: list[Path]) -> Iterator[Path]:
    first = None
    for file in files:
        size = pictures.picture_size(file)
        if size != (first := first or size):
            raise UserError(
                f"{file} differs in size from {files[0].name}, so they are not one video's frames. "
                "Resize or move it; for separate photos, give no fps."
            )
        yield file
