"""TaskVis (Polatsek et al., Computers & Graphics 2018): questions about charts, and answers."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.tables import Column, read_table
from tdattn_jax.system.logs import logger
from tdattn_jax.system.text_files import read_text

_TASKS = {"A": "retrieve_value", "B": "filter", "C": "find_extremum"}


def convert(source: Path, draft: Draft) -> None:
    def rows(name: str, *columns: str) -> list[dict[str, str]]:
        table = read_table(source / name, list(map(Column, columns)), others=True)
        return table.rows.to_dict("records")

    listing = "images.tsv" if (source / "images.tsv").exists() else "images.txt"
    charts = {row["imageid"]: row["filename"] for row in rows(listing, "imageid", "filename")}
    for row in rows("tasks.txt", "imageid", "task", "question"):
        if chart := charts.get(row["imageid"]):
            name, kind = row["imageid"] + row["task"], _TASKS[row["task"]]
            draft.clip(name, source / "images_all" / chart, row["question"], question_type=kind)
        else:
            draft.counts["questions have no chart and were left out"] += 1
    answers = {row["user"]: row for row in rows("answers.txt", "user")}
    for tasks in rows("tasktypes.txt", "user"):
        user = tasks["user"]
        for chart in charts:
            file = source / "fixations" / f"rec_{user.lower()}_fix_{chart}.tsv"
            draft.counts["trials have no recording"] += not file.exists()
            for fixation in _fixations(file) if file.exists() else ():
                trial = {"participant": user, "correct": answers[user][chart]}
                draft.row("fixations", chart + tasks[chart], trial | fixation)
    logger.info(
        "TaskVis has onsets only: duration_ms is the time to the next one, saccade included."
    )


def _fixations(file: Path) -> Iterator[dict[str, Any]]:
    """Its rows are time, index, x and y. The last one is `Duration` and the viewing time."""
    rows = [row for row in csv.reader(read_text(file).splitlines()[1:], delimiter="\t") if row]
    times = [float(row[1] if row[0] == "Duration" else row[0]) for row in rows]
    for row, start, duration in zip(rows, times, np.diff(times, append=np.nan), strict=True):
        if row[0] != "Duration":
            x, y = (float(cell or "nan") for cell in row[2:4])
            yield {"x": x, "y": y, "start_ms": start, "duration_ms": duration.clip(0)}
