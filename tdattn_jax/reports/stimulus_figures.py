"""Maps and scanpaths on their stimulus, as panels side by side.

A study has hundreds of these, so each is laid out by hand in one set of axes, measured in inches.
Other processes draw them, so this module imports little.
"""

import functools
import math
import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from jaxtyping import Float, UInt8
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from tdattn_jax.reports.pages import PAPER_DPI, new_figure, save_figure, use_small_font

Picture = UInt8[np.ndarray, "h w 3"]
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""They stay apart for colour-blind readers."""
_PANEL, _GAP, _LINE, _BAR = 2.6, 0.1, 0.16, 0.5
"""In inches: a panel's width, the space around it, a line of text, and a colour bar's room."""
_CHARACTER = 0.072
"""Inches that a wide letter of ordinary text takes."""
MOST_FIXATIONS = 200
"""Of a scanpath. More would hide the picture."""
_TALLEST = 1.3
"""A panel's height, in widths of a whole panel. Taller stimuli are drawn narrower."""
_COLUMNS, _NARROWEST = 4, 4.6


@dataclass(frozen=True)
class Scanpaths:
    """One panel."""

    title: str
    paths: dict[str, Float[np.ndarray, "n 3"]]
    """By participant: x and y in the unit square, and the duration."""
    areas: Sequence[tuple[str, Float[np.ndarray, "n 2"]]]
    """Each shape's name, and its corners in the unit square."""


def panel_size(height: int, width: int) -> tuple[int, int]:
    """In pixels, for a stimulus of this size."""
    aspect = float(np.clip(height / width, 0.2, 4))
    across = _PANEL * PAPER_DPI * min(1, _TALLEST / aspect)
    return round(across * aspect), round(across)


def maps_figure(
    stem: Path,
    grey: Picture,
    densities: Mapping[str, np.ndarray],
    differences: Mapping[str, np.ndarray],
    title: str,
    caption: str,
) -> None:
    """The densities share one colour scale, and so do the differences. Each is by its title."""
    groups = densities, differences
    with _sheet(stem, grey, [list(g) for g in groups if g], title, caption, _BAR) as (axes, places):
        for signed, (group, boxes) in enumerate(zip(groups, places, strict=False)):
            top = max(float(abs(values).max()) for values in group.values()) or 1.0
            for values, box in zip(group.values(), boxes, strict=True):
                _show(axes, _painted(grey, values / top, bool(signed)), box)
            _colour_bar(axes, boxes, top, bool(signed))


def scanpaths_figure(
    stem: Path,
    grey: Picture,
    panels: Sequence[Scanpaths],
    title: str,
    wraps: bool,
) -> None:
    """A 360° picture `wraps` at its seam."""
    caption = (
        f"The most typical trials by edit distance, with at most {MOST_FIXATIONS} fixations. A "
        "ring marks the first, and a dot's area shows the duration."
    )
    titles = [f"{panel.title} ({', '.join(panel.paths)})" for panel in panels]
    with _sheet(stem, grey, [titles], title, caption, 0) as (axes, places):
        lines, colours, dots, starts = [], [], [], []
        for panel, box in zip(panels, places[0], strict=True):
            _show(axes, grey, box)
            corner, extent = box[:2], box[2:] - box[:2]
            _outline(axes, panel.areas, box)
            for path, colour in zip(panel.paths.values(), COLOURS, strict=False):
                points = corner + path[:, :2] * extent
                seams = np.flatnonzero(wraps & (abs(np.diff(path[:, 0])) > 0.5)) + 1
                lines += np.split(points, seams)
                colours += [colour] * (len(seams) + 1)
                sizes = (np.nan_to_num(path[:, 2], nan=250) / 25).clip(1, 120)
                dots += [(*point, area, colour) for point, area in zip(points, sizes, strict=True)]
                starts.append((*points[0], colour))
        axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.5, alpha=0.7))
        x, y, areas, fills = zip(*dots, strict=True)
        axes.scatter(x, y, areas, fills, alpha=0.6, linewidths=0, zorder=3)
        x, y, edges = zip(*starts, strict=True)
        axes.scatter(x, y, 60, "none", edgecolors=edges, zorder=4)


