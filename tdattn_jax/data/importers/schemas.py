"""Checking a source's content against its published layout, before an importer relies on it."""

import functools
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from tdattn_jax.system.errors import UserError

T = TypeVar("T")
_adapter = functools.cache(TypeAdapter)


def checked(content: Any, layout: type[T], where: Path | str) -> T:
    """`content` as `layout`, with numbers that are written as text converted."""
    try:
        return _adapter(layout).validate_python(content)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        raise UserError(
            f"{', '.join(map(str, [where, *fault['loc']]))}: {fault['msg']}. It is not laid out as "
            "this format is published. Check the format's name, and that the download is whole."
        ) from None
