"""Checking a source's content against its published layout, before an importer relies on it."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tdattn_jax.system.errors import UserError

_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def checked(content: Any, layout: Any, where: Path | str) -> Any:
    """`content` as `layout`, with numbers that are written as text converted."""
    try:
        return _adapter(layout).validate_python(content)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        raise UserError(
            f"{', '.join(map(str, [where, *fault['loc']]))}: {fault['msg']}. It is not laid out as "
            "this format is published. Check the format's name, and that the download is whole."
        ) from None
