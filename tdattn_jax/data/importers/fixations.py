"""Any eye tracker's fixations or samples, read through a mapping, as trials."""

from pathlib import Path

import numpy as np
import pandas as pd

from tdattn_jax.data.cells import keyword
from tdattn_jax.data.fixation_detection import detect_fixations, method
from tdattn_jax.data.gaze_tables import FIXATIONS
from tdattn_jax.data.importers.account import Account
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.mapping import load_layouts
from tdattn_jax.data.importers.sources import Stimuli
from tdattn_jax.data.importers.trackers.answers import with_answers
from tdattn_jax.data.importers.trackers.events import to_events
from tdattn_jax.data.importers.trackers.files import read_tables
from tdattn_jax.data.importers.trackers.further_columns import use_further_columns
from tdattn_jax.data.importers.trackers.naming import name_rows
from tdattn_jax.data.importers.trackers.screens import require_filled_screen
from tdattn_jax.data.importers.trackers.showings import refuse_unnamed_people
from tdattn_jax.data.importers.trackers.stimuli import Entry
from tdattn_jax.data.importers.trackers.table import SAMPLES, TrackerTable
from tdattn_jax.data.importers.trackers.units import to_pixels
from tdattn_jax.data.trials import conditions
from tdattn_jax.geometry.sphere import EQUIRECTANGULAR
from tdattn_jax.media.frames import MediaInfo, probe
from tdattn_jax.system.errors import UserError

_VIEWER = ["participant", "stimulus", "question"]
_WRITTEN = [column.name for column in FIXATIONS.columns if column.name != "clip"]
_CONDITION = "condition: "
"""Keeps a source's column apart from one of ours that has its name."""


def convert(source: Path, draft: Draft) -> None:
    options, account = draft.options, draft.account
    layouts = load_layouts(options.mapping, options.settings)
    stimuli = Stimuli(options.media or (source if source.is_dir() else source.parent))
    tables = read_tables(source, layouts, options.answers, account)
    if not any(len(table.rows) for table in tables):
        raise UserError("\n".join([f"{source} has no rows of gaze.", *account.lines()]))
    for table in tables:
        table.take_text_roles(
            layouts.required - {"correct", "question"} if options.answers else layouts.required
        )
    entries, unnamed = name_rows(tables, source, stimuli, options)
    use_further_columns(tables, account)

    for table in tables:
        to_events(table)
        if any(table is other for other in unnamed):
            refuse_unnamed_people(table)
        _keep_known_stimuli(table, entries, stimuli.place)
    clips = {entry["clip"]: _projected(entry, tables[0]) for entry in entries.values()}
    infos = {
        name: probe(entry["media"], options.fps or entry.get("fps"))
        for name, entry in clips.items()
    }
    _check_screen(tables, infos, account)
    for table in tables:
        _to_fixations(table, clips, infos, account)

    _drop_copies(tables)
    rows = _joined(tables, account)
    if rows.empty:
        raise UserError("\n".join([f"No fixation of {source} is left.", *account.lines()]))
    rows["trial"] = _trial_names(rows)
    if options.answers:
        rows = with_answers(rows, options.answers, layouts.mappings[0], stimuli, account)
    _write(rows, clips, draft)


def _keep_known_stimuli(table: TrackerTable, entries: dict[str, Entry], place: Path) -> None:
    for name in set(table.rows["stimulus"].unique()) - entries.keys():
        unknown = table.rows["stimulus"] == name
        table.drop(unknown, f"rows were dropped, since '{name}' is not in {place}")
    table.rows["stimulus"] = table.rows["stimulus"].map(lambda name: entries[name]["clip"])


def _projected(entry: Entry, table: TrackerTable) -> Entry:
    spherical = table.mapping.units == "direction" or table.mapping.projection == EQUIRECTANGULAR
    return entry | {"projection": EQUIRECTANGULAR} if spherical else entry


def _check_screen(
    tables: list[TrackerTable], infos: dict[str, MediaInfo], account: Account
) -> None:
    on_screen = [table for table in tables if table.mapping.on_screen]
    unplaced = [
        table.rows[table.rows.reindex(columns=["left", "screen_width"]).isna().all(axis=1)]
        for table in on_screen
    ]
    if any(map(len, unplaced)):
        in_shares = on_screen[0].mapping.units == "shares"
        require_filled_screen(pd.concat(unplaced), infos, in_shares, account)


