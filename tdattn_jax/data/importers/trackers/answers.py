"""`--answers`: a second table that says who answered which question rightly."""

from pathlib import Path

import pandas as pd

from tdattn_jax.data.cells import Sheet
from tdattn_jax.data.importers.account import Account
from tdattn_jax.data.importers.mapping import TrackerMapping, spellings
from tdattn_jax.data.importers.sources import Stimuli
from tdattn_jax.data.importers.trackers.stimuli import match_names
from tdattn_jax.data.importers.trackers.table import TrackerTable
from tdattn_jax.data.tables import typed_table
from tdattn_jax.system.errors import UserError

_REQUIRED = ("participant", "stimulus", "correct")
_OPTIONAL = ("question", "trial")


def with_answers(
    rows: pd.DataFrame, file: Path, mapping: TrackerMapping, stimuli: Stimuli, account: Account
) -> pd.DataFrame:
    """The file's columns have our names or the mapping's."""
    answers = _read(file, mapping, account)
    found = match_names(answers["stimulus"].unique(), stimuli)
    clips = {name: entry["clip"] for name, entry in found.items()}
    answers = answers.assign(stimulus=answers["stimulus"].map(lambda n: clips.get(n, n)))

    keys = ["participant", "stimulus"]
    keys += [role for role in _OPTIONAL if role in answers and (rows[role] != "").any()]
    if "trial" in keys and answers.merge(rows[keys].drop_duplicates()).empty:
        keys.remove("trial")  # It numbers the trials in another way than the tracker does.
        answers = answers.drop(columns="trial")
    answers = answers.drop_duplicates()
    for _, row in answers[answers.duplicated(keys)].iterrows():
        raise UserError(
            f"{file} has a second answer of '{row['participant']}' about '{row['stimulus']}'. "
            "Keep one, or tell them apart with a column question or trial. Where the tracker does "
            "not name trials, the showings of a stimulus to a participant count from 1."
        )

    rows = rows.drop(columns=answers.columns.difference(keys), errors="ignore")
    rows = rows.merge(answers, "left", on=keys)
    if rows["correct"].isna().all():
        raise UserError(
            f"No row of {file} matches a trial. Spell participants and stimuli as the tracker does."
        )

    trials = rows.drop_duplicates("showing")
    unanswered = trials["correct"].isna()
    shared = trials[~unanswered].duplicated(keys)
    matched = trials[keys].drop_duplicates().merge(answers[keys])
    account.counts.update(
        {
            "trials have no answer and count only for the map 'all'": int(unanswered.sum()),
            "trials share an earlier showing's answer, as answers name no trial": int(shared.sum()),
            "answers match no trial": len(answers) - len(matched),
        }
    )
    return rows.fillna({"question": ""})


def _read(file: Path, mapping: TrackerMapping, account: Account) -> pd.DataFrame:
    roles, usual = (*_REQUIRED, *_OPTIONAL), TrackerMapping()
    either = {role: spellings(mapping, role) + spellings(usual, role) for role in roles}
    parts = []
    for sheet in Sheet.open_all(file, [name for names in either.values() for name in names]):
        cells = typed_table(sheet, [], others=True).rows
        rows = pd.DataFrame(index=cells.index)
        table = TrackerTable(file, usual.model_copy(update=either), rows, cells, {}, sheet.name)
        table.take_text_roles(_REQUIRED)
        account.columns(cells, [table.headers[role] for role in roles if role in table.headers])
        parts.append(table.rows.filter(roles))
    return pd.concat(parts)
