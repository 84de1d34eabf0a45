"""Reading a table as people save it, and writing one that a spreadsheet opens safely."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from tdattn_jax.core.errors import UserError
from tdattn_jax.core.text_files import read_text

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_SPARE_CELLS = 4
FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "1.00", "1,00", "true", "yes", "y"), 1.0),
    **dict.fromkeys(("0", "0.0", "0,0", "0.00", "0,00", "false", "no", "n"), 0.0),
}
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".")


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
class Faults:
    """Everything wrong with some tables, so that one message can say it all."""

    messages: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """What was left out, without being an error."""

    @contextmanager
    def collect(self, where: str = "") -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.messages.append(f"{where}{error}")

    def raise_any(self) -> None:
        shown, more = self.messages[:20], len(self.messages) - 20
        if shown:
            raise UserError("\n".join(shown + [f"… and {more} more."] * (more > 0)))


@dataclass
class Table:
    path: Path
    rows: pd.DataFrame
    """Indexed by the row numbers that a spreadsheet shows."""
    faults: Faults

    def refuse(self, wrong: Any, explain: Callable[[Any], str]) -> None:
        """Records one fault for all the rows where `wrong` holds, explained by the first."""
        numbers = self.rows.index[np.asarray(wrong, bool)]
        if len(numbers):
            others = f" ({len(numbers) - 1} more rows are like it.)" * (len(numbers) > 1)
            reason = explain(self.rows.loc[numbers[0]])
            self.faults.messages.append(f"{self.path}, row {numbers[0]}: {reason}{others}")


def keyword(text: str) -> str:
    """A name as we spell it: 'Left Wrist' is `left_wrist`."""
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def read_table(path: Path, columns: Sequence[Column], faults: Faults | None = None) -> Table:
    """Typed columns, and any others as text. Raises at once if a cell cannot be understood."""
    text = read_text(path)
    skipped, separator, header = _find_header(path, text, columns)
    cells = _parse(path, text, skipped, separator, len(header))
    table = Table(path, cells, Faults())
    table.refuse(
        (cells.iloc[:, len(header) :] != "").any(axis=1),
        lambda _: (
            f"it has more cells than the header. Put text that holds '{separator}' in quotes."
        ),
    )
    known = {column.name for column in columns}
    names = {n: keyword(name) if keyword(name) in known else name for n, name in enumerate(header)}
    names = {number: name for number, name in names.items() if name}
    for name in known:
        if list(names.values()).count(name) > 1:
            raise UserError(f"{path} has two columns named '{name}'. Remove or rename one.")
    is_header = (cells.iloc[:, : len(header)] == header).all(axis=1)
    table.rows = cells.loc[~is_header, list(names)].rename(columns=names)
    table.rows = table.rows.loc[:, ~table.rows.columns.duplicated()]
    for column in columns:
        if column.name not in table.rows:
            table.rows[column.name] = ""
        table.rows[column.name] = _typed(table, column, separator)
    table.faults.raise_any()
    return Table(path, table.rows, faults or Faults())


@contextmanager
def table_writer(
    path: Path, header: Sequence[str], for_spreadsheets: bool = False
) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """A function that appends a row. `for_spreadsheets` keeps text from running as a formula."""

    def cell(value: Any) -> Any:
        if isinstance(value, float | np.floating):
            return "" if np.isnan(value) else f"{value:.4f}".rstrip("0").rstrip(".")
        risky = for_spreadsheets and isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
        return f"'{value}" if risky else value

    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        yield lambda row: writer.writerow([cell(row.get(name)) for name in header])


def write_table(
    path: Path, rows: Iterable[Mapping[str, Any]], for_spreadsheets: bool = False
) -> None:
    """The first row names the columns. No rows, no file."""
    remaining = iter(rows)
    if first := next(remaining, None):
        with table_writer(path, list(first), for_spreadsheets) as write:
            for row in itertools.chain([first], remaining):
                write(row)


def _find_header(path: Path, text: str, columns: Sequence[Column]) -> tuple[int, str, list[str]]:
    """The first line, and separator, that names the most of our columns."""
    required = [column.name for column in columns if not column.optional]
    lines = re.split(r"\r\n|\r|\n", text[:100_000])[:_HEADER_WITHIN]
    readings = [
        (number, separator, [name.strip() for name in next(_cells(line, separator), [])])
        for number, line in enumerate(lines)
        for separator in _SEPARATORS
    ]
    best = max(readings, key=lambda reading: len({*map(keyword, reading[2])} & {*required}))
    if missing := [name for name in required if name not in map(keyword, best[2])]:
        raise UserError(
            f"{path}, row {best[0] + 1}: the header lacks the column {', '.join(missing)}. "
            f"Add it: the table needs {', '.join(required)}."
        )
    return best


def _cells(line: str, separator: str) -> Iterator[list[str]]:
    return csv.reader([line], delimiter=separator, skipinitialspace=True)


def _parse(path: Path, text: str, skipped: int, separator: str, width: int) -> pd.DataFrame:
    """The cells from the header on, trimmed, without empty rows."""
    body = re.split(r"\r\n|\r|\n", text, maxsplit=skipped)[-1] if skipped else text
    try:
        cells = pd.read_csv(
            io.StringIO(body),
            sep=separator,
            names=range(width + _SPARE_CELLS),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise UserError(
            f"{path} is not a table ({str(error).strip()}). Close any open quote, and put text "
            f"that holds '{separator}' in quotes."
        ) from None
    cells.index += skipped + 1
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    return cells[(cells != "").any(axis=1)]


def _typed(table: Table, column: Column, separator: str) -> pd.Series:
    name = column.name
    cells = table.rows[name].astype(str)
    blank = cells == "" if column.kind == "text" else cells.str.lower().isin(_NO_VALUE)
    if not (column.optional or column.blanks):
        table.refuse(blank, lambda _: f"{name} is blank. Fill it in, or remove the row.")
    if column.kind == "text":
        return cells.str.normalize("NFC")
    if column.kind == "flag":
        values, expected = cells.str.lower().map(FLAGS).astype(float), "1 or 0"
    else:
        values, expected = _numbers(table, name, separator), "a number"
    if column.kind == "count":
        whole = (values >= 0) & (values % 1 == 0) & (values < 2**31)
        values, expected = values.where(whole), "a whole number from 0"
    unread = ~blank & ~np.isfinite(values)
    table.refuse(unread, lambda row: f"{name} is '{row[name][:40]}'. Write {expected}.")
    return values


def _numbers(table: Table, name: str, separator: str) -> pd.Series:
    """With a decimal point or a decimal comma; never a guess at a thousands separator."""
    cells = table.rows[name].astype(str).str.replace("−", "-")
    for mark, usual in ((",", separator == ";"), (".", separator != ";")):
        marked = cells.str.contains(mark, regex=False)
        if not usual and marked.any():
            grouped = cells.str.fullmatch(rf"-?[1-9]\d{{0,2}}\{mark}\d{{3}}")
            # One cell such as 0,5 or 12,25 shows that the mark is a decimal one.
            table.refuse(
                grouped & grouped[marked].all(),
                lambda row: (
                    f"{name} is '{row[name]}', where the mark may separate thousands or "
                    "decimals. Save the table without thousands separators, or with other decimals."
                ),
            )
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
