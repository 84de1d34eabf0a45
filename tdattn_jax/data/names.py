"""Comparing a name in a table with a file's, which a Mac may spell with its accents apart."""

import unicodedata
from pathlib import Path

from tdattn_jax.system.files import find_file


def composed(name: str) -> str:
    """As tables are read: an accented letter is one character."""
    return unicodedata.normalize("NFC", name)


def folded(name: str) -> str:
    """The same for any letter case, spelling of accents and kind of slash."""
    return composed(name).casefold().replace("\\", "/")


def located(root: Path, written: str) -> Path:
    """A path as a table gives it: absolute or relative, with either kind of slash."""
    return find_file(root / written.replace("\\", "/"))
