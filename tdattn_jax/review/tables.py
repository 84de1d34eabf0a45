"""A table that the page rewrites: read quickly, written whole, and never over a newer one."""

import csv
import io
import os
import re
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tdattn_jax.data.cells import Sheet, keyword
from tdattn_jax.data.folder import find_table
from tdattn_jax.data.table_writing import guarded
from tdattn_jax.data.tables import Column, as_texts, read_table
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import atomic_file
from tdattn_jax.system.text_files import refuse_large

Stamp = str
"""Tells a file's versions apart. Empty where there is no file."""

_TYPES = {"text": pa.string(), "number": pa.float64(), "count": pa.uint32(), "flag": pa.uint8()}
_NUMBER = re.compile(r"[+-][\d.,]+([eE][+-]?\d+)?")


class ChangedOutside(UserError):
    """Another program has written to a table since it was read."""


def stamp_of(path: Path) -> Stamp:
    with suppress(FileNotFoundError):
        status = path.stat()
        return f"{status.st_size} {status.st_mtime_ns}"
    return ""


class StoredTable:
    """`rows` has `columns`, typed, and the file's other columns as text."""

    def __init__(self, folder: Path, name: str, columns: Sequence[Column]) -> None:
        self.name, self._columns = name, columns
        self.path = find_table(folder, name) or folder / f"{name}.csv"
        self.stamp = stamp_of(self.path)
        self._header: list[str] = []
        self._headings: dict[str, str] = {}
        """By its name in `rows`, each heading that is blank or repeats another."""
        self._is_plain = True
        if not self.stamp:
            rows = pd.DataFrame()
        elif (rows := self._read_plain()) is None:
            rows, self._is_plain = read_table(self.path, columns, others=True).rows, False
            self._add_unnamed(rows)
            self._header = [name for name in rows if name not in self._unused(rows)]
        self.rows = self.typed(rows.reset_index(drop=True))

    def typed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With each of the table's columns, and with blanks as `read_table` gives them."""
        kinds = dict.fromkeys([*self._header, *rows], "text")
        kinds |= {column.name: column.kind for column in self._columns}
        lacking = {
            n: "" if kind == "text" else np.nan for n, kind in kinds.items() if n not in rows
        }
        rows = rows.assign(**lacking)[list(kinds)]
        return rows.assign(
            **{
                name: cells.astype(str).fillna("")
                if kinds[name] == "text"
                else cells.astype(int if kinds[name] == "count" else float)
                for name, cells in rows.items()
            }
        )

    @property
    def has_changed(self) -> bool:
        return stamp_of(self.path) != self.stamp

    def require_writable(self) -> None:
        if self.path.suffix.lower() == ".xlsx":
            raise UserError(
                f"{self.path.name} is a workbook, which this page does not rewrite. "
                f"Save it as {self.name}.csv, and move the workbook out of the folder."
            )

    def write(self, rows: pd.DataFrame, originals: Path, announce: Callable[[Stamp], None]) -> None:
        """`announce` learns the new file's stamp before that file takes the table's place."""
        self.require_writable()
        with atomic_file(self.path.resolve()) as temporary:
            used = rows.drop(columns=self._unused(rows))
            _write(used, [self._headings.get(n, n) for n in used], temporary, self._separator)
            if self.stamp and not self.has_changed:
                shutil.copymode(self.path, temporary)
                self._keep_original(originals)
            announce(stamp := stamp_of(temporary))
            if self.has_changed:
                raise ChangedOutside(f"{self.path.name} was changed by another program.")
        self.stamp, self._is_plain = stamp, True

    def _add_unnamed(self, rows: pd.DataFrame) -> None:
        """`read_table` leaves out columns without a name of their own, which may hold notes."""
        sheet = Sheet.open_all(self.path, [c.name for c in self._columns if not c.optional])[0]
        places = [n for n, name in enumerate(sheet.header) if name in ("", *sheet.header[:n])]
        if places and not sheet.name:  # A workbook is never rewritten.
            for place, cells in pd.concat(chunk[places] for chunk in sheet.chunks()).items():
                if (cells != "").any():
                    name = f" {len(self._headings)}"  # No heading starts with a space.
                    self._headings[name] = sheet.header[place]
                    rows.insert(min(place, rows.shape[1]), name, as_texts(cells))

    def _unused(self, rows: pd.DataFrame) -> list[str]:
        """The optional columns that the file does not have, and that are blank."""
        optional = {column.name for column in self._columns if column.optional} - {*self._header}
        return [name for name in optional if (rows[name].isna() | (rows[name] == "")).all()]

    @property
    def _separator(self) -> str:
        return "\t" if self.path.suffix.lower() == ".tsv" else ","

    def _keep_original(self, originals: Path) -> None:
        """The first version, and any that may hold more than its cells, such as a title."""
        copy = originals / self.path.name
        if copy.exists() and not self._is_plain:
            copy = copy.with_stem(f"{copy.stem}-{time.strftime('%Y%m%d-%H%M%S')}")
        if not copy.exists():
            with atomic_file(copy) as temporary:
                shutil.copyfile(self.path, temporary)

    def _read_plain(self) -> pd.DataFrame | None:
        """A table just as tdattn writes it, many times as fast as `read_table`; else None."""
        refuse_large(self.path)
        known = {column.name: column for column in self._columns}
        required = [name for name, column in known.items() if not column.optional]
        with self.path.open(encoding="utf-8", errors="replace", newline="") as file:
            line = file.readline(2**16).splitlines()[:1]
        header = next(csv.reader(line, delimiter=self._separator), [])
        tidy = {keyword(n) if keyword(n) in known else n.strip("\ufeff ") for n in header} - {""}
        if tidy != set(header) or len(tidy) < len(header) or not tidy >= set(required):
            return None
        if not _quotes_enclose_cells(self.path.read_bytes(), self._separator):
            return None

        kinds = {name: known[name].kind if name in known else "text" for name in header}
        try:
            rows = pyarrow.csv.read_csv(
                self.path,
                parse_options=pyarrow.csv.ParseOptions(
                    delimiter=self._separator, newlines_in_values=True
                ),
                convert_options=pyarrow.csv.ConvertOptions(
                    column_types={name: _TYPES[kind] for name, kind in kinds.items()},
                    null_values=[""],
                ),
            ).to_pandas()
        except pa.ArrowInvalid:
            return None
        for name, kind in kinds.items():
            if kind == "text":
                rows[name] = as_texts(rows[name].str.strip())
            blank = rows[name] == "" if kind == "text" else rows[name].isna()
            if name in required and not known[name].blanks and blank.any():
                return None
            if (kind == "flag" and (rows[name] > 1).any()) or (
                kind == "number" and np.isinf(rows[name]).any()
            ):
                return None
        self._header = header
        return rows


