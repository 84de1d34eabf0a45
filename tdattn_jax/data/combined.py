"""Several data folders as one, to train one model on them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tdattn_jax.data.clip import SPLITS, Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.splits import assign_splits, related
from tdattn_jax.media.copies import content_keys
from tdattn_jax.system.errors import Faults

FOLDER_COLUMN = "data folder"
"""The group by which an evaluation tells the folders apart."""


@dataclass(frozen=True)
class CombinedFolder(DataFolder):
    """Its clips are named `<folder>/<clip>`, and its `root` is that of the first folder."""

    parts: Mapping[str, DataFolder] = field(default_factory=dict)
    """Each folder as it is alone, by the name that its clips begin with."""
    left_out: tuple[Clip, ...] = ()
    """The clips whose media another folder holds out."""
    divided: bool = False
    """Its splits are those of a fold, and no longer its folders' own."""

    @classmethod
    def of(
        cls, parts: Mapping[str, DataFolder], earlier: Mapping[str, str] | None = None
    ) -> "CombinedFolder":
        """Stated splits are kept. The others follow them, and first of all the `earlier` ones."""
        columns = dict.fromkeys((name for p in parts.values() for name in p.clips[0].groups), "")
        clips: list[Clip] = []
        for name in sorted(parts, key=lambda name: (not parts[name].stated_splits, name)):
            groups = columns | {FOLDER_COLUMN: name}
            own = [
                replace(c, name=f"{name}/{c.name}", groups={**groups, **c.groups})
                for c in parts[name].clips
            ]
            if not parts[name].stated_splits:
                known = _sides_beside(own, clips) | dict(earlier or {})
                # Under their own names, so that they are divided as the folder is alone.
                pairs = list(zip(parts[name].clips, own, strict=True))
                kept_sides = {c.name: known[each.name] for c, each in pairs if each.name in known}
                splits = assign_splits(parts[name].clips, kept_sides)
                own = [replace(each, split=splits[c.name]) for c, each in pairs]
            clips += own

        clips.sort(key=lambda clip: clip.name)
        leaking = _leaking(clips)
        kept, left_out = (tuple(c for c in clips if (c in leaking) == x) for x in (False, True))
        return cls(next(iter(parts.values())).root, kept, parts=parts, left_out=left_out)

    @property
    def synthetic(self) -> bool:
        return all(part.synthetic for part in self.parts.values())

    @property
    def place(self) -> str:
        return " + ".join(part.place for part in self.parts.values())

    def with_splits(self, splits: Mapping[str, str]) -> "CombinedFolder":
        clips = sorted((*self.clips, *self.left_out), key=lambda clip: clip.name)
        named = tuple(replace(c, split=splits[c.name]) for c in clips if c.name in splits)
        return replace(self, clips=named, left_out=(), divided=True)

    def preserve_splits(self, earlier: Mapping[str, str]) -> "CombinedFolder":
        return self if self.divided else self.of(self.parts, earlier)

    def renamed(self, names: Mapping[str, str]) -> "CombinedFolder":
        """With other names for its folders, in the order of `names`."""
        parts = {new: self.parts[old] for old, new in names.items()}
        return self if self.divided else self.of(parts)


def open_folders(roots: Sequence[Path]) -> DataFolder:
    """One folder is opened just as it is. A folder that is named twice is taken once."""
    distinct = list({root.resolve(): root for root in roots}.values())
    if len(distinct) == 1:
        return DataFolder.open(distinct[0])
    parts, faults = dict[str, DataFolder](), Faults()
    for root in distinct:
        name, number = root.resolve().name, 1
        while name in parts:
            name = f"{root.resolve().name}-{(number := number + 1)}"
        with faults.collect():
            parts[name] = DataFolder.open(root)
    faults.raise_any()
    return CombinedFolder.of(parts)


def _sides_beside(clips: Sequence[Clip], placed: Sequence[Clip]) -> dict[str, str]:
    """For the clips that share a subject or media with `placed` ones, the most held-out side."""
    splits, sides = {clip.name: clip.split for clip in placed}, dict[str, str]()
    for names in related([*clips, *placed]) if placed else ():
        if known := [splits[name] for name in names if name in splits]:
            sides |= dict.fromkeys(names, max(known, key=SPLITS.index))
    return sides


def _leaking(clips: Sequence[Clip]) -> set[Clip]:
    """Those whose media are on a more held-out side in another folder, whose scores must hold."""
    keys = content_keys(clip.media for clip in clips)
    uses: dict[str, set[tuple[str, int]]] = {}
    for clip in clips:
        uses.setdefault(keys[clip.media], set()).add(_use(clip))
    return {
        clip
        for clip in clips
        for folder, side in uses[keys[clip.media]]
        if folder != _use(clip)[0] and side > _use(clip)[1]
    }


def _use(clip: Clip) -> tuple[str, int]:
    return clip.name.partition("/")[0], SPLITS.index(clip.split)
