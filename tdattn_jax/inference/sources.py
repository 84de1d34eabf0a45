"""What to predict on: media as clips, with the boxes, poses and people that the user chose."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tdattn_jax.data.clip import AUTO, NONE, Clip, Source
from tdattn_jax.data.given import given_rows
from tdattn_jax.media.frames import probe, tagged_projection
from tdattn_jax.media.listing import distinct_names, media_in
from tdattn_jax.media.live import Live, is_live
from tdattn_jax.system.errors import Faults, UserError


def media_clips(
    media: str | Path | Sequence[str],
    text: str,
    fps: float | None,
    projection: str | None,
    untagged_projection: str = "flat",
) -> list[Clip]:
    """A clip for each live source, and for each video or picture, in folders too.

    With `fps`, a folder of pictures is one video's frames. Without `projection`, a file's 360° tag
    decides. Files get names that differ, and one that is named twice is taken once.
    """
    found: dict[object, Live | Path] = {}
    for number, item in enumerate([media] if isinstance(media, str | Path) else media):
        path = Path(os.path.expanduser(item))  # noqa: PTH111  # Path's fails on a name like "~a".
        if is_live(str(item)) and not os.path.lexists(path):
            found[number] = Live(str(item))
        else:
            found |= {file.parent.resolve() / file.name: file for file in media_in(path, fps)}
    names = iter(distinct_names([each for each in found.values() if isinstance(each, Path)]))

    def clip(source: Live | Path) -> Clip:
        if isinstance(source, Live):
            shown_as = projection or untagged_projection
            return Clip(source.name, Path(source.name), text, projection=shown_as, live=source)
        shown_as = projection or _tag(source, fps) or untagged_projection
        return Clip(next(names), source, text, fps, shown_as)

    return [clip(source) for source in found.values()]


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


def _tag(media: Path, fps: float | None) -> str | None:
    if media.is_file() or media.is_dir():  # A pipe can be read only once.
        with suppress(UserError):  # It is reported when its turn comes.
            return tagged_projection(media, fps)
    return None


def _probed(clip: Clip, unreadable: Faults) -> Clip:
    with unreadable.collect():
        return clip if clip.info.frames else replace(clip, info=probe(clip.media, clip.fps))
    return clip