def _quotes_enclose_cells(content: bytes, separator: str) -> bool:
    """Whether they all do, each on one line. Arrow would drop any other, or join rows after it."""
    if b'"' not in content:
        return True
    data = np.frombuffer(b"\n%b\n" % content, np.uint8)
    quotes, line_ends = (np.flatnonzero(data == ord(mark)) for mark in '"\n')
    outside = np.append(data[quotes[::2] - 1], data[quotes[1::2] + 1])
    at_edges = np.isin(outside, list(f'"\r\n{separator}'.encode())).all()
    return bool(at_edges and not (quotes.searchsorted(line_ends) % 2).any())


def _write(rows: pd.DataFrame, headings: list[str], path: Path, separator: str) -> None:
    columns, needs_quotes = {}, False
    for name, cells in rows.items():
        if pd.api.types.is_numeric_dtype(cells):
            columns[name] = pa.array(cells, from_pandas=True)
            continue
        codes, distinct = pd.factorize(cells)
        texts = [text if _NUMBER.fullmatch(text) else guarded(text) for text in distinct]
        needs_quotes |= any(mark in text for text in texts for mark in f'"\r\n{separator}')
        columns[name] = pc.take(pa.array([text or None for text in texts], pa.string()), codes)

    header = io.StringIO()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerow(map(guarded, headings))
    options = pyarrow.csv.WriteOptions(
        include_header=False,
        delimiter=separator,
        quoting_style="needed" if needs_quotes else "none",
    )
    with path.open("wb") as file:
        file.write(header.getvalue().encode())
        pyarrow.csv.write_csv(pa.table(columns), file, options)
        file.flush()
        os.fsync(file.fileno())
