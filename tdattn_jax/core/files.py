"""Writing files so that nothing is left half-written and nothing of the user's is lost."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from tdattn_jax.core.errors import UserError

MANIFEST = ".tdattn.json"
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def is_vacant(folder: Path) -> bool:
    """Whether `folder` is missing or empty."""
    if not folder.exists():
        return True
    return folder.is_dir() and all(item.name in _DESKTOP_LITTER for item in folder.iterdir())


def safe_name(text: str) -> str:
    """One path component for any text. Different texts get different names."""
    name = "".join(quote(c, safe="") if c in '/\\:*?"<>|%' or c < " " else c for c in text)
    name = "%2E" + name[1:] if name.startswith(".") else name
    if len(name.encode()) > 200:
        return f"{name[:40]}-{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    return name


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A free path beside `path`, cleared afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield draft
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block succeeds."""
    with staged(path) as draft:
        yield draft
        draft.replace(path)


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as draft:
        draft.write_text(text, encoding="utf-8")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `path` only if the block succeeds."""
    if not is_vacant(path):
        raise UserError(f"{path} already holds files. Name a new or empty folder.")
    with staged(path.resolve()) as draft:
        draft.mkdir()
        yield draft
        if path.exists():  # It may be a mount point or a shell's working folder, so it stays.
            for item in draft.iterdir():
                shutil.move(item, path / item.name)
        else:
            draft.rename(path)


def refuse_to_overwrite(path: Path) -> None:
    if path.exists():
        raise UserError(f"{path} already exists. Move it, or give another name.")


@contextmanager
def output_folder(out: Path) -> Iterator[None]:
    """Marks `out` as a folder of our results, unless it holds someone's other files.

    If nothing is written, nothing is left behind.
    """
    existed, mark = out.exists(), out / MANIFEST
    if not mark.is_file():
        if not is_vacant(out):
            raise UserError(f"{out} holds other files. Give --out a new or empty folder.")
        write_text(mark, "{}")
    try:
        yield
    finally:
        if list(out.iterdir()) == [mark]:
            mark.unlink()
            if not existed:
                out.rmdir()


@contextmanager
def results_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, whose files replace our earlier results in `path`.

    A manifest tells ours from the user's: what they added stays, and what they edited is never
    replaced.
    """
    manifest = path / MANIFEST
    earlier: dict[str, str] = json.loads(manifest.read_text()) if manifest.is_file() else {}
    present = _digests(path)

    def refuse_to_replace(names: set[str]) -> None:
        for name in sorted(names & present.keys()):
            if present[name] != earlier.get(name):
                raise UserError(f"{path / name} holds your own work. Move it, or use a new --out.")

    refuse_to_replace(set(earlier))
    with staged(path.resolve()) as draft:
        draft.mkdir()
        yield draft
        written = _digests(draft)
        refuse_to_replace(set(written))
        for name in earlier.keys() & present.keys():
            (path / name).unlink()
        for name in written:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(draft / name, path / name)
        write_text(manifest, json.dumps(written))


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digests(folder: Path) -> dict[str, str]:
    files = (item for item in folder.rglob("*") if item.is_file() and item.name != MANIFEST)
    return {item.relative_to(folder).as_posix(): digest(item) for item in files}
