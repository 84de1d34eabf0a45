"""Writing files so that nothing is left half-written and nothing of the user's is lost."""

import hashlib
import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from tdattn_jax.system.errors import UserError

TEMPORARY_PREFIX = ".draft-"
DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def is_vacant(folder: Path) -> bool:
    """Whether `folder` is missing or empty."""
    if not folder.exists():
        return True
    return folder.is_dir() and all(
        item.name in DESKTOP_LITTER or item.name.startswith(TEMPORARY_PREFIX)
        for item in folder.iterdir()
    )


def require_vacant(folder: Path, option: str) -> None:
    if not is_vacant(folder):
        raise UserError(f"{folder} holds other files. Give {option} a new or empty folder.")


def readable_name(name: str) -> str:
    """A file's name as text for a table: accents composed, and `~E9` for a byte outside UTF-8."""
    text = re.sub("[\udc80-\udcff]", lambda byte: f"~{os.fsencode(byte[0]).hex().upper()}", name)
    return unicodedata.normalize("NFC", text)


def find_file(path: Path) -> Path:
    """`path`, or else the file whose path `readable_name` spells the same way."""
    if path.exists() or path.parent == path:
        return path
    parent, wanted = find_file(path.parent), readable_name(path.name)
    if (parent / path.name).exists() or not parent.is_dir():
        return parent / path.name
    return next(
        (i for i in parent.iterdir() if readable_name(i.name) == wanted), parent / path.name
    )


def safe_name(text: str) -> str:
    """One path component for any text. Different texts get different names."""
    name = "".join(quote(c, safe="") if c in '/\\:*?"<>|%' or c < " " else c for c in text)
    name = "%2E" + name[1:] if name.startswith(".") else name
    if len(os.fsencode(name)) > 200:
        return f"{name[:40]}-{hashlib.sha256(os.fsencode(text)).hexdigest()[:16]}"
    return name


@contextmanager
def temporary_path(path: Path) -> Iterator[Path]:
    """A free path beside `path`, cleared afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{TEMPORARY_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield temporary
    finally:
        if temporary.is_dir():
            shutil.rmtree(temporary)
        temporary.unlink(missing_ok=True)


@contextmanager
def temporary_folder(path: Path) -> Iterator[Path]:
    """An empty one, cleared afterwards. In `path` if that exists: its parent may be read-only."""
    with temporary_path(path.resolve() / "new" if path.is_dir() else path.resolve()) as temporary:
        temporary.mkdir()
        yield temporary


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block succeeds."""
    with temporary_path(path) as temporary:
        yield temporary
        temporary.replace(path)


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `path` only if the block succeeds."""
    if not is_vacant(path):
        raise UserError(f"{path} already holds files. Name a new or empty folder.")
    with temporary_folder(path) as temporary:
        yield temporary
        if path.exists():  # It may be a mount point or a shell's working folder, so it stays.
            for item in temporary.iterdir():
                shutil.move(item, path / item.name)
        else:
            temporary.rename(path)


def refuse_to_overwrite(path: Path) -> None:
    if path.exists():
        raise UserError(f"{path} already exists. Move it, or give another name.")
