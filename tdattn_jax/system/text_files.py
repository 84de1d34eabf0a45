"""Reading a text file that a user saved."""

import json
from pathlib import Path
from typing import Any, TypeVar

import webencodings
from pydantic import BaseModel, ValidationError

from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError

M = TypeVar("M", bound=BaseModel)


def refuse_large(path: Path, unpacked: int = 0) -> None:
    """Also refuses a file that is missing."""
    if not path.is_file():
        raise UserError(f"{path} does not exist, or is not a file. Correct the path.")
    if max(unpacked, path.stat().st_size) > limits.FILE_BYTES:
        raise UserError(f"{path} is over {limits.FILE_BYTES / 2**30:g} GiB. Divide it into parts.")


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 with its byte-order mark."""
    refuse_large(path)
    try:
        return webencodings.decode(path.read_bytes(), "utf-8", errors="strict")[0]
    except UnicodeDecodeError:
        raise UserError(
            f"{path} is neither UTF-8 nor UTF-16 text. Save it as UTF-8 ('CSV UTF-8' in Excel)."
        ) from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise UserError(
            f"{path} is not valid JSON ({error}). Download or export it again."
        ) from None


def read_checked(path: Path, schema: type[M], cure: str) -> M:
    """A JSON file that has to fit a schema."""
    try:
        return schema.model_validate(read_json(path))
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        where = ", ".join(map(str, [path, *fault["loc"]]))
        raise UserError(f"{where}: {fault['msg']}. {cure}") from None
