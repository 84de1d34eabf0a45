"""The media that a run, or any run that it started from, has trained or validated on."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.media.copies import content_id
from tdattn_jax.runs.run import Run
from tdattn_jax.system.errors import UserError

Seen = Mapping[str, str]
"""`train` or `val`, by the media's `content_id`."""
_SPOILT_BY = {"train": (), "val": ("train",), "test": ("train", "val")}


def with_clips(seen: Seen, clips: Iterable[Clip]) -> dict[str, str]:
    """After a training on these clips as well. Having trained outranks having validated."""
    result = dict(seen)
    for clip in clips:
        if clip.split != "test" and result.get(content := content_id(clip.media)) != "train":
            result[content] = clip.split
    return result


def seen_by(run: Run, folder: DataFolder) -> Seen:
    """A run that recorded only its clips' names is looked up in its folder, if that is found."""
    if run.card.seen is not None:
        return run.card.seen
    splits = run.card.data.splits_in(folder)
    if not splits and run.card.data.path:
        with suppress(UserError):
            folder, splits = DataFolder.open(Path(run.card.data.path)), run.card.data.splits
    return with_clips({}, folder.with_splits(splits).clips)


def sides(seen: Seen, clips: Sequence[Clip]) -> dict[str, str]:
    """The split in which each clip's media was seen, by the clip's name."""
    found = {clip.name: seen.get(content_id(clip.media)) for clip in clips} if seen else {}
    return {name: side for name, side in found.items() if side}


def held_out(seen: Seen, clips: Sequence[Clip]) -> list[Clip]:
    """Those that may be scored in their split."""
    before = sides(seen, clips)
    return [clip for clip in clips if before.get(clip.name) not in _SPOILT_BY[clip.split]]
