"""Writing files so that nothing is left half-written and nothing of the user's is lost."""

import hashlib
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from tdattn_jax.core.errors import UserError

DRAFT = ".draft-"
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def is_vacant(folder: Path) -> bool:
    """Whether `folder` is missing or empty."""
    if not folder.exists():
        return True
    return folder.is_dir() and all(
        item.name in _DESKTOP_LITTER or item.name.startswith(DRAFT) for item in folder.iterdir()
    )


def require_vacant(folder: Path, option: str) -> None:
    if not is_vacant(folder):
        raise UserError(f"{folder} holds other files. Give {option} a new or empty folder.")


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
    draft = path.with_name(f"{DRAFT}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield draft
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


@contextmanager
def draft_folder(path: Path) -> Iterator[Path]:
    """An empty one, cleared afterwards. In `path` if that exists: its parent may be read-only."""
    with staged(path.resolve() / "draft" if path.is_dir() else path.resolve()) as draft:
        draft.mkdir()
        yield draft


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
    with draft_folder(path) as draft:
        yield draft
        if path.exists():  # It may be a mount point or a shell's working folder, so it stays.
            for item in draft.iterdir():
                shutil.move(item, path / item.name)
        else:
            draft.rename(path)


def refuse_to_overwrite(path: Path) -> None:
    if path.exists():
        raise UserError(f"{path} already exists. Move it, or give another name.")
