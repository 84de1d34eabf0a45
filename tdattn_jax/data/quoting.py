"""Telling a quotation mark that encloses a cell from one that is part of its text."""

import re


def with_stray_quotes_escaped(text: str, separator: str, header: str) -> str:
    """The same table, in which a CSV reader takes no stray quote for the start of a quoted cell.

    Many programs write text as it is, so a cell may well begin with a quote. That quote encloses
    the cell only if its partner ends a cell, and the lines between them are not rows of their own.
    """
    if '"' not in text:
        return text
    mark = re.escape(separator)
    plain, cell_end = rf'(?! *")[^{mark}\r\n]*+', rf"(?![^{mark}\r\n])"
    on_one_line = rf' *"(?:[^"\r\n]++|"")*+" *+{cell_end}'
    on_any_lines = rf' *"(?:[^"]++|"")*+" *+{cell_end}'

    def record(quoted: str) -> str:
        return rf"(?:{quoted}|{plain})(?:{mark}(?:{quoted}|{plain}))*+"

    usual_lines = re.compile(rf"(?:{record(on_one_line)}(?:[\r\n]++|\Z))*+")
    long_record = re.compile(rf"{record(on_any_lines)}(?![^\r\n])")
    stray_cell = re.compile(rf'(?<![^{mark}])(?:{on_one_line}| *+(?P<stray>"[^{mark}]*+))')

    parts, start = [], 0
    while (unusual := _end(usual_lines, text, start)) < len(text):
        parts.append(text[start:unusual])
        spanning = long_record.match(text, unusual)
        if spanning and not _are_rows(spanning[0], separator, header):
            start = spanning.end()
            parts.append(spanning[0])
        else:
            start = _end(_LINE, text, unusual)
            parts.append(stray_cell.sub(_quoted, text[unusual:start]))
    return "".join([*parts, text[start:]])


_LINE = re.compile(r"[^\r\n]*")


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _quoted(cell: re.Match[str]) -> str:
    return '"{}"'.format(cell["stray"].replace('"', '""')) if cell["stray"] else cell[0]


def _are_rows(record: str, separator: str, header: str) -> bool:
    """Whether its first and its last line each have as many cells as the header."""
    # A comma with a space after it belongs to a sentence, unless the header is typed so too.
    in_prose = f"{separator} "
    can_tell = separator != "\t" and in_prose not in header
    lines = record.splitlines()
    return all(
        line.count(separator) - can_tell * line.count(in_prose)
        >= header.rstrip(f"{separator} ").count(separator)
        for line in (lines[0], lines[-1])
    )
