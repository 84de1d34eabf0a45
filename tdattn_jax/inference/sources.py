"""What to predict on: media as clips, with the boxes, poses and people that the user chose."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tdattn_jax.data.clip import AUTO, NONE, Clip, Source
from tdattn_jax.data.given import given_rows
from tdattn_jax.media.frames import media_in, probe
from tdattn_jax.media.live import Live, is_live
from tdattn_jax.system.errors import Faults, UserError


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


def with_sources(
    clips: Sequence[Clip], unreadable: Faults, **sources: str | Path | None
) -> list[Clip]:
    """Each source, by its table's name, is a file, `auto`, `none`, or None for the clip's own rows.

    A file's rows are checked against the media, so then a clip whose media cannot be read is left
    out, and added to `unreadable`.
    """
    words = {name: str(source) for name, source in sources.items() if source in (AUTO, NONE)}
    files = {name: Path(source) for name, source in sources.items() if source and name not in words}
    for name in files if any(clip.live for clip in clips) else ():
        raise UserError(f"A live source has no frame numbers, so it can take no file as --{name}.")

    given: dict[str, dict[str, pd.DataFrame]] = {}
    if files:
        clips = [_probed(clip, unreadable) for clip in clips]
        given = {name: given_rows(clips, name, path) for name, path in files.items()}
        clips = [clip for clip in clips if clip.info.frames]

    def chosen(clip: Clip) -> dict[str, Source]:
        return {name: rows.get(clip.name, NONE) for name, rows in given.items()} | words

    return [replace(clip, sources=chosen(clip)) for clip in clips]


def _probed(clip: Clip, unreadable: Faults) -> Clip:
    with unreadable.collect():
        return clip if clip.info.frames else replace(clip, info=probe(clip.media, clip.fps))
    return clip
