"""A clip's saved maps, matched to the frames that are scored."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.gaze_tables import ALL, GROUPS
from tdattn_jax.gaze.map_files import (
    ARRAY_SUFFIXES,
    as_density,
    grey,
    is_still,
    numbered_files,
    read_values,
)
from tdattn_jax.gaze.scoring import comparison_shape
from tdattn_jax.media.frame_times import frame_times
from tdattn_jax.media.frames import Frame, probe, read_frames, sample
from tdattn_jax.perception.sources import Sources
from tdattn_jax.system.errors import UserError

_FRAMES_SHORT = 2
"""Decoders count a video's last frames differently, and models of motion lose one or two."""
_DURATION_TOLERANCE_S = 0.25
_GAP = 1.75
"""Among maps of every nth frame, a step this many times the usual one has lost a map."""


class Moment(NamedTuple):
    frame: int
    time_s: float
    maps: dict[str, np.ndarray]
    """By group."""


def saved_maps(path: Path, clip: Clip, config: GazeData) -> Iterator[Moment]:
    """`path` is a picture, an array, a video, a folder of frames, or a folder of predictions."""
    if (path / "attention.csv").is_file() or (path / "maps" / ALL).is_dir():
        return _predictions(path, clip, config)
    if path.is_dir():
        return _frames(path, clip, config)
    return _array(path, clip, config) if is_still(path) else _video(path, clip, config)


def _predictions(path: Path, clip: Clip, config: GazeData) -> Iterator[Moment]:
    """What `predict --maps` wrote."""
    if not (path / "maps" / ALL).is_dir():
        raise UserError(f"{path} has no maps of gaze. Predict again with a gaze run and --maps.")
    groups = {g: numbered_files(path / "maps" / g) for g in GROUPS if (path / "maps" / g).is_dir()}
    times = _times(clip, config)
    for group, files in groups.items():
        _require_whole(path / "maps" / group, list(files), clip, times)
    for frame in groups[ALL]:
        maps = {name: _read(files[frame], clip) for name, files in groups.items() if frame in files}
        yield Moment(frame, times[frame], maps)


def _frames(path: Path, clip: Clip, config: GazeData) -> Iterator[Moment]:
    """A file for every frame, counted from 0 or 1; or for every nth, with its index from 0."""
    files, times = numbered_files(path), _times(clip, config)
    numbers = np.array(list(files))
    if clip.is_picture and len(files) == 1:
        yield from _array(files[numbers[0]], clip, config)
    elif len(files) > 1 and np.median(np.diff(numbers)) == 1:
        for missing in np.setdiff1d(np.arange(min(numbers[0], 1), numbers[-1]), numbers)[:1]:
            raise UserError(f"{path} has no map with the number {missing}. Add it.")
        _require_count(path, len(files), clip, len(times))
        yield from _sampled(clip, config, len(files), lambda n: _read(files[numbers[n]], clip))
    else:
        _require_whole(path, list(files), clip, times)
        yield from (Moment(n, times[n], {ALL: _read(file, clip)}) for n, file in files.items())


def _array(path: Path, clip: Clip, config: GazeData) -> Iterator[Moment]:
    """A single map holds for every frame."""
    values, shape = read_values(path), comparison_shape(clip)
    turned = values.shape[-2:] == (clip.info.width, clip.info.height) != values.shape[:-3:-1]
    if turned and path.suffix.lower() in ARRAY_SUFFIXES:
        raise UserError(
            f"{path} has the shape [width, height] of the clip '{clip.name}'. Transpose it; or, if "
            "the model stretched the picture to this shape, resize the map to the picture's."
        )
    if values.ndim == 2:
        still = as_density(values, str(path), shape)
        return _sampled(clip, config, 1, lambda _: still)
    _require_count(path, len(values), clip, len(_times(clip, config)))
    return _sampled(
        clip, config, len(values), lambda n: as_density(values[n], f"Frame {n} of {path}", shape)
    )


