"""Which files of a source hold gaze, and whose it is where their rows do not say."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tdattn_jax.data.importers.account import Account
from tdattn_jax.data.importers.mapping import Layouts
from tdattn_jax.data.importers.trackers.eyelink_asc import read_asc
from tdattn_jax.data.importers.trackers.sheets import NotGaze, read_sheets
from tdattn_jax.data.importers.trackers.smi_text import is_smi_text, read_smi
from tdattn_jax.data.importers.trackers.table import TrackerTable
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.text_files import read_text

_SUFFIXES = {".asc", ".csv", ".tsv", ".txt", ".xls", ".xlsx"}
_BINARY = {".edf": "edf2asc", ".idf": "the IDF Converter", ".pldata": "Pupil Player"}
_NAMED_FILES = 8
_HEAD_BYTES = 2**16


def read_tables(
    source: Path, layouts: Layouts, answers: Path | None, account: Account
) -> list[TrackerTable]:
    if source.is_file():
        if tool := _BINARY.get(source.suffix.lower()):
            raise UserError(f"{source} is the tracker's own binary file. Export it with {tool}.")
        return _read(source, layouts, account)

    tables, refusals, skipped = list[TrackerTable](), list[NotGaze](), list[str]()
    for alternatives in _alternatives(source, layouts.mappings[0].file_kinds, answers):
        read = list[TrackerTable]()
        for file in alternatives:
            try:
                if not read:
                    tables += (read := _read(file, layouts, account))
                    continue
            except NotGaze as refusal:
                refusals.append(refusal)
            skipped.append(file.relative_to(source).as_posix())
    if not tables:
        raise next(
            iter(refusals), UserError(f"{source} holds no table. Name the tracker's export.")
        )
    if skipped:
        more = f" and {len(skipped) - _NAMED_FILES} more" * (len(skipped) > _NAMED_FILES)
        names = ", ".join(skipped[:_NAMED_FILES]) + more
        account.note(f"Not read, as they hold no gaze or repeat a file that was read: {names}.")
    return tables


def plain_name(file: Path, kinds: Sequence[str]) -> str:
    """Its stem, without the words that only say what kind of file it is."""
    for kind in sorted(kinds, key=len, reverse=True):
        name, found = re.subn(rf"(?i)(^|[ _-]){re.escape(kind)}($|[ _-])", " ", file.stem, count=1)
        if found:
            return name.strip()
    return file.stem


def owners(tables: Sequence[TrackerTable], source: Path, named_stimuli: bool) -> list[str]:
    """A participant for each table: its name, its folder or its path, whichever tells all apart.

    Files that are `named_stimuli`, in several folders, belong to their folder.
    """
    files = list(dict.fromkeys(table.file for table in tables))
    stems = [plain_name(file, tables[0].mapping.file_kinds) for file in files]
    homes = [_home(file.resolve()) for file in files]
    paths = [file.relative_to(source).as_posix() for file in files]
    if all(_is_player_export(file.resolve()) for file in files) or (
        named_stimuli and len(set(homes)) > 1
    ):
        apart = len({home.name for home in homes}) == len(set(homes))
        names = [h.name if apart else os.path.relpath(h, source.resolve()) for h in homes]
    else:
        options = stems, [home.name for home in homes], paths
        names = next(names for names in options if len({*names} - {""}) == len(files))

    def owner(table: TrackerTable) -> str:
        name = names[files.index(table.file)]
        if sum(other.file == table.file for other in tables) == 1 or named_stimuli:
            return name
        return table.sheet if len(files) == 1 else f"{name}/{table.sheet}"

    return list(map(owner, tables))


def _home(file: Path) -> Path:
    """Its folder; or the recording's, if Pupil Player exported it."""
    if _is_player_export(file):
        return next(folder.parent for folder in file.parents if folder.name == "exports")
    return file.parent


def _is_player_export(file: Path) -> bool:
    return bool(re.search(r"/exports/\d{3}[^/]*(/surfaces)?$", file.parent.as_posix()))


def _alternatives(source: Path, kinds: Sequence[str], answers: Path | None) -> Iterator[list[Path]]:
    """The files that hold the same recording in different forms, best first."""

    def rank(file: Path) -> int:
        matching = (n for n, kind in enumerate(kinds) if kind.lower() in file.stem.lower())
        return next(matching, len(kinds))

    groups = dict[tuple[Path, str], list[Path]]()
    for file in sorted(source.rglob("[!.~]*")):
        wanted = file.suffix.lower() in _SUFFIXES and file.is_file()
        if wanted and file.resolve() != (answers and answers.resolve()):
            name = plain_name(file, kinds) if rank(file) < len(kinds) else file.name
            groups.setdefault((file.parent, name), []).append(file)
    return (sorted(files, key=rank) for files in groups.values())


def _read(file: Path, layouts: Layouts, account: Account) -> list[TrackerTable]:
    with file.open("rb") as opened:
        head = opened.read(_HEAD_BYTES).replace(b"\0", b"").decode("latin-1")
    if file.suffix.lower() == ".asc":
        return [read_asc(file, layouts.mappings[0], account)]
    if is_smi_text(head):
        return [read_smi(file, read_text(file), layouts.mappings[0], account)]
    return read_sheets(file, layouts)
