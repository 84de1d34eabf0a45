"""Writing a table that a spreadsheet opens safely."""

import csv
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

_FORMULA_STARTS = tuple("=+-@\t\r")


def guarded(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


@contextmanager
def table_writer(
    path: Path, header: Sequence[str], flush: bool = False
) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """A function that appends a row. Text that a spreadsheet would run gets an apostrophe.

    With `flush`, each row reaches the file at once.
    """

    def cell(value: Any) -> Any:
        if isinstance(value, float | np.floating):
            return "" if np.isnan(value) else f"{value:.4f}".rstrip("0").rstrip(".")
        return guarded(value) if isinstance(value, str) else value

    with path.open("w", buffering=1 if flush else -1, newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(cell, header))
        yield lambda row: writer.writerow([cell(row.get(name)) for name in header])


def write_table(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """The first row names the columns. No rows, no file."""
    remaining = iter(rows)
    if first := next(remaining, None):
        with table_writer(path, list(first)) as write:
            for row in itertools.chain([first], remaining):
                write(row)
