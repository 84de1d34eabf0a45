"""Reading a table as people save it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from tdattn_jax.data.cells import Sheet, keyword
from tdattn_jax.data.numbers import Numbers, read_numbers
from tdattn_jax.system import limits
from tdattn_jax.system.errors import Faults, UserError

_GUARD = r"^'([=+\-@])"
"""The apostrophe that keeps a spreadsheet from running text as a formula."""
_FLAG = re.compile(r"(1|true|yes|y)|(0|false|no|n)")
_ZERO_DECIMALS = re.compile(r"([.,]0+)?(e[+-]?0+)?$")
NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".")
_NUMERIC = ("number", "count")
_SHEET_ROWS = 10_000_000
"""More than a workbook's sheet can hold."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["text", "number", "count", "flag"] = "text"
    """A count is a whole number from 0. Blanks are "" in text and NaN in the others."""
    optional: bool = False
    """The column may be left out, which leaves it blank."""
    blanks: bool = False
    """A required column whose cells may be blank."""


@dataclass
class Table:
    path: Path
    rows: pd.DataFrame
    """Indexed by the row numbers that a spreadsheet shows; each later sheet's are offset."""
    faults: Faults
    refused: pd.Index = field(default_factory=lambda: pd.Index([], int))
    sheets: Sequence[str] = ("",)
    """The names of those that it was read from."""

    def place(self, number: int) -> str:
        """Where the row with this index is, for messages."""
        sheet, row = divmod(number, _SHEET_ROWS) if len(self.sheets) > 1 else (0, number)
        name = self.sheets[sheet]
        return f"{self.path}, sheet '{name}', row {row}" if name else f"{self.path}, row {row}"

    def refuse(self, wrong: Any, explain: Callable[[Any], str]) -> None:
        """Records one fault for all the rows where `wrong` holds, explained by the first."""
        numbers = self.rows.index[np.asarray(wrong, bool)]
        if len(numbers):
            self.refused = self.refused.union(numbers)
            others = f" ({len(numbers) - 1} more rows are like it.)" * (len(numbers) > 1)
            reason = explain(self.rows.loc[numbers[0]])
            self.faults.messages.append(f"{self.place(numbers[0])}: {reason}{others}")


def flag(written: str) -> float:
    """1 or 0 for any usual spelling, or else NaN."""
    found = _FLAG.fullmatch(_ZERO_DECIMALS.sub("", written.lower()))
    return float(bool(found[1])) if found else np.nan


class NotAFlag(UserError, ValueError):
    """Also a ValueError, so that a schema that checks a value can say where it stands."""


def as_flag(value: object) -> int | None:
    """None for no value. Raises NotAFlag for one that is not a flag."""
    if (written := str(value).strip().lower()) in NO_VALUE:
        return None
    if np.isnan(found := flag(written)):
        raise NotAFlag(f"'{written[:40]}' is neither true nor false. Write 1 or 0.")
    return int(found)


def read_table(
    path: Path, columns: Sequence[Column], faults: Faults | None = None, others: bool = False
) -> Table:
    """Typed columns, and with `others` the rest as text, from every sheet that has the header.

    Rows that cannot be understood are left out and recorded in `faults`, or else raise at once.
    """
    required = [column.name for column in columns if not column.optional]
    sheets = Sheet.open_all(path, required)
    for sheet in sheets:
        if missing := [name for name in required if name not in map(keyword, sheet.header)]:
            raise UserError(
                f"{sheet.place}, row {sheet.skipped + 1}: the header lacks the column "
                f"{', '.join(missing)}. Add it: the table needs {', '.join(required)}."
            )

    parts = [typed_table(sheet, columns, faults, others) for sheet in sheets]
    rows = pd.concat(
        part.rows.set_axis(part.rows.index + n * _SHEET_ROWS) for n, part in enumerate(parts)
    )
    further = rows.columns.difference([column.name for column in columns])
    rows = rows.fillna(dict.fromkeys(further, ""))  # Those that only some sheets have.
    return Table(path, rows, parts[0].faults, sheets=[sheet.name for sheet in sheets])


def typed_table(
    sheet: Sheet, columns: Sequence[Column], faults: Faults | None = None, others: bool = False
) -> Table:
    known, width = {column.name for column in columns}, len(sheet.header)
    names = {
        n: keyword(name) if keyword(name) in known else name for n, name in enumerate(sheet.header)
    }
    names = {n: name for n, name in names.items() if name in known or (others and name)}
    for name in known:
        if list(names.values()).count(name) > 1:
            raise UserError(f"{sheet.place} has two columns named '{name}'. Remove or rename one.")
    parts = [(c[list(names)], (c.iloc[:, width:] != "").any(axis=1)) for c in sheet.chunks()]
    rows, overlong = map(pd.concat, zip(*parts, strict=True))
    rows = rows.rename(columns=names)
    rows = rows.loc[:, ~rows.columns.duplicated()]
    table = Table(sheet.path, rows, faults or Faults(), sheets=[sheet.name])
    cure = f"Put text that holds '{sheet.separator}' in quotes."
    table.refuse(overlong, lambda _: f"it has more cells than the header. {cure}")

    numeric = {c.name: rows[c.name] for c in columns if c.kind in _NUMERIC and c.name in rows}
    counts = [column.name for column in columns if column.kind == "count"]
    numbers = read_numbers(numeric, counts, sheet.separator, workbook=bool(sheet.name))
    for column in columns:
        if column.name in table.rows:
            table.rows[column.name] = _typed(table, column, numbers)
        else:
            table.rows[column.name] = "" if column.kind == "text" else np.nan
    for name in set(table.rows) - known:
        table.rows[name] = as_texts(table.rows[name])
    if not faults:
        table.faults.raise_any()
    table.rows = table.rows.drop(table.refused)
    return table


def _typed(table: Table, column: Column, numbers: Mapping[str, Numbers]) -> pd.Series:
    name, cells = column.name, table.rows[column.name]
    blank = cells == "" if column.kind == "text" else cells.str.lower().isin(NO_VALUE)
    if not (column.optional or column.blanks):
        table.refuse(blank, lambda _: f"{name} has no value. Fill it in, or remove the row.")
    if column.kind == "text":
        table.refuse(
            cells.str.len() > limits.TEXT_CHARACTERS,
            lambda _: f"{name} is over {limits.TEXT_CHARACTERS} characters. Shorten it.",
        )
        return as_texts(cells)
    if column.kind == "flag":
        values, expected = _by_value(cells, lambda c: c.map(flag).astype(float)), "1 or 0"
    else:
        values, expected = numbers[name].values, "a number"
        table.refuse(
            numbers[name].ambiguous,
            lambda row: (
                f"{name} is '{row[name]}', where the mark may separate thousands or decimals. "
                "Save the table without thousands separators, or with other decimals."
            ),
        )
    if column.kind == "count":
        whole = (values >= 0) & (values % 1 == 0) & (values < 2**31)
        values, expected = values.where(whole), "a whole number from 0"
    unread = ~blank & ~np.isfinite(values)
    table.refuse(unread, lambda row: f"{name} is '{row[name][:40]}'. Write {expected}.")
    return values


def as_texts(cells: pd.Series) -> pd.Series:
    return _by_value(
        cells, lambda texts: texts.str.normalize("NFC").str.replace(_GUARD, r"\1", regex=True)
    )


def _by_value(cells: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Converts each distinct cell once."""
    codes, distinct = pd.factorize(cells)
    return convert(pd.Series(distinct)).take(codes).set_axis(cells.index)
