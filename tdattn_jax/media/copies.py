"""Finding the copies among many media, without reading any of them twice."""

import functools
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tdattn_jax.media import pictures
from tdattn_jax.media.content import content_key

_HEX_DIGITS = 20
"""Enough to tell a billion media apart."""


def content_id(media: Path) -> str:
    """A short `content_key`. Runs store it, so its definition must not change."""
    stats = map(Path.stat, _files(media))
    return _cached_id(media.resolve(), hash(tuple((s.st_size, s.st_ctime_ns) for s in stats)))


def content_keys(media: Iterable[Path]) -> dict[Path, str]:
    """Keys that are equal for copies among `media`. Only those that share a size are read."""
    sizes = {path: sum(file.stat().st_size for file in _files(path)) for path in set(media)}
    counts = Counter(sizes.values())
    return {
        path: content_id(path) if counts[size] > 1 else f"{size} bytes"
        for path, size in sizes.items()
    }


def _files(media: Path) -> list[Path]:
    return pictures.in_folder(media) if media.is_dir() else [media]


@functools.lru_cache(2**16)
def _cached_id(media: Path, _version: int) -> str:
    return content_key(media)[:_HEX_DIGITS]
