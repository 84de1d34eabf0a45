"""Finding and reading the files of a download."""

import json
from pathlib import Path
from typing import Any

from tdattn_jax.core.errors import UserError
from tdattn_jax.core.text_files import read_text


def only_match(source: Path, pattern: str) -> Path:
    """`source` itself if it is a file; else the one file like `pattern` in or just below it."""
    if source.is_file():
        return source
    for depth in range(3):
        if len(found := sorted(source.glob("*/" * depth + pattern))) > 1:
            raise UserError(f"{source} holds both {found[0]} and {found[1]}. Name one of them.")
        if found:
            return found[0]
    raise UserError(f"{source} holds no {pattern}. Name the folder as it was downloaded.")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UserError(
            f"{path} is not valid JSON ({error}). Download or export it again."
        ) from None
