"""Gaze that is saved as a table: CSV, TSV, or the sheets of a workbook."""

from pathlib import Path

import pandas as pd

from tdattn_jax.data.cells import Sheet, keyword
from tdattn_jax.data.importers.mapping import (
    READY,
    Layouts,
    TrackerMapping,
    load_layouts,
    spellings,
)
from tdattn_jax.data.importers.trackers.table import (
    FLAGS,
    TEXTS,
    TrackerTable,
    find_header,
    missing_column,
)
from tdattn_jax.data.importers.trackers.units import PLACE, SCREEN
from tdattn_jax.data.tables import Column, typed_table
from tdattn_jax.system.errors import UserError

_NUMBERS = ("x", "y", "z", "other_x", "other_y", "confidence", *PLACE, *SCREEN)
_NUMBERS += ("start", "duration", "end", "time", "onset", "index", "restarts")
_NUMBERS += ("period_start", "trial_start")
_IN_PIXELS = ("{}", "{} [px]", "{} (px)", "{} px")
_LARGE_CHARACTERS = 30_000_000
_CHANGING_SHARE = 0.5


class NotGaze(UserError):
    """The file is not a table of gaze at all, as many files in an export's folder are not."""


def read_sheets(file: Path, layouts: Layouts) -> list[TrackerTable]:
    roles = (*TEXTS, *FLAGS, *_NUMBERS)
    names = {name for each in layouts.mappings for role in roles for name in spellings(each, role)}
    coordinates = {n for each in layouts.mappings for role in "xy" for n in spellings(each, role)}
    coordinates = {form.format(name) for name in coordinates for form in _IN_PIXELS}
    # Sheets are chosen by their coordinates alone, since their other columns may differ.
    sheets = Sheet.open_all(file, coordinates)
    if not any({*map(keyword, coordinates)} & {*map(keyword, s.header)} for s in sheets):
        sheets = Sheet.open_all(file, names)
    return [_read(sheet, layouts) for sheet in sheets]


def _read(sheet: Sheet, layouts: Layouts) -> TrackerTable:
    mapping = _layout(sheet, layouts)
    found = {role: find_header(mapping, role, sheet.header) for role in _NUMBERS}
    for role in _NUMBERS:
        if role in layouts.required and spellings(mapping, role) and not found[role]:
            raise missing_column(sheet.place, mapping, role, sheet.header)
    headers = {role: header for role, header in found.items() if header}
    if "duration" not in headers and "end" not in mapping.model_fields_set:
        headers |= _end_beside(headers.get("start", ""), sheet.header)

    numbers = {keyword(header) for header in headers.values()}
    columns = [Column(name, "number", blanks=True) for name in sorted(numbers)]
    if unread := _measurements(sheet, mapping):
        texts = {keyword(name): name for name in sheet.header if name and name not in unread}
        columns += [Column(name, optional=True) for name in texts if name not in numbers]
        names = {key: name for key, name in texts.items() if key not in numbers}
        cells = typed_table(sheet, columns).rows.rename(columns=names)
    else:
        cells = typed_table(sheet, columns, others=True).rows
    cells = cells.reset_index(drop=True)

    rows = pd.DataFrame({role: cells[keyword(header)] for role, header in headers.items()})
    others = cells.drop(columns=list(numbers)).astype("category")
    for role in TEXTS:  # A column can have two roles, as a trial's number can.
        if (header := find_header(mapping, role, sheet.header)) and keyword(header) in numbers:
            others[header] = cells[keyword(header)].map("{:.15g}".format)
    return TrackerTable(sheet.path, mapping, rows, others, headers, sheet.name, unread)


def _end_beside(start: str, header: list[str]) -> dict[str, str]:
    """The column that is named as `start` is, but for that word."""
    end = keyword(start).replace("start", "end")
    found = [name for name in header if keyword(name) == end != keyword(start)]
    return {"end": found[0]} if found else {}


def _measurements(sheet: Sheet, mapping: TrackerMapping) -> list[str]:
    """A large export's columns that have no role and change from sample to sample.

    They cannot describe a trial, and would take most of the memory.
    """
    if len(sheet.text) < _LARGE_CHARACTERS:
        return []
    first = next(sheet.chunks())
    changing = (first != first.shift()).mean() > _CHANGING_SHARE
    roles = {find_header(mapping, role, sheet.header) for role in (*TEXTS, *FLAGS, *_NUMBERS)}
    return [name for n, name in enumerate(sheet.header) if changing[n] and name not in roles]


def _layout(sheet: Sheet, layouts: Layouts) -> TrackerMapping:
    """The first whose coordinates the sheet has."""
    lacking = {}
    for mapping in layouts.mappings:
        lacking[mapping] = [r for r in "xy" if not find_header(mapping, r, sheet.header)]
        if not lacking[mapping]:
            return mapping

    cells = next(sheet.chunks(), pd.DataFrame())
    for number, name in enumerate(sheet.header):
        if number in cells and cells[number].str.match(r'\[\s*\{.*"x"').any():
            raise UserError(
                f"{sheet.place}: '{name}' holds samples as JSON in a cell, which are not read. "
                "Save a row for each sample, with the columns stimulus, x, y and start_ms."
            )
    mapping = min(lacking, key=lambda each: len(lacking[each]))
    error = missing_column(sheet.place, mapping, lacking[mapping][0], sheet.header)
    if len(lacking[mapping]) == 1:
        raise error
    for vendor in READY:
        for ready in load_layouts(vendor, ()).mappings:
            if all(find_header(ready, role, sheet.header) for role in "xy"):
                raise NotGaze(f"{error} Its columns fit --mapping {vendor}.")
    raise NotGaze(str(error))
