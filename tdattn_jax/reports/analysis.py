"""The figures of `tdattn analyze`, as PNG and PDF."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from tdattn_jax.media.pictures import resize
from tdattn_jax.reports.pages import new_figure

_COLOURS = {"correct": "#146eff", "incorrect": "#ff5a00", "all": "#444444"}


def maps_figure(
    stem: Path,
    rgb: np.ndarray,
    maps: Mapping[str, np.ndarray],
    people: Mapping[str, float],
    text: str,
) -> None:
    """Each group's map over the stimulus in grey, and their difference."""
    shown = [name for name in maps if name != "all" or len(maps) == 1]
    aspect = float(np.clip(rgb.shape[0] / rgb.shape[1], 0.2, 2))
    size = round(600 * aspect), 600
    grey = (95 + 0.6 * resize(rgb, *size).mean(-1, keepdims=True, dtype=np.float32)).clip(max=255)
    with new_figure(max(3.2 * len(shown), 5), 3.2 * aspect + 0.8) as figure:
        figure.suptitle(textwrap.fill(text, 40 * max(len(shown), 2), max_lines=2))
        for axes, name in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
            scaled = maps[name] / max(abs(maps[name]).max(), 1e-12)
            scaled, signed = resize(scaled.astype(np.float32), *size), name == "difference"
            palette = colormaps["RdBu" if signed else "inferno_r"]
            paint = palette((scaled + 1) / 2 if signed else scaled, bytes=True)[..., :3]
            opacity = 0.8 * abs(scaled[..., None]) ** 0.6
            axes.imshow((grey + opacity * (paint - grey)).astype(np.uint8), interpolation="none")
            title = f"{name} (n = {people[name]:.0f})" if name in people else name
            axes.set_title("correct (blue) − incorrect (red)" if signed else title)
            axes.set_axis_off()
        _save(figure, stem)


def latitude_figure(stem: Path, shares: pd.DataFrame, unit: str) -> None:
    with new_figure(4, 3) as figure:
        axes = figure.subplots()
        for name in [name for name in shares if name != "all"] or shares:
            axes.plot(shares[name], shares.index, label=name, color=_COLOURS[name])
        axes.set(xlabel="share of fixations", ylabel=unit)
        axes.legend(frameon=False)
        _save(figure, stem)


def _save(figure: Figure, stem: Path) -> None:
    stem.parent.mkdir(exist_ok=True)
    figure.savefig(stem.with_suffix(".png"), dpi=200, pil_kwargs={"compress_level": 1})
    figure.set_layout_engine("none")
    figure.savefig(stem.with_suffix(".pdf"), dpi=100)
