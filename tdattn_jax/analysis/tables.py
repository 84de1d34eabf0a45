"""The tables for R or a spreadsheet: a row for each trial, each area in it, and each transition."""

from collections.abc import Iterator
from decimal import Decimal

import pandas as pd

from tdattn_jax.analysis.areas import AREA_COLUMNS
from tdattn_jax.analysis.factors import TASK, condition_values
from tdattn_jax.analysis.findings import Findings
from tdattn_jax.data.cells import keyword

_TRIAL = ["clip", "participant", "trial"]
_FIRST_COLUMNS = ["clip", "participant", "correct", "fixations", "viewing_ms", "latitude"]
_AREA_KEYS = ["area", "from_area", "to_area", "transitions"]
_NUMBER_OR_BLANK = r"([+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?|NA)?"


def tables(findings: Findings, with_split: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each by its file's name."""
    trials = findings.study.trials
    measured = trials.assign(**{each.name: values for each, values in findings.measures.items()})
    conditions = _conditions(findings, {*measured, *AREA_COLUMNS, *_AREA_KEYS}, with_split)
    order = dict.fromkeys([*_FIRST_COLUMNS, *trials, *conditions, *measured])
    yield "trials.csv", measured.join(conditions)[list(order)]

    if gaze := findings.area_gaze:
        described = trials.drop(columns=_TRIAL).join(conditions)
        for name, rows in (("area_trials.csv", gaze.trials), ("transitions.csv", gaze.transitions)):
            rows = rows.set_index("number")
            parts = trials[_TRIAL].loc[rows.index], rows, described.loc[rows.index]
            yield name, pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def _conditions(findings: Findings, taken: set[str], with_split: bool) -> pd.DataFrame:
    """The clips' text is `task`, unless the user has a column of that name."""
    study, columns = findings.study, {}
    has_task = TASK in map(keyword, study.conditions)
    for name, cells in study.conditions.items():
        if (with_split or name != "split") and (name != "subject" or (cells != "").any()):
            shown = TASK if name == "text" and not has_task else name
            if name in taken:
                columns[f"{name}_condition"] = cells
            else:
                columns[shown] = condition_values(study, name)
    return pd.DataFrame({name: _signed_as_numbers(cells) for name, cells in columns.items()})


def _signed_as_numbers(cells: pd.Series) -> pd.Series:
    """In a column of numbers. As text they would get an apostrophe, and R would read words."""
    if not cells.str.fullmatch(_NUMBER_OR_BLANK).all():
        return cells
    return cells.map(lambda cell: Decimal(cell) if cell.startswith(("+", "-")) else cell)
