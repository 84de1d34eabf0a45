"""What to predict on: media as clips, with the boxes and poses that the user chose."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tdattn_jax.core.errors import UserError
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.given import given_rows, no_rows
from tdattn_jax.media.frames import media_in, probe
from tdattn_jax.media.live import Live, is_live

AUTO, NONE = "auto", "none"


def media_clips(media: str | Path, text: str, fps: float, projection: str) -> list[Clip]:
    """One clip; or one for each file of a folder that is not a video's frames."""
    path = Path(media).expanduser()
    if is_live(str(media)) and not path.exists():
        live = Live(str(media))
        return [Clip(live.name, Path(live.name), text, projection=projection, live=live)]
    return [
        Clip(item.resolve().name if item.is_dir() else item.stem, item, text, fps, projection)
        for item in media_in(path)
    ]


def with_sources(clips: Sequence[Clip], **sources: str | Path | None) -> list[Clip]:
    """Each source, by its table's name, is a file, `auto`, `none`, or None for the clip's own rows.

    What a clip has no table for is estimated.
    """
    bare = clips
    if sources.get("boxes") is not None:
        clips = [replace(clip, candidates=None) for clip in clips]
    for name, source in sources.items():
        if source == AUTO:
            clips = [
                replace(c, tables={n: t for n, t in c.tables.items() if n != name}) for c in clips
            ]
        elif source is not None:
            if source != NONE and any(clip.live for clip in clips):
                raise UserError(f"A live source has no frame numbers. Use --{name} auto or none.")
            rows = {}
            if source != NONE:
                bare = [_probed(clip) for clip in bare]
                rows = given_rows(bare, name, Path(source))
                clips = [replace(c, info=b.info) for c, b in zip(clips, bare, strict=True)]
            empty = no_rows(name)
            clips = [replace(c, tables={**c.tables, name: rows.get(c.name, empty)}) for c in clips]
    return list(clips)


def with_candidates(clips: Sequence[Clip], source: str | None) -> list[Clip]:
    """For an evaluation, which keeps the clips' labels and chooses among other boxes."""
    if source is None:
        return list(clips)
    others = with_sources(clips, boxes=source)
    return [replace(clip, candidates=other) for clip, other in zip(clips, others, strict=True)]


def _probed(clip: Clip) -> Clip:
    return clip if clip.info.frames else replace(clip, info=probe(clip.media, clip.fps))
