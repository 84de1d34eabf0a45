"""What to predict on: media files as clips, with the boxes and poses that the user chose."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.given import with_table
from tdattn_jax.media.frames import probe


def media_clip(media: Path, text: str, fps: float) -> Clip:
    name = media.resolve().name if media.is_dir() else media.stem
    return Clip(name, media, text, fps)


def with_sources(clips: Sequence[Clip], **sources: str | Path | None) -> list[Clip]:
    """Each source, by its table's name, is a file, "none", or None to keep the clip's own rows."""
    for name, source in sources.items():
        if source == "none":
            clips = [
                replace(c, tables={n: t for n, t in c.tables.items() if n != name}) for c in clips
            ]
        elif source is not None:
            clips = [c if c.info.frames else replace(c, info=probe(c.media, c.fps)) for c in clips]
            clips = with_table(clips, name, Path(source))
    return list(clips)
