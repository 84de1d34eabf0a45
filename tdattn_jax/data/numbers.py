"""Numbers as people write them: with a decimal point or comma, and with thousands set apart."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

_MARKS = (".", ",")
_PLAIN = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_FIRST_GROUP = "[+-]?[1-9][0-9]{0,2}"
_SPACED = rf"{_FIRST_GROUP}([ '’][0-9]{{3}})+([.,][0-9]*)?"
"""Such as 1 500,5 or 1'500.5."""


@dataclass(frozen=True)
class Numbers:
    values: pd.Series
    """NaN where a cell is not a number."""
    ambiguous: pd.Series
    """Where a cell such as 1,500 may be either of two numbers."""


def read_numbers(
    columns: Mapping[str, pd.Series], counts: Collection[str], separator: str, workbook: bool
) -> dict[str, Numbers]:
    """The numeric columns of one sheet, whose other cells show what 1.500 and 1,500 mean.

    `counts` names those of whole numbers.
    """
    written = {
        name: _Written(_without_unit(name, cells), name in counts)
        for name, cells in columns.items()
    }
    in_sheet = {mark for column in written.values() for mark in column.decimal_marks}
    if workbook:  # Its true numbers arrive with a point, whatever its text cells hold.
        in_sheet.add(".")
    return {name: column.read(in_sheet, separator, workbook) for name, column in written.items()}


def _without_unit(name: str, cells: pd.Series) -> pd.Series:
    """850 ms is 850 in a column of milliseconds. Any other unit stays, and is refused."""
    unit, cells = "ms" if name.endswith("_ms") else "px", cells.astype(str)
    return cells.str.removesuffix(unit).str.rstrip() if cells.str.endswith(unit).any() else cells


class _Written:
    """A column's cells, and what they show of its decimal mark."""

    def __init__(self, cells: pd.Series, is_count: bool) -> None:
        self._is_count = is_count
        if not (ascii_only := cells.str.isascii()).all():
            unusual = cells[~ascii_only].str.normalize("NFKC").str.replace("−", "-")
            cells = cells.mask(~ascii_only, unusual)
        self._as_written = cells
        if (spaced := cells.str.fullmatch(_SPACED)).any():
            cells = cells.mask(spaced, cells.str.replace("[ '’]", "", regex=True))

        self.decimal_marks: set[str] = set()
        self._either_way: dict[str, pd.Series] = {}
        for mark, other in (_MARKS, _MARKS[::-1]):
            if not cells.str.contains(mark, regex=False).any():
                continue
            either_way = cells.str.fullmatch(rf"{_FIRST_GROUP}\{mark}[0-9]{{3}}")
            decimal = cells.str.fullmatch(rf"[+-]?[0-9]*\{mark}[0-9]+([eE][+-]?[0-9]+)?")
            grouped = cells.str.fullmatch(rf"{_FIRST_GROUP}(\{mark}[0-9]{{3}})+(\{other}[0-9]*)?")
            if (decimal & ~either_way).any():  # Such as 0.125 or 600.5.
                self.decimal_marks.add(mark)
            if (grouped & ~either_way).any():  # Such as 1.500,5 or 1.500.000.
                self.decimal_marks.add(other)
                cells = cells.mask(grouped & ~either_way, cells.str.replace(mark, ""))
            if either_way.any():
                self._either_way[mark] = either_way
        self._cells = cells

    def read(self, in_sheet: set[str], separator: str, workbook: bool) -> Numbers:
        cells, ambiguous = self._cells, pd.Series(False, self._cells.index)
        for mark, either_way in self._either_way.items():
            groups = self._sets_thousands_apart(mark, in_sheet, separator)
            if groups is None or (groups and workbook and mark == "."):
                ambiguous |= either_way
            elif groups:
                cells = cells.mask(either_way, cells.str.replace(mark, ""))
        cells = cells.str.replace(",", ".")
        return Numbers(cells.where(cells.str.fullmatch(_PLAIN)).astype(float), ambiguous)

    def _sets_thousands_apart(self, mark: str, in_sheet: set[str], separator: str) -> bool | None:
        """None where nothing shows it. The column counts first, then the sheet, then custom."""
        shown = self.decimal_marks or in_sheet
        if mark in self.decimal_marks:
            return False
        marked = self._cells[self._either_way[mark]]
        customary = mark == ("," if separator == ";" else ".")
        beside_whole_numbers = self._cells.str.fullmatch("[1-9][0-9]{0,2}").any()

        if self._is_count and beside_whole_numbers:
            return None if marked.str.endswith("000").all() else True
        if shown == {mark}:
            return False
        if shown and mark not in shown:
            # Whoever sets thousands apart does so throughout a column.
            consistent = not self._as_written.str.fullmatch("[+-]?[0-9]{4,}").any()
            likely = self.decimal_marks or beside_whole_numbers or not customary
            return True if consistent and likely else None
        if not customary or len(self._either_way) > 1:
            return None
        # A program that writes 850 without decimals would write 1.2, not 1.200.
        padded = marked.str.endswith("0").any()
        return None if padded and beside_whole_numbers and separator != "," else False
