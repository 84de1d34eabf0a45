"""Which conditions are compared: the values of the column that `--by` names, or the defaults."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from natsort import natsorted

from tdattn_jax.analysis.crossed import Sides, Units, mostly_paired
from tdattn_jax.analysis.study import Study, clip_columns
from tdattn_jax.data.cells import keyword
from tdattn_jax.data.gaze_tables import CORRECT, INCORRECT
from tdattn_jax.system.errors import UserError, suggestion

TASK, NO_TASK = "task", "no task"
MOST_PAIRS = 66
"""Those of twelve conditions."""
_MOST_TASK_PAIRS = 28
_OTHER_NAMES = {"question": TASK, "correctness": CORRECT}
_OWN_COLUMNS = ("text", "subject", "split")


@dataclass(frozen=True, eq=False)
class Factor:
    column: str
    values: pd.Series
    """Each trial's condition, or "" for none."""
    levels: tuple[str, ...]
    pairs: tuple[tuple[str, str], ...]
    """The conditions that are tested against each other: the first minus the second."""

    def compared(self, study: Study, pair: tuple[str, str]) -> tuple[np.ndarray, Units, Sides]:
        """The two conditions' trials, whose they are, and which are the first condition's."""
        trials = np.flatnonzero(self.values.isin(pair))
        sides = (self.values == pair[0]).to_numpy()[trials]
        clips, stimuli = (pd.factorize(study.trials[n])[0][trials] for n in ("clip", "stimulus"))
        strata = clips if mostly_paired(clips, sides) else stimuli
        people = np.unique(study.people[trials], return_inverse=True)[1]
        return trials, Units(people, stimuli, strata), sides


def choose_factors(study: Study, by: Sequence[str], notes: list[str]) -> list[Factor]:
    """Adds to `notes` what is left out, and why."""
    columns = {keyword(name): name for name in [*study.conditions, "trial", CORRECT]}
    if by:
        names = dict.fromkeys(_column(study, name, columns) for name in by)
        return [_named(study, name, notes) for name in names]

    factors, task = [], columns.get(TASK, "text")
    if (answers := study.trials[CORRECT].nunique()) > 1:
        factors.append(_named(study, CORRECT, notes))
    elif answers:
        only = CORRECT if study.trials[CORRECT].any() else INCORRECT
        notes.append(f"Every answer is {only}, so the column '{CORRECT}' has nothing to compare.")
    for column in dict.fromkeys([task, "text"]):
        if _shared_pairs(study, condition_values(study, column)):
            return [*factors, _tasks(study, column, notes)]
    return factors


def open_columns(study: Study) -> list[str]:
    """The user's own columns that `--by` could compare."""
    names = [name for name in study.conditions if name not in _OWN_COLUMNS]
    return [
        name for name in names if 0 < len(_all_pairs(condition_values(study, name))) <= MOST_PAIRS
    ]


def _column(study: Study, name: str, columns: dict[str, str]) -> str:
    wanted = keyword(name)
    wanted = wanted if wanted in columns else _OTHER_NAMES.get(wanted, wanted)
    if wanted in columns or wanted == TASK:
        return columns.get(wanted, "text")
    if wanted in map(keyword, study.unsteady):
        raise UserError(
            f"--by {name}: this column of fixations.csv changes within a trial, so it is not a "
            "condition. If it tells showings apart, number them in a column 'trial'."
        )
    known = [TASK, *(column for column in columns.values() if column not in ("text", TASK))]
    raise UserError(
        f"--by {name}: neither clips.csv nor fixations.csv has a column of conditions named "
        f"'{name}'. {suggestion(name, known)}"
    )