def _video(path: Path, clip: Clip, config: GazeData) -> Iterator[Moment]:
    """It has the clip's frames, at whatever rate; or else it lasts as long as the clip."""
    info, times = probe(path), _times(clip, config)
    by_time = abs(info.frames - len(times)) > _FRAMES_SHORT or clip.is_picture
    if by_time and abs(info.duration_s - clip.info.duration_s) > _DURATION_TOLERANCE_S:
        _require_count(path, info.frames, clip, len(times))
    shown = frame_times(path).searchsorted(times + 1e-3) - 1 if by_time else range(info.frames)
    frames = read_frames(path)

    @functools.lru_cache(1)
    def read(index: int) -> np.ndarray:
        name = f"Frame {index} of {path}"
        for frame in frames:
            if frame.index == index:
                return as_density(grey(frame.rgb, name), name, comparison_shape(clip))
        raise UserError(f"{name} cannot be decoded. Save the video again.")

    return _sampled(clip, config, len(shown), lambda n: read(shown[n]))


def _read(path: Path, clip: Clip) -> np.ndarray:
    if (values := read_values(path)).ndim != 2:
        raise UserError(f"{path} holds {len(values)} maps. Keep one in each frame's file.")
    return as_density(values, str(path), comparison_shape(clip))


def _times(clip: Clip, config: GazeData) -> np.ndarray:
    """Of each frame. A picture's frames are its slices of time."""
    if clip.is_picture:
        return np.arange(config.slices) * config.slice_ms / 1000
    return frame_times(clip.media, clip.fps)


def _sampled(
    clip: Clip, config: GazeData, count: int, read: Callable[[int], np.ndarray]
) -> Iterator[Moment]:
    """The frames that a run would be scored on. The last of `count` maps holds to the end."""
    frames: Iterator[Frame] = (
        Frame(index, time_s, lambda: np.zeros(0, np.uint8))
        for index, time_s in enumerate(_times(clip, config))
    )
    if not clip.is_picture:
        frames = sample(frames, config.fps, Sources(clip).preferred_frames)
    return (Moment(f.index, f.time_s, {ALL: read(min(f.index, count - 1))}) for f in frames)


def _require_count(path: Path, count: int, clip: Clip, frames: int) -> None:
    if clip.is_picture and count != frames:
        raise UserError(f"{path} holds {count} maps, but '{clip.name}' is a picture. Keep one.")
    if abs(count - frames) > _FRAMES_SHORT:
        raise UserError(
            f"{path} holds {count} maps, but the clip '{clip.name}' has {frames} frames. Save one "
            "for every frame, or name each file after the index of its frame, counted from 0."
        )


def _require_whole(path: Path, frames: list[int], clip: Clip, times: np.ndarray) -> None:
    """Maps of only some frames must be spread over the whole clip, or they would pick its parts."""
    if clip.is_picture:
        return _require_count(path, len(frames), clip, len(times))
    if frames[-1] >= len(times):
        raise UserError(
            f"{path} has a map for frame {frames[-1]}, but the frames of the clip '{clip.name}' "
            f"are 0 to {len(times) - 1}. Name each file after the index of its frame."
        )
    if "maps" in clip.tables:  # Only the labelled frames matter, however they are spread.
        return None
    edges = np.array([-1, *frames, len(times)])
    steps, seconds = np.diff(edges), np.diff(times[edges.clip(0, len(times) - 1)])
    usual_steps, usual_s = (np.median(s[1:-1]) if frames[1:] else 1 for s in (steps, seconds))
    gaps = (steps > usual_steps + 1) & (seconds > _GAP * usual_s)
    for gap in np.flatnonzero(gaps)[:1]:
        raise UserError(
            f"{path} has no map from frame {edges[gap] + 1} to {edges[gap + 1] - 1} of the clip "
            f"'{clip.name}'. Add the missing ones."
        )
    return None
