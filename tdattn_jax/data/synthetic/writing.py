"""From a function that draws one clip to a whole data folder."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tdattn_jax.core.files import new_folder
from tdattn_jax.core.terminal import track
from tdattn_jax.data.folder import SYNTHETIC_MARK
from tdattn_jax.data.tables import table_writer
from tdattn_jax.media.video import VideoWriter

FPS = 10
Rows = list[dict[str, Any]]


class Drawing(NamedTuple):
    frames: list[np.ndarray]
    columns: dict[str, Any]
    """Of the clip's row in `clips.csv`."""
    tables: dict[str, Rows]


def write_synthetic(
    draw: Callable[[np.random.Generator], Drawing], data: Path, clips: int, seed: int
) -> None:
    """Clip n depends only on the seed and n. Of every twelve clips, two are held out."""

    def make(number: int) -> tuple[str, dict[str, Rows]]:
        drawing, name = draw(np.random.default_rng([seed, number])), f"clip{number:04d}"
        media = f"videos/{name}.mp4"
        with closing(VideoWriter(folder / media, FPS, quality=20)) as video:
            for index, frame in enumerate(drawing.frames):
                video.write(frame, index / FPS)
        split = {1: "test", 2: "val"}.get(number % 12, "train")
        return name, {
            "clips": [{"media": media, **drawing.columns, "split": split}]
        } | drawing.tables

    with new_folder(data) as folder, ExitStack() as files, ThreadPoolExecutor(2) as pool:
        (folder / SYNTHETIC_MARK).write_text(f"Drawn by tdattn synth, with seed {seed}.\n")
        writers: dict[str, Callable[[dict[str, Any]], None]] = {}
        for name, tables in track(pool.map(make, range(clips)), "Drawing", clips):
            for table, rows in tables.items():
                if table not in writers:
                    writer = table_writer(folder / f"{table}.csv", ["clip", *rows[0]])
                    writers[table] = files.enter_context(writer)
                for row in rows:
                    writers[table]({"clip": name} | row)
