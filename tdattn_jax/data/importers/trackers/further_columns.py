"""Columns that no role names, but without which events, showings or people would be merged."""

from collections.abc import Collection, Sequence

import pandas as pd

from tdattn_jax.data.cells import keyword
from tdattn_jax.data.importers.account import Account
from tdattn_jax.data.importers.trackers.table import TrackerTable
from tdattn_jax.data.tables import flag
from tdattn_jax.system.errors import UserError

_VALID = ("valid", "is_valid", "gaze_valid")
_COHORTS = ("group", "cohort", "site", "lab")
"""Labs often number the participants of each from 1."""
_BLOCKS = ("block", "block_number", "run", "repetition", "condition", "day")
_COUNTERS = {"fixation", "fixation_index", "fixation_number", "fix_index", "fix_number"}
_COUNTERS |= {"current_fix_index"}
_SHOWN = ["participant", "recording", "trial", "stimulus", "question"]


def use_further_columns(tables: Sequence[TrackerTable], account: Account) -> None:
    """The rows already have their participant and stimulus."""
    _set_cohorts_apart(tables, account)
    for table in tables:
        _find_event_types(table)
        _find_validity(table)
        if "start" in table.rows and table.rows["start"].notna().any():
            _time_from_period(table)
        else:  # No clock starts again to show a new showing.
            _find_blocks(table, account)


def _set_cohorts_apart(tables: Sequence[TrackerTable], account: Account) -> None:
    """One id that sees one stimulus in two groups is two people's."""
    for name in _COHORTS:
        found = [(t, t.others[h].astype(str)) for t in tables for h in _named(t, [name])[:1]]
        if not found:
            continue
        rows = pd.concat(t.rows[["participant", "stimulus"]].assign(cohort=c) for t, c in found)
        shown = rows[(rows != "").all(axis=1)].drop_duplicates()
        if shown.duplicated(["participant", "stimulus"]).any():
            for table, cohort in found:
                table.rows["participant"] = cohort + "/" + table.rows["participant"]
            account.note(f"Participants' ids recur in another {name}, so they now begin with it.")


def _find_event_types(table: TrackerTable) -> None:
    if "kind" in table.rows or "kind" in table.mapping.model_fields_set:
        return
    for header, cells in table.others.items():
        kinds = {str(value).lower() for value in cells.unique()}
        if "fixation" in kinds and kinds & {"saccade", "blink"}:
            table.rows["kind"] = table.others.pop(header).astype(str)
            table.headers["kind"] = str(header)
            return


def _find_validity(table: TrackerTable) -> None:
    """A column of that name with one value in each trial is a condition, such as a cue's."""
    if "valid" in table.rows or "valid" in table.mapping.model_fields_set:
        return
    for header in _named(table, _VALID)[:1]:
        valid = table.others[header].map(flag).astype(float)
        if valid.groupby(_shown(table)).nunique().max() > 1:
            table.rows["valid"], table.headers["valid"] = valid, header
            del table.others[header]


def _time_from_period(table: TrackerTable) -> None:
    """A report of an interest period still counts its times from the trial's start."""
    rows = table.rows
    if "onset" in rows or not {"period_start", "trial_start"} <= set(rows):
        return
    if (onset := rows["period_start"] - rows["trial_start"]).isna().all():
        return
    if onset.groupby([_shown(table), rows["trial_start"]]).nunique().max() > 1:
        raise UserError(
            f"{table.place} has several interest periods in one trial, and does not say in which "
            "the stimulus was shown. Export the report for that period alone."
        )
    rows["onset"] = onset


def _find_blocks(table: TrackerTable, account: Account) -> None:
    """A showing ends with its block, and where the numbers of its fixations are used again."""
    shown, headers = _shown(table), _named(table, _BLOCKS)
    parts = table.others[headers].assign(shown=shown)
    block = parts.groupby(list(parts), sort=False, observed=True).ngroup()
    for header in _named(table, _COUNTERS)[:1]:
        counter = pd.to_numeric(table.others[header].astype(str), errors="coerce")
        track = [block, table.rows.get("eye", block)]
        again = counter.groupby([*track, counter]).cumcount() > 0
        starts = again & (counter.groupby(track).diff() < 0)
        if starts.any():
            block = block.groupby([block, starts.groupby(track).cumsum()], sort=False).ngroup()
            account.columns([header], [header])
    if block.nunique() > shown.nunique():
        # Counted within what is shown, so that a change of stimulus is not also one of block.
        table.rows["block"] = block.groupby(shown).rank(method="dense")


def _named(table: TrackerTable, names: Collection[str]) -> list[str]:
    return [header for header in table.others if keyword(header) in names]


def _shown(table: TrackerTable) -> pd.Series:
    return table.rows.groupby(list(table.rows.filter(_SHOWN)), sort=False, dropna=False).ngroup()
