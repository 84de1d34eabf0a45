"""Any eye tracker's table of fixations or samples, read through a mapping."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from tdattn_jax.data.cells import Sheet, keyword
from tdattn_jax.data.importers.draft import Draft
from tdattn_jax.data.importers.mapping import TrackerMapping, load_mapping
from tdattn_jax.data.importers.sources import Stimuli
from tdattn_jax.data.importers.tracker_units import PLACE, to_pixels, with_times
from tdattn_jax.data.tables import Column, typed_table
from tdattn_jax.geometry.sphere import EQUIRECTANGULAR
from tdattn_jax.system.errors import UserError, suggestion

_TEXTS = ("participant", "stimulus", "question", "kind")
_NUMBERS = ("restarts", "x", "y", "z", "start", "duration", "end", "index", "onset", *PLACE)
_TRIAL = ["participant", "stimulus", "question"]
_SUFFIXES = {".csv", ".tsv", ".txt", ".xls", ".xlsx"}


def convert(source: Path, draft: Draft) -> None:
    options = draft.options
    mapping = load_mapping(options.mapping, options.settings)
    stimuli = Stimuli(options.media or (source if source.is_dir() else source.parent))
    files = [source] if source.is_file() else sorted(source.rglob("[!.]*"))
    answers = options.answers and options.answers.resolve()
    files = [
        f
        for f in files
        if f == source or (f.suffix.lower() in _SUFFIXES and f.resolve() != answers)
    ]
    owned = zip(files, _owners(files, source), strict=True)
    rows = pd.concat([_fixations(*pair, mapping, draft) for pair in owned], ignore_index=True)
    found = {name: stimuli.find(name) for name in rows["stimulus"].unique()}
    if not any(found.values()):
        raise UserError(
            f"None of the stimuli, such as '{next(iter(found), '')}', is in {stimuli.place}. Name "
            "their folder with --media, or their column with --set stimulus=COLUMN."
        )
    rows["stimulus"] = rows["stimulus"].map(
        {n: entry["clip"] if entry else n for n, entry in found.items()}
    )
    if options.answers:
        rows = _with_answers(rows, options.answers, mapping, stimuli, draft)
    entries = {entry["clip"]: entry for entry in found.values() if entry}
    for stimulus, shown in rows.groupby("stimulus"):
        if stimulus not in entries:
            draft.counts[f"rows were dropped, since '{stimulus}' is not in {stimuli.place}"] += len(
                shown
            )
            continue
        questions = shown.groupby("question")
        for number, (question, trials) in enumerate(questions, 1):
            columns = entries[stimulus] | ({"text": question} if question else {})
            name = f"{stimulus}-{number}" if len(questions) > 1 else stimulus
            if mapping.units == "direction" or mapping.projection == EQUIRECTANGULAR:
                columns["projection"] = EQUIRECTANGULAR
            spherical = columns.get("projection") == EQUIRECTANGULAR
            x, y = to_pixels(trials, mapping, draft.clip(name, **columns), spherical).T
            kept = trials.assign(x=x, y=y).filter(
                ["participant", "x", "y", "start_ms", "duration_ms", "correct"]
            )
            for row in kept.to_dict("records"):
                draft.row("fixations", name, row)


def _read(
    file: Path, mapping: TrackerMapping, roles: Collection[str], required: Collection[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """A column for each of the `roles` that the file has, and the header that it had there."""
    named = {role: getattr(mapping, role) for role in roles}
    spellings = {
        r: [n] if isinstance(n, str) else n for r, n in named.items() if not isinstance(n, float)
    }
    sheet = Sheet.open(file, [name for names in spellings.values() for name in names])
    present, headers = {keyword(name): name for name in sheet.header}, {}
    for role, names in spellings.items():
        if found := [present[name] for name in map(keyword, names) if name in present]:
            headers[role] = found[0]
        elif names and role in required:
            raise UserError(
                f"{file} has no column '{names[0]}'. Name the one for {role} with "
                f"--set {role}=COLUMN, or choose a --mapping. {suggestion(names[0], sheet.header)}"
            )
    kinds = dict.fromkeys(_NUMBERS, "number") | {"correct": "flag"}
    columns = {r: Column(keyword(h), kinds.get(r, "text"), blanks=True) for r, h in headers.items()}  # type: ignore[arg-type]
    cells = typed_table(sheet, list(set(columns.values()))).rows
    rows = pd.DataFrame({role: cells[column.name] for role, column in columns.items()})
    return rows.assign(**{role: n for role, n in named.items() if isinstance(n, float)}), headers


def _owners(files: list[Path], source: Path) -> list[str]:
    """A participant for each file: its name, its folder or its path, whichever tells all apart."""
    paths = [file.relative_to(source).as_posix() for file in files]
    options = [file.stem for file in files], [file.parent.name for file in files], paths
    return next(names for names in options if len(set(names)) == len(files))


def _fixations(file: Path, owner: str, mapping: TrackerMapping, draft: Draft) -> pd.DataFrame:
    stated = mapping.model_fields_set - (
        {"correct", "question"} if draft.options.answers else set()
    )
    rows, headers = _read(file, mapping, (*_TEXTS, *_NUMBERS, "correct"), {"x", "y", *stated})
    if "restarts" in rows:
        rows["participant"] = [f"p{n:02d}" for n in 1 + (rows["restarts"].diff() <= 0).cumsum()]
    stimulus = re.sub(r"[_-](fixations?|scanpaths?)$", "", file.stem)
    defaults = {"participant": owner, "stimulus": stimulus, "question": ""}
    rows = rows.assign(**{name: value for name, value in defaults.items() if name not in rows})
    rows = with_times(rows[rows["stimulus"] != ""], mapping, headers.get("start", "start"))
    if "kind" in rows:
        rows = rows[rows["kind"].str.lower() == "fixation"]
    if "index" in rows:
        repeated = rows.duplicated([*_TRIAL, "index"])
    else:  # The samples of one fixation share its place and its duration.
        same = rows[[*_TRIAL, "x", "y", "duration_ms"]]
        repeated = (same == same.shift()).all(axis=1)
        repeated &= rows["start_ms"].diff().fillna(0) < rows["duration_ms"]
    draft.counts["rows repeat a fixation and were merged"] += int(repeated.sum())
    return rows[~repeated]


def _with_answers(
    rows: pd.DataFrame, file: Path, mapping: TrackerMapping, stimuli: Stimuli, draft: Draft
) -> pd.DataFrame:
    """The file's columns have our names or the mapping's."""
    either = {
        role: (
            *np.atleast_1d(getattr(mapping, role)),
            *np.atleast_1d(getattr(TrackerMapping(), role)),
        )
        for role in (*_TRIAL, "correct")
    }
    answers, _ = _read(
        file, mapping.model_copy(update=either), either, {"participant", "stimulus", "correct"}
    )
    names = {
        name: (stimuli.find(name) or {}).get("clip", name) for name in answers["stimulus"].unique()
    }
    answers = answers.assign(stimulus=answers["stimulus"].map(names)).drop_duplicates()
    keys = _TRIAL if "question" in answers and (rows["question"] != "").any() else _TRIAL[:2]
    for number, row in answers[answers.duplicated(keys)].iterrows():
        raise UserError(
            f"{file}, row {number}: a second answer of '{row['participant']}' about "
            f"'{row['stimulus']}'. Keep one, or give both tables a question column."
        )
    rows = rows.drop(columns=answers.columns.difference(keys), errors="ignore").merge(
        answers, "left", on=keys
    )
    if rows["correct"].isna().all():
        raise UserError(
            f"No row of {file} matches a trial. Spell participants and stimuli as the tracker does."
        )
    unanswered = rows[rows["correct"].isna()].drop_duplicates(keys)
    draft.counts["trials have no answer and count only for the map 'all'"] += len(unanswered)
    return rows.fillna({"question": ""})
