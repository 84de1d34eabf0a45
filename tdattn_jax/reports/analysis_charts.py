"""The charts of `tdattn analyze`, as PNG and PDF."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from tdattn_jax.analysis.contrasts import Contrast
from tdattn_jax.reports.analysis_wording import LEVEL, label_of
from tdattn_jax.reports.pages import new_figure, save_figure
from tdattn_jax.reports.stimulus_figures import COLOURS

_ANSWER_COLOURS = {"correct": COLOURS[0], "incorrect": COLOURS[1], "all": "#444444"}
_MOST_ROWS, _MOST_PANELS, _COLUMNS = 40, 12, 6


def differences_figure(stem: Path, contrasts: Sequence[Contrast]) -> bool:
    """A forest plot of the trials' measures, for each pair of conditions. False if none has one.

    Of too many measures or pairs, those with the smallest p-values are drawn.
    """
    drawn = [c for c in contrasts if c.interval and c.effect_size and c.sides == c.conditions]
    if not drawn:
        return False
    ranked = sorted(drawn, key=lambda each: each.p_value)
    best_rows = list(dict.fromkeys(each.measure for each in ranked))[:_MOST_ROWS]
    best_pairs = list(dict.fromkeys(each.conditions for each in ranked))[:_MOST_PANELS]
    rows = [m for m in dict.fromkeys(each.measure for each in drawn) if m in best_rows]
    pairs = [p for p in dict.fromkeys(each.conditions for each in drawn) if p in best_pairs]

    partial = any(each.measure not in rows or each.conditions not in pairs for each in drawn)

    titles = ["\n− ".join(textwrap.fill(name, 22) for name in pair) for pair in pairs]
    labels = [textwrap.fill(label_of(measure), 60) for measure in rows]
    lines = len(rows) * max(label.count("\n") + 1 for label in labels)
    lines += max(title.count("\n") for title in titles)
    down = math.ceil(len(pairs) / _COLUMNS)
    across = math.ceil(len(pairs) / down)
    with new_figure(3.4 + max(1.6 * across, 3.4), 0.6 + down * (0.7 + 0.19 * lines)) as figure:
        panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
        for spare in panels[len(pairs) :]:
            spare.set_axis_off()
        for axes, pair, title in zip(panels, pairs, titles, strict=False):
            axes.axvline(0, color="#999999", linewidth=0.8)
            for each in (c for c in drawn if c.conditions == pair and c.measure in rows):
                y, found = rows.index(each.measure), each.p_adjusted < LEVEL
                colour = COLOURS[0] if found else "#777777"
                size = each.effect_size or 0
                axes.plot(np.multiply(each.interval or 0, size / each.difference), [y, y], c=colour)
                axes.plot(size, y, "o", c=colour, mfc=colour if found else "white", markersize=4)
            axes.set_title(title, size=9)
            axes.tick_params(axis="y", length=0)
        panels[0].set_yticks(range(len(rows)), labels)
        reach = 1 + max(abs(each.effect_size or 0) for each in drawn)
        panels[0].set_xlim(np.clip(panels[0].get_xlim(), -reach, reach))
        panels[0].set_ylim(len(rows) - 0.5, -0.5)
        figure.supxlabel(
            "Difference in standard deviations of trials, with its 95% interval.\n"
            f"Filled: adjusted p < {LEVEL}."
            + " Only the rows and panels with the smallest p are shown."
            * partial,
            size=9,
        )
        save_figure(figure, stem)
    return True


def latitude_figure(stem: Path, shares: pd.DataFrame, unit: str) -> None:
    with new_figure(4, 3) as figure:
        axes = figure.subplots()
        for name in [name for name in shares if name != "all"] or shares:
            axes.plot(shares[name], shares.index, label=name, color=_ANSWER_COLOURS[name])
        axes.set(xlabel="share of fixations", ylabel=unit)
        axes.legend(frameon=False)
        save_figure(figure, stem)
