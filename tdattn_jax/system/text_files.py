"""Reading a text file that a user saved."""

import json
from pathlib import Path
from typing import Any, TypeVar

import chardet
from pydantic import BaseModel, ValidationError

from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.logs import logger

M = TypeVar("M", bound=BaseModel)

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16")
_ENCODINGS = (*_UNICODE, "cp1252")
"""Excel's plain CSV is in the last. Among more code pages, a short table's cannot be told."""


def refuse_large(path: Path, unpacked: int = 0) -> None:
    """Also refuses a file that is missing."""
    if not path.is_file():
        raise UserError(f"{path} does not exist, or is not a file. Correct the path.")
    if max(unpacked, path.stat().st_size) > limits.FILE_BYTES:
        raise UserError(f"{path} is over {limits.FILE_BYTES / 2**30:g} GiB. Divide it into parts.")


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 with its byte-order mark, or Windows-1252, which is named in the log."""
    refuse_large(path)
    data, cure = path.read_bytes(), "save it as UTF-8 ('CSV UTF-8' in Excel)"
    found = chardet.detect(
        data, max_bytes=limits.FILE_BYTES, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    encoding = found["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text: {cure}.") from None
    if encoding.lower() not in _UNICODE:
        logger.info(f"{path} is read as {encoding}. If it is not in a Western alphabet, {cure}.")
    return text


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
