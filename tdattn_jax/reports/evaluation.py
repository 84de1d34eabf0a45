"""An evaluation as one self-contained HTML page, and as text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from tdattn_jax.core.files import write_text

_PAGES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)


def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def write_report(path: Path, title: str, report: Mapping[str, Any]) -> None:
    """`report` is what `eval --json` prints."""
    page = _PAGES.get_template("evaluation.html").render(title=title, figure=figure, **report)
    write_text(path, page)


def as_text(report: Mapping[str, Any]) -> str:
    """The page's first table, for a terminal."""
    columns = {"model": report["metrics"], **report["baselines"]}
    cells = {
        name: {metric: figure(scores.get(metric)) for metric in report["metrics"]}
        for name, scores in columns.items()
    }
    table = pd.DataFrame(cells)
    intervals = report["intervals"].values()
    table.insert(1, "95% interval", [" to ".join(map(figure, pair or ())) for pair in intervals])
    notes = ", ".join(
        f"{name.replace('_', ' ')}: {value}" for name, value in report["notes"].items()
    )
    return f"{table.to_string()}\n{report['frames']} frames of {report['clips']} clips; {notes}"