def _to_fixations(
    table: TrackerTable, clips: dict[str, Entry], infos: dict[str, MediaInfo], account: Account
) -> None:
    """In the stimulus's pixels, and with no raw samples left."""
    rows, mapping = table.rows.assign(degree=np.nan), table.mapping
    spherical = {name: entry.get("projection") == EQUIRECTANGULAR for name, entry in clips.items()}
    for name, shown in rows.groupby("stimulus"):
        points, degree = to_pixels(shown, mapping, infos[name], spherical[name])
        rows.loc[shown.index, ["x", "y", "degree"]] = np.column_stack([points, degree])
    table.rows = rows
    table.drop(rows[["x", "y"]].isna().any(axis=1), "rows have no place and were dropped")

    settings = mapping.dispersion_degrees, mapping.shortest_fixation_ms
    rows, merged = table.rows, []
    for _, samples in rows[rows["is_sample"]].groupby("showing"):
        first = samples.iloc[0]
        found = detect_fixations(samples, first["degree"], spherical[first["stimulus"]], *settings)
        rows.loc[found.index, ["x", "y", "duration_ms"]] = found[["x", "y", "duration_ms"]]
        rows.loc[found.index, "is_sample"] = False
        for place, count in zip(
            samples.index.get_indexer(found.index), found["samples"], strict=True
        ):
            merged += list(samples.index[place + 1 : place + count])
        account.note(f"Raw samples became fixations by {method(*settings)}.")
    table.drop(pd.Series(rows.index.isin(merged), rows.index), SAMPLES)
    table.drop(table.rows["is_sample"], "samples belong to no fixation and were dropped")


def _drop_copies(tables: list[TrackerTable]) -> None:
    """A trial that an earlier table has too, as where a study was exported twice."""
    earlier = set[tuple[str, ...]]()
    for table in tables:
        described = table.rows[[*_VIEWER, "trial", "x", "y", "start_ms", "duration_ms"]]
        hashes = pd.util.hash_pandas_object(described, index=False)
        trials = hashes.groupby(table.rows["showing"]).sum()
        copies = table.rows["showing"].isin(trials.index[trials.isin(earlier)])
        table.drop(copies, "rows repeat a trial of another file or sheet and were dropped")
        earlier |= set(trials)


def _joined(tables: list[TrackerTable], account: Account) -> pd.DataFrame:
    """Every table's fixations, with the further columns that are the trials' conditions."""
    parts, varying, wordy = [], set[str](), set[str]()
    for number, table in enumerate(tables):
        table.settle(account)
        further = table.others.loc[table.rows.index].astype(str)
        if "recording" in table.headers:
            further[table.headers["recording"]] = table.rows["recording"]
        steady = conditions(further, table.rows["showing"])
        varying |= set(further) - set(steady)
        if table.rows["start_ms"].isna().all():  # With no clock, nothing else shows a new showing.
            wordy |= {name for name in further if further[name].str.contains(r"[^\d.,-]").any()}
        own = table.rows.reindex(columns=[*_WRITTEN, "stimulus", "question", "showing"])
        parts.append(own.join(further[steady].add_prefix(_CONDITION)).assign(table=number))
    rows = pd.concat(parts, ignore_index=True)
    rows["showing"] = rows.groupby(["table", "showing"]).ngroup()

    further_names = [c.removeprefix(_CONDITION) for c in rows if c.startswith(_CONDITION)]
    kept = [
        name
        for name in further_names
        if name not in varying
        and keyword(name) not in ("clip", *_WRITTEN)
        and rows[_CONDITION + name].nunique(dropna=False) > 1
    ]
    for table in tables:
        used = list(table.headers.values())
        account.columns([*used, *table.others, *table.unread], [*used, *kept])
    if named := sorted(varying & wordy):
        account.note(
            f"Not conditions, since they change within a trial: {', '.join(named)}. If one of "
            "them tells showings apart, import again with --set trial=COLUMN."
        )
    if kept:
        account.note(f"Conditions of the trials: {', '.join(kept)}.")
    return rows.drop(columns=[_CONDITION + name for name in further_names if name not in kept])


def _trial_names(rows: pd.DataFrame) -> pd.Series:
    """The source's own, if they tell all showings apart; or else each viewer's showings from 1."""
    trials = rows.drop_duplicates("showing").set_index("showing").sort_index()
    if (trials["trial"] != "").all() and not trials.duplicated([*_VIEWER, "trial"]).any():
        return rows["trial"]
    return rows["showing"].map(trials.groupby(_VIEWER).cumcount() + 1).astype(str)


def _write(rows: pd.DataFrame, clips: dict[str, Entry], draft: Draft) -> None:
    written = [*_WRITTEN, *(name for name in rows if name.startswith(_CONDITION))]
    for stimulus, shown in rows.sort_values("showing", kind="stable").groupby("stimulus"):
        questions = shown.groupby("question")
        for number, (question, trials) in enumerate(questions, 1):
            name = f"{stimulus}-{number}" if len(questions) > 1 else stimulus
            draft.clip(name, **clips[stimulus] | ({"text": question} if question else {}))
            named = trials[written].rename(columns=lambda column: column.removeprefix(_CONDITION))
            for row in named.to_dict("records"):
                draft.row("fixations", name, row)
    people, trials = rows["participant"].nunique(), rows["showing"].nunique()
    draft.account.note(f"Participants: {people}. Trials: {trials}.")
