"""What to predict on: media as clips, with the boxes and poses that the user chose."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.given import given_rows, no_rows
from tdattn_jax.media.frames import media_in, probe
from tdattn_jax.media.live import Live, is_live
from tdattn_jax.system.errors import Faults, UserError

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


def with_sources(
    clips: Sequence[Clip], unreadable: Faults, **sources: str | Path | None
) -> list[Clip]:
    """Each source, by its table's name, is a file, `auto`, `none`, or None for the clip's own rows.

    What a clip has no table for is estimated. A file's rows are checked against the media, so
    then a clip whose media cannot be read is left out, and added to `unreadable`.
    """
    files = {name: Path(s) for name, s in sources.items() if s and s not in (AUTO, NONE)}
    for name in files if any(clip.live for clip in clips) else ():
        raise UserError(f"A live source has no frame numbers. Use --{name} auto or none.")
    given: dict[str, dict[str, pd.DataFrame]] = {
        name: {} for name, source in sources.items() if source == NONE
    }
    if files:
        clips = [_probed(clip, unreadable) for clip in clips]
        given |= {name: given_rows(clips, name, path) for name, path in files.items()}
        clips = [clip for clip in clips if clip.info.frames]
    if sources.get("boxes"):
        clips = [replace(clip, candidates=None) for clip in clips]
    empty = {name: no_rows(name) for name in given}

    def tables(clip: Clip) -> dict[str, pd.DataFrame]:
        kept = {name: rows for name, rows in clip.tables.items() if not sources.get(name)}
        return kept | {name: rows.get(clip.name, empty[name]) for name, rows in given.items()}

    return [replace(clip, tables=tables(clip)) for clip in clips]


def with_candidates(clips: Sequence[Clip], source: str | None) -> list[Clip]:
    """For an evaluation, which keeps the clips' labels and chooses among other boxes."""
    if source is None:
        return list(clips)
    others = with_sources(clips, Faults(), boxes=source)  # A data folder's media are readable.
    return [replace(clip, candidates=other) for clip, other in zip(clips, others, strict=True)]


def _probed(clip: Clip, unreadable: Faults) -> Clip:
    with unreadable.collect():
        return clip if clip.info.frames else replace(clip, info=probe(clip.media, clip.fps))
    return clip
