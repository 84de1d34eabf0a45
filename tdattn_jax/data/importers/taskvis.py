"""TaskVis (Polatsek et al., Computers & Graphics 2018): questions about charts, and answers."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.schemas import checked
from tdattn_jax.data.tables import Column, read_table
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.text_files import read_text

_TASKS = {"A": "retrieve_value", "B": "filter", "C": "find_extremum"}
_Task = Literal["A", "B", "C"]


def convert(source: Path, draft: Draft) -> None:
    def rows(name: str, *columns: str) -> list[dict[str, str]]:
        table = read_table(source / name, list(map(Column, columns)), others=True)
        if "user" not in columns:  # Else the further columns are the charts.
            draft.account.columns(table.rows, columns)
        return table.rows.to_dict("records")

    listing = "images.tsv" if (source / "images.tsv").exists() else "images.txt"
    charts = {row["imageid"]: row["filename"] for row in rows(listing, "imageid", "filename")}
    for row in rows("tasks.txt", "imageid", "task", "question"):
        if chart := charts.get(row["imageid"]):
            task = checked(row["task"], _Task, source / "tasks.txt")
            picture, kind = source / "images_all" / chart, _TASKS[task]
            draft.clip(row["imageid"] + task, picture, row["question"], question_type=kind)
        else:
            draft.counts["questions have no chart and were left out"] += 1

    for chart, name in charts.items():
        if (file := source / "labels" / Path(name).stem).exists():
            for task, area, points in _polygons(file):
                if chart + task in draft.clips:
                    draft.row("areas", chart + task, {"area": area, "points": points})
                else:
                    draft.account.drop("areas belong to no question and were dropped")

    answers = {row["user"]: row for row in rows("answers.txt", "user")}
    for tasks in rows("tasktypes.txt", "user"):
        user = tasks["user"]
        for chart in charts:
            file = source / "fixations" / f"rec_{user.lower()}_fix_{chart}.tsv"
            if not file.exists():
                draft.counts["trials have no recording"] += 1
                continue
            clip, correct = chart + tasks.get(chart, ""), answers.get(user, {}).get(chart)
            if clip not in draft.clips or correct is None:
                raise UserError(f"{source} has no question or no answer for {file.name}.")
            for fixation in _fixations(file, draft):
                draft.row("fixations", clip, {"participant": user, "correct": correct} | fixation)
    draft.account.note(
        "TaskVis has onsets only: duration_ms is the time to the next one, saccade included."
    )


def _polygons(file: Path) -> Iterator[tuple[str, str, str]]:
    """The task, the name and the points of each area that is needed to answer.

    A line is a corner, such as `2, a_item label (2), 810, 60`.
    """
    lines = [re.split(r"\s*,\s*", line) for line in read_text(file).splitlines() if line.strip()]
    corners: dict[tuple[int, str], list[str]] = {}
    for number, label, x, y in checked(lines, list[tuple[int, str, float, float]], file):
        corners.setdefault((number, label), []).append(f"{x:g} {y:g}")
    for (_, label), points in corners.items():
        task, _, name = label.partition("_")
        yield task.upper(), re.sub(r"\(\d+\)", "", name).strip(), " ".join(points)


def _fixations(file: Path, draft: Draft) -> Iterator[dict[str, Any]]:
    """Its rows are time, index, x and y. The last one is `Duration` and the viewing time."""
    header, *rows = [line.split("\t") for line in read_text(file).splitlines() if line] or [[]]
    draft.account.columns(header, header[:1] + header[2:4])
    ending = rows.pop()[1:2] if rows and rows[-1][0] == "Duration" else []
    cells = [[cell or "nan" for cell in row[:4]] for row in rows]
    looks = checked(cells, list[tuple[float, str, float, float]], file)
    times = [start for start, *_ in looks] + (checked(ending, list[float], file) or [np.nan])
    for (start, _, x, y), duration in zip(looks, np.diff(times), strict=True):
        yield {"x": x, "y": y, "start_ms": start, "duration_ms": duration.clip(0)}