def _named(study: Study, column: str, notes: list[str]) -> Factor:
    values, name = condition_values(study, column), TASK if column == "text" else column
    levels, empty = _levels(values), _without_gaze(study, column, values)
    if len(levels) < 2:
        found = f"only the value '{levels[0]}'" if levels else "no value"
        unseen = f" The clips of {empty} have no fixations." if empty else ""
        raise UserError(
            f"The column '{name}' has {found} in the trials, so there is nothing to compare."
            f"{unseen} Give --by a column with two or more values."
        )
    if empty:
        notes.append(f"In the column '{name}', {empty} has no fixations and is left out.")
    if blank := int((values == "").sum()):
        notes.append(f"{blank} trials have no value in '{name}', and are left out of its tests.")

    if keyword(name) == TASK and len(_all_pairs(values)) > _MOST_TASK_PAIRS:
        return _tasks(study, column, notes)
    if len(levels) * (len(levels) - 1) / 2 > MOST_PAIRS:
        raise UserError(
            f"The column '{name}' has {len(levels)} values, such as '{levels[0]}' and "
            f"'{levels[1]}'. Group them into at most 12 conditions, in a new column."
        )
    pairs = ((CORRECT, INCORRECT),) if column == CORRECT else _all_pairs(values)
    return Factor(name, values, pairs[0] if column == CORRECT else levels, pairs)


def _tasks(study: Study, column: str, notes: list[str]) -> Factor:
    """The tasks of each stimulus. Where each has its own, a column that gives their kinds."""
    values, name = condition_values(study, column), TASK if column == "text" else column
    if 0 < len(pairs := _shared_pairs(study, values)) <= _MOST_TASK_PAIRS:
        return Factor(name, values, _levels(values), pairs)

    many = f"There are {len(_levels(values))} different tasks"
    tasks = values.groupby(study.trials["stimulus"]).nunique()
    for other in open_columns(study) if pairs else ():
        kinds = condition_values(study, other)
        apart = kinds.groupby(study.trials["stimulus"]).nunique() == tasks
        if apart.all() and kinds.groupby(study.trials["clip"]).nunique().max() == 1:
            notes.append(f"{many}, so they are compared by their kind, the column '{other}'.")
            return Factor(other, kinds, _levels(kinds), _shared_pairs(study, kinds))
    notes.append(
        f"{many}, so they are not tested against each other. Give their kinds in a column of "
        "clips.csv, and name it with --by."
    )
    return Factor(name, values, _levels(values), ())


def condition_values(study: Study, column: str) -> pd.Series:
    """Values that differ only in their letter case get the spelling that sorts first."""
    if column == CORRECT:
        return study.trials[CORRECT].map({1: CORRECT, 0: INCORRECT}).fillna("").astype(str)
    values = (study.conditions if column in study.conditions else study.trials)[column]
    values = values.replace("", NO_TASK) if column == "text" else values
    return values.groupby(_folded(values)).transform("min")


def _folded(values: pd.Series) -> pd.Series:
    return values.str.normalize("NFKC").str.casefold()


def _levels(values: pd.Series) -> tuple[str, ...]:
    return tuple(natsorted(set(values) - {""}, key=lambda level: (level != NO_TASK, level.lower())))


def _all_pairs(values: pd.Series) -> tuple[tuple[str, str], ...]:
    """The later minus the earlier, as R takes the first level for its reference.

    Of very many levels there are only so many pairs as show that they are too many.
    """
    pairs = itertools.islice(itertools.combinations(_levels(values), 2), MOST_PAIRS + 1)
    return tuple((later, earlier) for earlier, later in pairs)


def _shared_pairs(study: Study, values: pd.Series) -> tuple[tuple[str, str], ...]:
    """Those that meet on some stimulus."""
    pairs = {pair for each in study.stimuli for pair in _all_pairs(values.iloc[each.trials])}
    places = {level: place for place, level in enumerate(_levels(values))}
    return tuple(sorted(pairs, key=lambda pair: (places[pair[1]], places[pair[0]])))


def _without_gaze(study: Study, column: str, values: pd.Series) -> str:
    """The values that `clips.csv` lists but no trial has, as a message names them."""
    listed = pd.Series([clip_columns(c).get(column, "") for c in study.clips.values()], dtype=str)
    unseen = _levels(listed[~_folded(listed).isin(_folded(values))])
    more = f" and {len(unseen) - 3} more" * (len(unseen) > 3)
    return ", ".join(f"'{value}'" for value in unseen[:3]) + more
