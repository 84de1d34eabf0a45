"""Dividing clips into train, val and test where the user has not."""

import hashlib
from collections.abc import Mapping, Sequence

from tdattn_jax.data.clip import SPLITS, Clip
from tdattn_jax.media.copies import content_keys
from tdattn_jax.system.errors import UserError

_HELD_OUT = 0.15
_FEWEST_TO_SPARE = 4
"""Of fewer related sets, each is too large a part of what there is to learn."""


def related(clips: Sequence[Clip], by_content: bool = True) -> list[list[str]]:
    """The names of clips, in sets that share no subject and no media with each other.

    Without `by_content`, as in runs of format 1, a copy of a file counts as other media.
    """
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and predictions need none.

    paths = [clip.media for clip in clips]
    media = content_keys(paths) if by_content else {path: str(path.resolve()) for path in paths}
    sets = DisjointSet(clip.name for clip in clips)
    first_with: dict[tuple[str, str], str] = {}
    for clip in clips:
        for kind, value in (("media", media[clip.media]), ("subject", clip.subject.casefold())):
            if value:
                sets.merge(clip.name, first_with.setdefault((kind, value), clip.name))
    return [sorted(names) for names in sets.subsets()]


def assign_splits(clips: Sequence[Clip], earlier: Mapping[str, str]) -> dict[str, str]:
    """About 70, 15 and 15% of the related sets, shuffled by a hash of their names.

    A set with a clip in `earlier` stays on that side, so that a run is never tested on clips that
    it was trained on, however the folder has changed since. Copies that `earlier` has on two sides
    stay apart, or its run could not resume; an evaluation leaves them out. Drafts that nobody has
    labelled yet take no share from the labelled clips.
    """
    kept: dict[str, str] = {}
    for names in related(clips, by_content=False) if earlier else ():
        if side := _most_seen(names, earlier):
            kept |= dict.fromkeys(names, side)

    sets, drafts = _shuffled(related(clips)), {clip.name for clip in clips if _is_draft(clip)}
    sets.sort(key=drafts.issuperset)
    divided = sum(not drafts.issuperset(names) for names in sets) or len(sets)
    held_out = max(1, round(_HELD_OUT * divided))
    spare = (["test"] * held_out + ["val"] * held_out)[: divided - 1]
    sides = spare + ["train"] * (len(sets) - len(spare))
    splits: dict[str, str] = {}
    for names, side in zip(sets, sides, strict=True):
        splits |= dict.fromkeys(names, _most_seen(names, kept) or side)
    return splits | kept


def fold_splits(clips: Sequence[Clip], count: int, by_content: bool = True) -> list[dict[str, str]]:
    """For each fold, its test clips; a few of the others validate."""
    sets = _shuffled(related(clips, by_content))
    if count > len(sets):
        raise UserError(
            f"--folds {count} is more than the {len(sets)} sets of clips that share no subject "
            "and no media. Ask for fewer."
        )
    folds = []
    for fold in range(count):
        rest = [names for n, names in enumerate(sets) if n % count != fold]
        rest = rest[fold:] + rest[:fold]
        validating = max(1, round(_HELD_OUT * len(rest))) * (len(rest) > 1)
        sides = {"test": sets[fold::count], "val": rest[:validating], "train": rest[validating:]}
        folds.append({name: side for side, s in sides.items() for names in s for name in names})
    return folds


def spare_for_validation(clips: Sequence[Clip]) -> set[str]:
    """The names of a few of these training clips, if there are enough."""
    sets = _shuffled(related(clips))
    count = max(1, round(_HELD_OUT * len(sets))) * (len(sets) >= _FEWEST_TO_SPARE)
    return {name for names in sets[:count] for name in names}


def _is_draft(clip: Clip) -> bool:
    if "boxes" not in clip.tables or clip.tables.keys() & {"looks", "fixations", "maps"}:
        return False
    return bool(clip.tables["boxes"]["attended"].isna().all())


def _most_seen(names: Sequence[str], splits: Mapping[str, str]) -> str | None:
    sides = {splits.get(name) for name in names}
    return next((side for side in SPLITS if side in sides), None)


def _shuffled(sets: list[list[str]]) -> list[list[str]]:
    return sorted(sets, key=lambda names: hashlib.sha256(names[0].encode()).digest())