@contextmanager
def _sheet(
    stem: Path,
    grey: Picture,
    groups: Sequence[Sequence[str]],
    title: str,
    caption: str,
    below: float,
) -> Iterator[tuple[Axes, list[np.ndarray]]]:
    """Writes the texts, and gives each group's panels as (x1, y1, x2, y2) from the top left.

    Groups that do not fit in one row each start their own, and have room `below` them.
    """
    height, width = np.divide(grey.shape[:2], PAPER_DPI)
    cell, counts = max(width, _PANEL) + _GAP, list(map(len, groups))
    together, rows = sum(counts) <= _COLUMNS, math.ceil(max(counts) / _COLUMNS)
    evenly = max(math.ceil(max(counts) / rows), min(counts[0], _COLUMNS) * (len(counts) > 1))
    columns = sum(counts) if together else evenly
    total = max(columns * cell + _GAP, _NARROWEST)

    texts: list[tuple[float, float, str, dict[str, Any]]] = []
    y, boxes = _GAP, []
    texts.append((total / 2, y, heading := _wrapped(title, total / 1.2), {"size": 10.5}))
    y += _LINE * (heading.count("\n") + 1) + _GAP / 2
    for names in [[name for group in groups for name in group]] if together else groups:
        for start in range(0, len(names), columns):
            row = [_wrapped(name, cell - _GAP) for name in names[start : start + columns]]
            y += _LINE * max(name.count("\n") + 1 for name in row) + _GAP / 2
            for column, name in enumerate(row):
                x = total / 2 + (column - (len(row) - 1) / 2) * cell
                texts.append((x, y - _GAP / 4, name, {"va": "bottom"}))
                boxes.append((x - width / 2, y, x + width / 2, y + height))
            y += height + _GAP / 2
        y += below
    texts.append((total / 2, y, caption := _wrapped(caption, total * 1.2), {"size": 7}))
    y += _LINE * (caption.count("\n") + 1) + _GAP / 2

    with new_figure(total, y) as figure:
        figure.set_layout_engine(None)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, total), ylim=(y, 0), autoscale_on=False)
        axes.set(xticks=[], yticks=[])  # Even hidden ones take time to make.
        axes.set_axis_off()
        for x, top, text, style in texts:
            axes.text(x, top, text, {"ha": "center", "va": "top"} | style)
        yield axes, np.split(np.array(boxes), np.cumsum(counts)[:-1])
        use_small_font(figure)
        save_figure(figure, stem)


def _wrapped(text: str, inches: float) -> str:
    """All of it, on as many lines as it needs."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return textwrap.fill(text, int(inches / _CHARACTER / (1 + wide / max(len(text), 1))))


def _show(axes: Axes, pixels: Picture, box: Sequence[float] | np.ndarray) -> None:
    x1, y1, x2, y2 = box
    opaque = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    axes.imshow(opaque, extent=(x1, x2, y2, y1), aspect="auto", interpolation="none")


def _painted(grey: Picture, values: np.ndarray, signed: bool) -> Picture:
    """`values` reach 1, and if `signed` may reach -1."""
    levels = cv2.resize(np.float32((values + 1) / 2 if signed else values), grey.shape[1::-1])
    levels = cv2.cvtColor(cv2.convertScaleAbs(levels, alpha=255), cv2.COLOR_GRAY2RGB)
    paint, clear = (cv2.LUT(levels, table) for table in _palette(signed))
    return cv2.add(cv2.multiply(grey, clear, scale=1 / 255), paint)


@functools.cache
def _palette(signed: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each of 256 levels: the paint that it adds, and how much of the picture it leaves."""
    steps = np.linspace(0, 1, 256)
    opacity = 0.85 * abs(2 * steps - 1 if signed else steps)[:, None, None] ** 0.5
    colours = colormaps["RdBu" if signed else "inferno_r"](steps)[:, None, :3]
    return (255 * colours * opacity).astype(np.uint8), np.uint8(255 * (1 - opacity)).repeat(3, 2)


def _colour_bar(axes: Axes, panels: np.ndarray, top: float, signed: bool) -> None:
    middle, y = (panels[:, 0].min() + panels[:, 2].max()) / 2, panels[:, 3].max() + _GAP
    low, half = -top * signed, _PANEL * 0.42
    ramp = np.linspace(low / top, 1, 256)[None]
    pale = np.full((1, 256, 3), 235, np.uint8)
    _show(axes, _painted(pale, ramp, signed), (middle - half, y, middle + half, y + 0.08))

    ticks = [tick for tick in MaxNLocator(4).tick_values(low, top) if low <= tick <= top]
    places = np.interp(ticks, (low, top), (middle - half, middle + half))
    marks = [[(x, y + 0.08), (x, y + 0.11)] for x in places]
    axes.add_collection(LineCollection(marks, colors="black", linewidths=0.5))
    label = f"{'difference in' if signed else 'gaze'} density, in multiples of an even spread"
    small: dict[str, Any] = {"ha": "center", "va": "top", "size": 7}
    for x, tick in zip(places, ticks, strict=True):
        axes.text(x, y + 0.13, f"{tick:zg}".replace("-", "−"), **small)
    axes.text(middle, y + 0.26, label, **small)


def _outline(axes: Axes, areas: Sequence[tuple[str, np.ndarray]], box: np.ndarray) -> None:
    """Each name stands once, above the first of its shapes."""
    shapes, named = [], set()
    for name, corners in areas:
        shapes.append(box[:2] + (box[2:] - box[:2]) * np.vstack([corners, corners[:1]]).clip(0, 1))
        if name not in named:
            named.add(name)
            (left, top), right = shapes[-1].min(0), shapes[-1][:, 0].max()
            x, side = (left, "left") if left < box[[0, 2]].mean() else (right, "right")
            y = max(top, box[1] + _LINE / 2)
            axes.text(x, y, name, size=5, ha=side, va="bottom", zorder=5)
    axes.add_collection(LineCollection(shapes, colors="black", linewidths=0.6, zorder=5))
