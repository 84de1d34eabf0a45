"""One clip's folder of predictions: tables, maps and the overlay."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.table_writing import table_writer
from tdattn_jax.inference.model import Model
from tdattn_jax.media.content import content_key
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.media.video import VideoWriter
from tdattn_jax.scene.scene import Scene
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import readable_name, safe_name
from tdattn_jax.system.results import Source, new_session_folder, results_folder
from tdattn_jax.system.terminal import with_progress
from tdattn_jax.system.threads import prefetch

_RESULTS_AHEAD = 8


@dataclass(frozen=True)
class OutputOptions:
    maps: bool = False
    overlay: bool = True
    replace: bool = False
    """Whether results of another source may be replaced."""


def write_predictions(model: Model[Any], clip: Clip, out: Path, options: OutputOptions) -> Path:
    """If the media breaks off midway, the frames before it are written, and the error raised.

    A file's results appear when they are complete. A live session's are written as they come.
    """
    path = out / safe_name(clip.name)
    if clip.live:
        watched = _started(model, clip)
        path = new_session_folder(path)
        broken = _write(model, clip, watched, path, options)
    else:
        source = Source(content_key(clip.media), readable_name(str(clip.media.absolute())))
        with results_folder(path, "predict", source, options.replace) as folder:
            broken = _write(model, clip, _started(model, clip), folder, options)
    if broken:
        raise UserError(f"{broken} The results up to there are in {path}.")
    return path


def _started(model: Model[Any], clip: Clip) -> Iterator[tuple[Scene, Any]]:
    """Returns once there is a first result, so that a source that has none leaves no folder."""
    watched = prefetch(model.watch(clip), _RESULTS_AHEAD, lambda pair: pair[0].frame.rgb.nbytes)
    if not (first := list(itertools.islice(watched, 1))):
        raise UserError(f"{clip.name} was stopped before its first frame.")
    return itertools.chain(iter(first), watched)


def _write(
    model: Model[Any],
    clip: Clip,
    watched: Iterator[tuple[Scene, Any]],
    folder: Path,
    options: OutputOptions,
) -> UserError | None:
    """Returns the error with which the media broke off, if it did."""
    output, fps, broken = model.output, model.run.config.data.fps, None

    def results(film: _Overlay) -> Iterator[Any]:
        nonlocal broken
        try:
            for scene, result in with_progress(watched, clip.name):
                for name, values in result.pictures.items() if options.maps else ():
                    levels = np.rint(values * 65535).astype(np.uint16)
                    write_picture(folder / "maps" / name / f"{result.frame:06d}.png", levels)
                if options.overlay:
                    film.add(output.draw(scene, result), scene.frame.time_s)
                yield result
        except UserError as error:
            broken = error

    with ExitStack() as files:
        film = files.enter_context(closing(_Overlay(folder, fps, fragmented=bool(clip.live))))
        writers = {
            name: files.enter_context(
                table_writer(folder / f"{name}.csv", header, flush=bool(clip.live))
            )
            for name, header in output.tables.items()
        }
        for table, row in output.tabulate(results(film), fps):
            writers[table](row)
    if options.overlay and not clip.is_picture:
        output.draw_summary(folder)
    return broken


class _Overlay:
    """`overlay.png` for one frame, `overlay.mp4` for more."""

    def __init__(self, folder: Path, fps: float, fragmented: bool) -> None:
        self._folder, self._fps, self._fragmented = folder, fps, fragmented
        self._first: tuple[np.ndarray, float] | None = None
        self._video: VideoWriter | None = None

    def add(self, pixels: np.ndarray, time_s: float) -> None:
        if self._first is None:
            self._first = pixels, time_s
            return
        if self._video is None:
            self._video = VideoWriter(
                self._folder / "overlay.mp4", self._fps, fragmented=self._fragmented
            )
            self._video.write(*self._first)
        self._video.write(pixels, time_s)

    def close(self) -> None:
        if self._video:
            self._video.close()
        elif self._first:
            write_picture(self._folder / "overlay.png", self._first[0])
