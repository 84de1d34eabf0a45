"""One file or sheet of gaze, whatever its format, and what becomes of each of its rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from tdattn_jax.data.cells import keyword
from tdattn_jax.data.importers.account import Account
from tdattn_jax.data.importers.mapping import TrackerMapping, spellings
from tdattn_jax.data.tables import as_flag
from tdattn_jax.system.errors import UserError, suggestion

TEXTS = ("participant", "recording", "trial", "stimulus", "question", "kind", "marker", "eye")
FLAGS = ("valid", "correct")
REPEATS = "rows repeat a fixation and were merged"
SAMPLES = "samples were merged into their fixation's first"
_VERDICTS = {"correct": 1, "incorrect": 0, "wrong": 0, "valid": 1, "invalid": 0}
_UNIT = re.compile(r"(?:_|_?[\[(])(px|pixels|s|sec|seconds|ms|us|µs|μs|ns)[\])]?$")
"""At the end of a header, as in 'Start (ms)', 'x [px]' or 'time_s'."""


@dataclass
class TrackerTable:
    file: Path
    mapping: TrackerMapping
    rows: pd.DataFrame
    """A column for each of the mapping's roles that the file has, and `row`: the source row's
    number from 0. A fixation that spans two showings has a row in each."""
    others: pd.DataFrame
    """The columns with no role, as text, with the first index of `rows`."""
    headers: dict[str, str]
    """What the file calls each role."""
    sheet: str = ""
    unread: Sequence[str] = ()
    """Further columns that are not in `others` either."""
    _reasons: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if "row" not in self.rows:
            self.rows["row"] = np.arange(len(self.rows))
        self._fates = np.full(int(self.rows["row"].to_numpy().max(initial=-1)) + 1, -1)

    @property
    def place(self) -> str:
        """For messages."""
        return f"{self.file}, sheet '{self.sheet}'" if self.sheet else str(self.file)

    def take_text_roles(self, required: Iterable[str]) -> None:
        """Moves the columns that the mapping names from `others` to `rows`."""
        present = list(self.others)
        for role in (*TEXTS, *FLAGS):
            if role in self.rows:
                continue
            if not (header := find_header(self.mapping, role, present)):
                if role in required:
                    raise missing_column(self.place, self.mapping, role, present)
                continue
            cells = self.others[header].astype(str)
            try:
                self.rows[role] = _flags(cells) if role in FLAGS else cells
            except ValueError as unread:
                if role not in required and keyword(header) != role:
                    continue  # Only a guess: 'accuracy' may as well be the calibration's.
                raise UserError(
                    f"{self.place}: {header} is {unread}. Write 1 or 0, or remove that row."
                ) from None
            self.headers[role] = header
        self.others = self.others.drop(columns=list(self.headers.values()), errors="ignore")

    def drop(self, unwanted: pd.Series, reason: str) -> None:
        """`reason` follows the number of rows in the account."""
        code = self._reasons.setdefault(reason, len(self._reasons))
        self._fates[self.rows["row"][unwanted]] = code
        self.rows = self.rows[~unwanted]

    def settle(self, account: Account) -> None:
        """Enters every row in the account, as one that is merged, dropped or to be written."""
        self._fates[self.rows["row"]] = -1
        for reason, code in self._reasons.items():
            count = int((self._fates == code).sum())
            if reason in (REPEATS, SAMPLES):
                account.merged += count
                account.counts[reason] += count
            else:
                account.drop(reason, count)
        second_pieces = int(self.rows["row"].duplicated().sum())
        account.kept -= second_pieces
        account.counts["fixations span two showings, and each has its part"] += second_pieces


def find_header(mapping: TrackerMapping, role: str, headers: Iterable[str]) -> str | None:
    """The first of the role's spellings that is there; or else that is, with a unit after it.

    A spelling that ends in * is a prefix.
    """
    present = {keyword(header): header for header in headers}
    bare = {} if role in (*TEXTS, *FLAGS) else {_UNIT.sub("", k): h for k, h in present.items()}
    for forms in (present, bare):
        for name in map(keyword, spellings(mapping, role)):
            for known, header in forms.items():
                if known == name or (name.endswith("*") and known.startswith(name[:-1])):
                    return header
    return None


def stated_unit(header: str) -> str | None:
    found = _UNIT.search(keyword(header))
    return found[1] if found else None


def missing_column(place: str, mapping: TrackerMapping, role: str, headers: list[str]) -> UserError:
    name = next(iter(spellings(mapping, role)), role)
    return UserError(
        f"{place} has no column '{name}'. Name the one for {role} with --set {role}=COLUMN, or "
        f"choose a --mapping. {suggestion(name, headers)}"
    )


def _flags(cells: pd.Series) -> pd.Series:
    values = {}
    for written in cells.unique():
        try:
            values[written] = as_flag(_VERDICTS.get(written.lower(), written))
        except ValueError:
            raise ValueError(f"'{written[:40]}'") from None
    return cells.map(values).astype(float)
