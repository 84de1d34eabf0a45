"""Knowing a piece of media by what is in it, wherever it lies and whatever it is called."""

import hashlib
import uuid
from pathlib import Path

from tdattn_jax.media import pictures
from tdattn_jax.system.errors import UserError

_BLOCK_BYTES, _MOST_BLOCKS = 2**20, 64
"""A larger file is known by its size and by this many blocks, spread over all of it."""


def content_key(path: Path) -> str:
    """Of a file or a folder of frames. A pipe never gives the same key twice."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Correct the path.")
    if not path.is_file() and not path.is_dir():
        return uuid.uuid4().hex
    digest = hashlib.sha256()
    try:
        for file in pictures.in_folder(path) if path.is_dir() else [path]:
            size = file.stat().st_size
            digest.update(f"{size}:".encode())
            with file.open("rb") as content:
                for start in range(0, size, max(_BLOCK_BYTES, size // _MOST_BLOCKS)):
                    content.seek(start)
                    digest.update(content.read(_BLOCK_BYTES))
    except OSError as error:
        raise UserError(f"{error.filename} cannot be read ({error.strerror}).") from None
    return digest.hexdigest()
