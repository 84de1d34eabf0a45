"""One clip's folder of predictions: tables, maps and the overlay."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.table_writing import table_writer
from tdattn_jax.inference.model import Model
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.media.video import VideoWriter
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import safe_name
from tdattn_jax.system.results import results_folder
from tdattn_jax.system.terminal import with_progress
from tdattn_jax.system.threads import prefetch


def write_predictions(model: Model[Any], clip: Clip, out: Path, maps: bool, overlay: bool) -> Path:
    """If the media breaks off midway, the frames before it are written, and the error raised."""
    output, fps, path = model.output, model.run.config.data.fps, out / safe_name(clip.name)
    broken: list[UserError] = []

    def results() -> Iterator[Any]:
        count = 0
        try:
            for scene, result in with_progress(prefetch(model.watch(clip), 8), clip.name):
                for name, values in result.pictures.items() if maps else ():
                    levels = np.rint(values * 65535).astype(np.uint16)
                    write_picture(folder / "maps" / name / f"{result.frame:06d}.png", levels)
                if overlay:
                    film.add(output.draw(scene, result), scene.frame.time_s)
                count += 1
                yield result
        except UserError as error:
            if not count:
                raise
            broken.append(error)

    with results_folder(path) as folder, ExitStack() as files:
        film = files.enter_context(closing(_Overlay(folder, fps)))
        writers = {
            name: files.enter_context(table_writer(folder / f"{name}.csv", header))
            for name, header in output.tables.items()
        }
        for table, row in output.tabulate(results(), fps):
            writers[table](row)
        files.close()
        if overlay and not clip.is_picture:
            output.draw_summary(folder)
    if broken:
        raise UserError(f"{broken[0]} The results up to there are in {path}.")
    return path


class _Overlay:
    """`overlay.png` for one frame, `overlay.mp4` for more."""

    def __init__(self, folder: Path, fps: float) -> None:
        self._folder, self._fps = folder, fps
        self._first: tuple[np.ndarray, float] | None = None
        self._video: VideoWriter | None = None

    def add(self, pixels: np.ndarray, time_s: float) -> None:
        if self._first is None:
            self._first = pixels, time_s
            return
        if self._video is None:
            self._video = VideoWriter(self._folder / "overlay.mp4", self._fps)
            self._video.write(*self._first)
        self._video.write(pixels, time_s)

    def close(self) -> None:
        if self._video:
            self._video.close()
        elif self._first:
            write_picture(self._folder / "overlay.png", self._first[0])
