"""Folders of results. A command may write its own again, and harms nobody else's."""

import hashlib
import itertools
import json
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import readable_name, require_vacant, temporary_folder, write_text
from tdattn_jax.system.text_files import read_checked, read_json

_MANIFEST = ".tdattn.json"
_SESSION = "live session"
_TELLTALES = {"attention.csv": "predict", "analysis.json": "analyze", "table.md": "ablate"}
"""The file by which a command's results are known. Those with none are `check`'s pictures."""


@dataclass(frozen=True)
class Source:
    """What results are made from."""

    key: str = ""
    """The same for the same source. Empty where the folder's place says it, or nothing does."""
    name: str = ""
    """For messages."""

    @classmethod
    def of_data(cls, data: Path, out: Path) -> "Source":
        """A data folder is known by its place, since its tables are there to be corrected."""
        place = readable_name(str(data.resolve()))
        return cls("" if out.resolve().is_relative_to(data.resolve()) else place, place)


class _Results(BaseModel):
    source: Source = Source()
    files: dict[str, str] = {}
    """The digest of each, by its path in the folder."""


class _Manifest(BaseModel):
    commands: dict[str, _Results] = {}


def holds_results(folder: Path) -> bool:
    return (folder / _MANIFEST).is_file()


@contextmanager
def output_folder(out: Path) -> Iterator[None]:
    """Marks `out` as a folder of our results, unless it holds someone's other files.

    If nothing is written, nothing is left behind.
    """
    existed, mark = out.exists(), out / _MANIFEST
    if not holds_results(out):
        require_vacant(out, "--out")
        _write_manifest(out, _Manifest())
    try:
        yield
    finally:
        if list(out.iterdir()) == [mark]:
            mark.unlink()
            if not existed:
                out.rmdir()


@contextmanager
def results_folder(
    path: Path, command: str | None = None, source: Source | None = None, replace: bool = False
) -> Iterator[Path]:
    """A folder to fill, whose files replace this command's earlier results in `path`.

    Those of another source are replaced only with `replace`. A manifest says whose each file is:
    those of other commands, of a live session, and what the user added or edited, always stay.
    Without `command`, it is told from the files, and a refusal comes only once they are made.
    """
    source = source or Source()
    if command:
        _replaceable(path, _read_manifest(path), command, source, replace)
    with temporary_folder(path) as temporary:
        yield temporary
        files = (item for item in temporary.rglob("*") if item.is_file())
        written = {file.relative_to(temporary).as_posix(): _digest(file) for file in files}
        command = command or _command_of(written)

        manifest = _read_manifest(path)  # Again: another process may have written meanwhile.
        for name in _replaceable(path, manifest, command, source, replace, written):
            (path / name).unlink()
        for name in written:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(temporary / name, path / name)
        for other in manifest.commands.values():  # Files of theirs that the user had deleted.
            other.files = {name: d for name, d in other.files.items() if name not in written}
        manifest.commands[command] = _Results(source=source, files=written)
        _write_manifest(path, manifest)


def new_session_folder(path: Path) -> Path:
    """For what cannot be made again: `path`, or else `path-2` and so on. Nothing replaces it."""
    for number in itertools.count(1):
        folder = path.with_name(f"{path.name}-{number}") if number > 1 else path
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    _write_manifest(folder, _Manifest(commands={_SESSION: _Results()}))
    return folder


def _replaceable(
    path: Path,
    manifest: _Manifest,
    command: str,
    source: Source,
    replace: bool,
    new: Iterable[str] = (),
) -> list[str]:
    """The command's earlier files. Refuses if they, or those in the way of `new`, must stay."""
    if _SESSION in manifest.commands:
        raise UserError(f"{path} holds a live session, which is never replaced. Use a new --out.")
    earlier, inside = manifest.commands.get(command, _Results()), path.resolve()
    present = [n for n in earlier.files if (path / n).resolve().is_relative_to(inside)]
    present = [name for name in present if (path / name).is_file()]
    if present and earlier.source.key != source.key and not replace:
        whose = (
            f"another source, {earlier.source.name}"
            if earlier.source.name
            else "an unrecorded source"
        )
        raise UserError(f"{path} holds the results of {whose}. Use a new --out, or add --replace.")

    for name in sorted({*present, *new}):
        if (path / name).is_file() and _digest(path / name) != earlier.files.get(name):
            others = (c for c, r in manifest.commands.items() if name in r.files and c != command)
            whose = next((f"results of 'tdattn {other}'" for other in others), "your own work")
            raise UserError(f"{path / name} holds {whose}. Move it, or use a new --out.")
    return present


def _read_manifest(path: Path) -> _Manifest:
    if not holds_results(path):
        return _Manifest()
    content = read_json(path / _MANIFEST)
    if isinstance(content, dict) and all(isinstance(digest, str) for digest in content.values()):
        # Version 0.2 listed the files alone.
        return _Manifest(commands={_command_of(content): _Results(files=content)})
    return read_checked(path / _MANIFEST, _Manifest, "Use a new --out.")


def _write_manifest(path: Path, manifest: _Manifest) -> None:
    write_text(path / _MANIFEST, json.dumps(manifest.model_dump()))


def _command_of(files: Collection[str]) -> str:
    return next((command for file, command in _TELLTALES.items() if file in files), "check")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
