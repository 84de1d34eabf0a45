"""An evaluation as one HTML page, and as text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tdattn_jax.media.drawing import Canvas
from tdattn_jax.reports.pages import inline, interval, new_figure, number, write_page

_LEVEL = 0.05


class Example(NamedTuple):
    caption: str
    overlay: np.ndarray
    labels: np.ndarray | None
    recall: np.ndarray | None
    """[frame, memory, frames back], for a model with working memories."""


def write_report(
    path: Path,
    title: str,
    report: Mapping[str, Any],
    headline: str,
    logs: Sequence[list[dict[str, Any]]],
    examples: Mapping[str, Sequence[Example]],
) -> None:
    """`report` is what `eval --json` prints; `logs` are the lines of each `metrics.jsonl`."""
    galleries = {
        heading: [(example.caption, inline(_beside_labels(example))) for example in shown]
        for heading, shown in examples.items()
    }
    galleries["What the memories recalled"] = [
        (example.caption, _recall(example.recall))
        for shown in examples.values()
        for example in shown
        if example.recall is not None and example.recall.any()
    ]
    brief = [
        name for name in report["metrics"] if "/" not in name or name.endswith(("/cc", "/nss"))
    ]
    against = report.get("against")
    write_page(
        path,
        "evaluation.html",
        title=title,
        synthetic=report["notes"]["synthetic"],
        headline=headline,
        brief=brief,
        curves=_curves(logs, f"val/{headline}") if any(logs) else None,
        galleries=galleries,
        counted=_stimuli(report),
        verdict=against and _verdict(against, headline),
        differences=against and _differences(against),
        **report,
    )


def as_text(report: Mapping[str, Any], headline: str) -> str:
    """The page's first tables, for a terminal."""
    columns = {"model": report["metrics"], **report["baselines"]}
    cells = {
        name: {metric: number(scores.get(metric)) for metric in report["metrics"]}
        for name, scores in columns.items()
    }
    table = pd.DataFrame(cells)
    table.insert(1, "95% interval", list(map(interval, report["intervals"].values())))
    table.insert(2, "stimuli", list(report["interval_stimuli"].values()))
    notes = ", ".join(
        f"{name.replace('_', ' ')}: {value}" for name, value in report["notes"].items()
    )
    counts = f"{report['frames']} frames of {report['clips']} clips on {_stimuli(report)}"
    text = f"{table.to_string()}\n{counts}; {notes}"
    if against := report.get("against"):
        text += f"\n\n{_differences(against).to_string()}\n{_verdict(against, headline)}"
    return text


def _stimuli(counted: Mapping[str, Any]) -> str:
    return "1 stimulus" if counted["stimuli"] == 1 else f"{counted['stimuli']} stimuli"


def _p_value(value: float | None) -> str:
    return "–" if value is None else f"{value:#.2g}"


def _differences(against: Mapping[str, Any]) -> pd.DataFrame:
    """The paired test's table, as text."""
    cells = {
        metric: {
            **{name: number(row[name]) for name in ("model", "other", "difference")},
            "95% interval": interval(row["interval"]),
            "p": _p_value(row["p_value"]),
            "p adjusted": _p_value(row["p_adjusted"]),
            "stimuli": row["stimuli"],
        }
        for metric, row in against["differences"].items()
    }
    return pd.DataFrame.from_dict(cells, "index")


def _verdict(against: Mapping[str, Any], headline: str) -> str:
    """What the test of the headline metric, where higher is better, shows."""
    other, row = against["name"], against["differences"].get(headline)
    if row is None or row["p_value"] is None:
        verdict = f"A test of {headline} against {other} needs at least two stimuli."
    elif row["p_value"] < _LEVEL:
        side = "better" if row["difference"] > 0 else "worse"
        verdict = f"On {_stimuli(row)}, the model is {side} than {other} in {headline}."
    else:
        verdict = f"These {_stimuli(row)} do not tell the model from {other} in {headline}."
    if count := against["left_out"]:
        verdict += f" The test leaves out {count} of the clips, which {other} cannot be scored on."
    return verdict


def _beside_labels(example: Example) -> np.ndarray:
    """The prediction above, what people did below."""
    parts = [
        Canvas(p, (800, 800)).pixels for p in (example.overlay, example.labels) if p is not None
    ]
    width = min(part.shape[1] for part in parts)
    return np.vstack([part[:, :width] for part in parts])


def _curves(logs: Sequence[list[dict[str, Any]]], score: str) -> str:
    with new_figure(9, 2.8) as figure:
        for axes, name in zip(figure.subplots(1, 2, sharex=True), ("loss", score), strict=True):
            for lines in logs:
                points = [
                    (line["step"], line[name]) for line in lines if line.get(name) is not None
                ]
                axes.plot(*zip(*points, strict=True), marker="." if name == score else "")
            axes.set(xlabel="step", ylabel=name)
        return inline(figure)


def _recall(weights: np.ndarray) -> str:
    _, memories, slots = weights.shape
    names = ("correct", "incorrect") if memories == 2 else ("all",)
    with new_figure(4.5, 1.2 * memories + 0.5) as figure:
        panels = figure.subplots(memories, sharex=True, squeeze=False)[:, 0]
        for axes, name, recalled in zip(panels, names, weights.transpose(1, 2, 0), strict=True):
            extent = (-0.5, len(weights) - 0.5, slots + 0.5, 0.5)
            image = axes.imshow(recalled, "Blues", vmin=0, vmax=1, aspect="auto", extent=extent)
            axes.set(title=name, ylabel="frames back")
        panels[-1].set_xlabel("frame that the model saw")
        figure.colorbar(image, ax=panels, label="weight")
        return inline(figure)
