"""Finding a table's header and cells in a file as people save it: CSV, TSV or xlsx."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tdattn_jax.data.quoting import with_stray_quotes_escaped
from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.logs import logger
from tdattn_jax.system.text_files import read_text, refuse_large

_SEPARATORS = ",;\t|"
_HEADER_WITHIN, _HEADER_CHARACTERS = 50, 100_000
"""The header is looked for in so many lines, and so much text."""
_SPARE_CELLS = 4
_TELLING_COLUMNS = 3
"""A sheet that shares fewer with the table may well be another table."""
_UNIT = r"[(\[]?(px|pixels?|ms|-)?[)\]]?"
"""A row that states any other unit is refused, since its numbers would need converting."""
_LINE_END = re.compile(r"\r\n|\r|\n")


def keyword(text: str) -> str:
    """A name as we spell it: 'Left Wrist' is `left_wrist`."""
    return re.sub(r"[\s-]+", "_", text.strip().lower())


@dataclass(frozen=True)
class Sheet:
    path: Path
    text: str
    skipped: int
    """Lines above the header."""
    separator: str
    header: list[str]
    name: str = ""
    """Within a workbook. A text file's one sheet has none."""

    @classmethod
    def open_all(cls, path: Path, required: Collection[str]) -> list["Sheet"]:
        """Every sheet that has the header, and at least one. The others are named in the log.

        The header is that which names the most of `required`, so these may include alternatives.
        A sheet that lacks just one of its columns is included, for the caller to refuse.
        """
        _refuse_long(path)
        texts = _workbook_texts(path) if zipfile.is_zipfile(path) else {"": read_text(path)}
        wanted = set(map(keyword, required))
        sheets = [cls._with_header(path, name, text, wanted) for name, text in texts.items()]
        found = [len(wanted & {*map(keyword, sheet.header)}) for sheet in sheets]
        if not max(found):
            return sheets[:1]

        enough = max(found) - (max(found) > _TELLING_COLUMNS)
        for sheet, count in zip(sheets, found, strict=True):
            if count < enough and sheet.text.strip():
                logger.info(f"{sheet.place} does not have the table's header, and is not read.")
        return [sheet for sheet, count in zip(sheets, found, strict=True) if count >= enough]

    @classmethod
    def _with_header(cls, path: Path, name: str, text: str, wanted: set[str]) -> "Sheet":
        """The header is the first line, with the separator, that names the most of `wanted`."""
        lines = _LINE_END.split(text[:_HEADER_CHARACTERS])[:_HEADER_WITHIN]
        readings = [
            (number, separator, [cell.strip() for cell in cells])
            for number, line in enumerate(lines)
            for separator in _SEPARATORS
            for cells in csv.reader([line], delimiter=separator, skipinitialspace=True)
        ]
        best = max(readings, key=lambda r: (len(wanted & {*map(keyword, r[2])}), -r[0], len(r[2])))
        return cls(path, text, *best, name)

    @property
    def place(self) -> str:
        """For messages."""
        return f"{self.path}, sheet '{self.name}'" if self.name else str(self.path)

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The trimmed cells below the header, by row and column number, with a few spare columns.

        Empty rows, repeats of the header and a row of our own units below it are left out.
        """
        width = len(self.header)
        body = _LINE_END.split(self.text, self.skipped)[-1] if self.skipped else self.text
        body = with_stray_quotes_escaped(
            body, self.separator, _LINE_END.split(body[:_HEADER_CHARACTERS])[0]
        )
        try:
            for cells in pd.read_csv(
                io.BytesIO(body.encode()),
                sep=self.separator,
                names=range(width + _SPARE_CELLS),
                dtype=str,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                chunksize=2_000_000 // (width + _SPARE_CELLS) + 1,
            ):
                cells.index += self.skipped + 1
                cells = cells.fillna("").apply(lambda column: column.str.strip())
                is_header = (cells.iloc[:, :width] == self.header).all(axis=1)
                cells = cells[(cells != "").any(axis=1) & ~is_header]
                below = self.skipped + 2
                has_units = below in cells.index and cells.loc[below].str.fullmatch(_UNIT).all()
                yield cells.drop(below) if has_units else cells
        except pd.errors.ParserError as error:
            raise UserError(
                f"{self.place} is not a table ({str(error).strip()}). "
                f"Put text that holds '{self.separator}' in quotes."
            ) from None


def _refuse_long(path: Path) -> None:
    refuse_large(path)
    with path.open("rb") as file:
        rows = sum(block.count(b"\n") for block in iter(lambda: file.read(2**24), b""))
    if rows > limits.TABLE_ROWS:
        raise UserError(f"{path} has over {limits.TABLE_ROWS:,} rows. Divide the data set.")


def _workbook_texts(path: Path) -> dict[str, str]:
    """Each sheet as CSV, by its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            refuse_large(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:
            sheets = pd.read_excel(
                file, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
            )
    except UserError:
        raise
    except Exception as error:  # The reader has no common base for its errors.
        raise UserError(f"{path} cannot be read as a workbook ({error}). Save it as CSV.") from None
    return {name: cells.to_csv(header=False, index=False) for name, cells in sheets.items()}
