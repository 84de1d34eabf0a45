"""A picture of `episodes.csv`: who attended to what, and when."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from tdattn_jax.media.drawing import INK, PALETTE, WHITE, write
from tdattn_jax.media.pictures import write_picture

_ROW, _LEFT, _WIDTH, _MOST_ROWS = 26, 230, 1000, 40


def draw_timeline(folder: Path) -> None:
    """A row for each person and label."""
    episodes = pd.read_csv(
        folder / "episodes.csv", dtype={"person": str, "label": str}, na_filter=False
    )
    if episodes.empty:
        return
    episodes["length"], end_s = episodes["end_s"] - episodes["start_s"], episodes["end_s"].max()
    groups = episodes.groupby(["person", "label"])
    shown = sorted(groups["length"].sum().nlargest(_MOST_ROWS).index)
    people, bottom = sorted({person for person, _ in shown}), _ROW * len(shown) + 10
    pixels = np.full((bottom + 34, _LEFT + _WIDTH + 50, 3), INK, np.uint8)
    step = next(s * 10**e for e in range(-2, 9) for s in (1, 2, 5) if 12 * s * 10**e >= end_s)
    for tick in range(int(end_s / step) + 1):
        x = _LEFT + round(tick * step / end_s * _WIDTH)
        cv2.line(pixels, (x, 6), (x, bottom), (70, 70, 76))
        write(pixels, f"{tick * step:g} s", x - 10, bottom + 20, WHITE, 14)
    for row, (person, label) in enumerate(shown):
        top, colour = 10 + row * _ROW, PALETTE[people.index(person) % len(PALETTE)]
        write(pixels, f"person {person}: {label}"[:28], 8, top + 15, WHITE, 14)
        for start, end in groups.get_group((person, label))[["start_s", "end_s"]].to_numpy():
            left, right = (_LEFT + round(time_s / end_s * _WIDTH) for time_s in (start, end))
            cv2.rectangle(pixels, (left, top), (max(left, right - 2), top + _ROW - 8), colour, -1)
    write_picture(folder / "timeline.png", pixels)
