"""TaskVis (Polatsek et al., Computers & Graphics 2018): questions about charts, and answers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tdattn_jax.core.terminal import log
from tdattn_jax.data.tables import Column, read_table, write_table

_TASKS = {"A": "retrieve_value", "B": "filter", "C": "find_extremum"}
_TIME, _X, _Y = "recordingtimestamp", "fixationpointx_(mcspx)", "fixationpointy_(mcspx)"


def convert(source: Path, data: Path) -> None:
    def rows(name: str, *columns: str) -> list[dict[str, str]]:
        return read_table(source / name, list(map(Column, columns))).rows.to_dict("records")

    listing = "images.tsv" if (source / "images.tsv").exists() else "images.txt"
    charts = {row["imageid"]: row["filename"] for row in rows(listing, "imageid", "filename")}
    questions = rows("tasks.txt", "imageid", "task", "question")
    write_table(
        data / "clips.csv",
        (
            {
                "clip": row["imageid"] + row["task"],
                "media": (source / "images_all" / charts[row["imageid"]]).resolve(),
                "text": row["question"],
                "question_type": _TASKS[row["task"]],
            }
            for row in questions
            if row["imageid"] in charts
        ),
    )
    answers = {row["user"]: row for row in rows("answers.txt", "user")}
    files = {
        (row["user"], chart, row[chart]): source
        / f"fixations/rec_{row['user'].lower()}_fix_{chart}.tsv"
        for row in rows("tasktypes.txt", "user")
        for chart in charts
    }
    write_table(
        data / "fixations.csv",
        (
            {"clip": chart + task, "participant": user, **fixation, "correct": answers[user][chart]}
            for (user, chart, task), file in files.items()
            if file.exists()
            for fixation in _fixations(file)
        ),
    )
    log(
        f"{sum(not file.exists() for file in files.values())} trials have no recording, and "
        f"{sum(row['imageid'] not in charts for row in questions)} questions no chart. "
        "duration_ms is the time to the next onset, saccade included."
    )


def _fixations(file: Path) -> Iterator[dict[str, Any]]:
    columns = [Column(name, blanks=True) for name in (_TIME, "fixationindex", _X, _Y)]
    rows = read_table(file, columns).rows
    is_end = rows[_TIME] == "Duration"
    starts = rows[_TIME][~is_end].astype(float).to_numpy()
    end = rows["fixationindex"][is_end].astype(float).max()
    durations = np.diff(starts, append=end).clip(0)
    for x, y, start, duration in zip(rows[_X], rows[_Y], starts, durations, strict=False):
        yield {"x": x, "y": y, "start_ms": start, "duration_ms": duration}
