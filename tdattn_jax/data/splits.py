"""Dividing clips into train, val and test where the user has not."""

import hashlib
from collections.abc import Mapping, Sequence

from tdattn_jax.data.clip import Clip
from tdattn_jax.system.errors import UserError

_HELD_OUT = 0.15


def related(clips: Sequence[Clip]) -> list[list[str]]:
    """The names of clips, in sets that share no subject and no media file with each other."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and predictions need none.

    sets = DisjointSet(clip.name for clip in clips)
    first_with: dict[object, str] = {}
    for clip in clips:
        for shared in filter(None, (clip.media.resolve(), clip.subject.casefold())):
            sets.merge(clip.name, first_with.setdefault(shared, clip.name))
    return [sorted(names) for names in sets.subsets()]


def assign_splits(clips: Sequence[Clip], earlier: Mapping[str, str]) -> dict[str, str]:
    """About 70, 15 and 15% of the related sets, shuffled by a hash of their names.

    A set with a clip in `earlier` stays on that side, so that a run is never tested on clips that
    it was trained on, however the folder has changed since.
    """
    sets = _shuffled(clips)
    held_out = max(1, round(_HELD_OUT * len(sets)))
    spare = (["test"] * held_out + ["val"] * held_out)[: len(sets) - 1]
    sides = spare + ["train"] * (len(sets) - len(spare))
    splits: dict[str, str] = {}
    for names, side in zip(sets, sides, strict=True):
        before = {earlier[name] for name in names if name in earlier}
        side = next((kept for kept in ("train", "val", "test") if kept in before), side)
        splits |= dict.fromkeys(names, side)
    return splits


def fold_splits(clips: Sequence[Clip], count: int) -> list[dict[str, str]]:
    """For each fold, its test clips; a few of the others validate."""
    sets = _shuffled(clips)
    if count > len(sets):
        raise UserError(
            f"--folds {count} is more than the {len(sets)} sets of clips that share no subject "
            "and no media file. Ask for fewer."
        )
    folds = []
    for fold in range(count):
        rest = [names for n, names in enumerate(sets) if n % count != fold]
        rest = rest[fold:] + rest[:fold]
        validating = max(1, round(_HELD_OUT * len(rest))) * (len(rest) > 1)
        sides = {"test": sets[fold::count], "val": rest[:validating], "train": rest[validating:]}
        folds.append({name: side for side, s in sides.items() for names in s for name in names})
    return folds


def _shuffled(clips: Sequence[Clip]) -> list[list[str]]:
    return sorted(related(clips), key=lambda names: hashlib.sha256(names[0].encode()).digest())
