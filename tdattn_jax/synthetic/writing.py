"""From a function that draws one clip to a whole data folder."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tdattn_jax.data.folder import SYNTHETIC_MARK
from tdattn_jax.data.table_writing import table_writer
from tdattn_jax.media.video import VideoWriter
from tdattn_jax.system.files import new_folder
from tdattn_jax.system.terminal import with_progress

FPS = 10
Rows = list[dict[str, Any]]


class DrawnClip(NamedTuple):
    columns: dict[str, Any]
    """Of its row in `clips.csv`."""
    tables: dict[str, Rows]


class Drawing(NamedTuple):
    frames: list[np.ndarray]
    clips: list[DrawnClip]
    """The same number for every video."""


def write_synthetic(
    draw: Callable[[np.random.Generator], Drawing], data: Path, clips: int, seed: int
) -> None:
    """Video n depends only on the seed and n. Of every twelve videos, two are held out."""

    def make(number: int) -> list[dict[str, Rows]]:
        drawing, media = draw(np.random.default_rng([seed, number])), f"videos/{number:04d}.mp4"
        with closing(VideoWriter(folder / media, FPS, quality=20)) as video:
            for index, frame in enumerate(drawing.frames):
                video.write(frame, index / FPS)
        split = {1: "test", 2: "val"}.get(number % 12, "train")
        return [
            {"clips": [{"media": media, **clip.columns, "split": split}]} | clip.tables
            for clip in drawing.clips
        ]

    videos = -(-clips // len(draw(np.random.default_rng(0)).clips))
    with new_folder(data) as folder, ExitStack() as files, ThreadPoolExecutor(2) as pool:
        (folder / SYNTHETIC_MARK).write_text(f"Drawn by tdattn synth, with seed {seed}.\n")
        writers: dict[str, Callable[[dict[str, Any]], None]] = {}
        drawn = itertools.chain.from_iterable(pool.map(make, range(videos)))
        for number, tables in enumerate(
            with_progress(itertools.islice(drawn, clips), "Drawing", clips)
        ):
            for table, rows in tables.items():
                if table not in writers:
                    writer = table_writer(folder / f"{table}.csv", ["clip", *rows[0]])
                    writers[table] = files.enter_context(writer)
                for row in rows:
                    writers[table]({"clip": f"clip{number:04d}"} | row)
