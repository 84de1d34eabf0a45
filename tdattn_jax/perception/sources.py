"""Whether each kind of input is given, estimated or absent. Every path to a scene asks here."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from tdattn_jax.data.by_frame import ByFrame, candidates_in, people_in, poses_in
from tdattn_jax.data.clip import AUTO, NONE, Clip, Source
from tdattn_jax.data.embeddings import read_embeddings
from tdattn_jax.data.labels import Labels
from tdattn_jax.data.word_table import words_in
from tdattn_jax.geometry import skeleton
from tdattn_jax.media.frame_times import held_frames
from tdattn_jax.scene.candidates import Candidates
from tdattn_jax.scene.people import Person, Pose
from tdattn_jax.scene.words import Words

_LABEL_COLUMNS = ["attended", "person"]
"""Of `boxes.csv`: what is attended, and by whom."""


@dataclass(frozen=True)
class Given:
    """What is known about one frame. What is None is estimated."""

    candidates: Candidates | None = None
    poses: dict[str, Pose] | None = None
    people: tuple[Person, ...] | None = None
    words: Words | None = None

    def emptied(self) -> "Given":
        """For a frame about which the same source says nothing."""
        return Given(
            candidates=None if self.candidates is None else (),
            poses=None if self.poses is None else {},
            people=None if self.people is None else (),
            words=None if self.words is None else (),
        )


class Sources:
    """A clip's inputs, without its labels.

    Each comes from the user's choice, else from the clip's own table, else from estimation.
    """

    def __init__(self, clip: Clip) -> None:
        boxes, origin = _candidates_of(clip)
        drafted = clip.embeddings if origin == "annotated" else None
        self._embeddings = read_embeddings(drafted) if drafted else {}
        poses, people = (clip.sources.get(n, clip.tables.get(n, AUTO)) for n in ("poses", "people"))
        if isinstance(boxes, pd.DataFrame):
            boxes = boxes.drop(columns=_LABEL_COLUMNS)
        self._boxes, self._poses, self._people = map(_by_frame, (boxes, poses, people))
        self._words = words_in(clip.tables["words"]) if "words" in clip.tables else None
        self._ranking = _by_prominence(self._poses) if self._poses else []
        self.preferred_frames = _preferred_frames(clip, (self._people, self._boxes, self._poses))

    def at(self, frame: int) -> Given:
        poses = None
        if self._poses is not None:
            found = poses_in(self._poses[frame])
            names = [name for name in self._ranking if name in found] or self._ranking[:1]
            poses = {name: found.get(name, skeleton.no_pose()) for name in names}
        return Given(
            candidates=None
            if self._boxes is None
            else candidates_in(self._boxes[frame], self._embeddings),
            poses=poses,
            people=None if self._people is None else people_in(self._people[frame]),
            words=self._words,
        )


@functools.lru_cache(64)
def candidates_origin(clip: Clip) -> str:
    """`annotated`, `given` or `detected`."""
    return _candidates_of(clip)[1]


def _candidates_of(clip: Clip) -> tuple[Source, str]:
    if "boxes" in clip.sources:
        chosen = clip.sources["boxes"]
        return chosen, "detected" if isinstance(chosen, str) and chosen == AUTO else "given"
    if clip.candidates:
        return clip.candidates.tables["boxes"], "given"
    if (rows := clip.tables.get("boxes")) is None:
        return AUTO, "detected"
    labelled = rows["frame"].isin(rows["frame"][rows["attended"].notna()])
    if labelled.any() and (rows["attended"][labelled] == 1).all():
        return AUTO, "detected"  # These boxes are the answers themselves.
    return rows, "annotated"


def _by_frame(source: Source) -> ByFrame | None:
    if isinstance(source, pd.DataFrame):
        return ByFrame(source)
    return ByFrame(None) if source == NONE else None


def _by_prominence(poses: ByFrame) -> list[str]:
    presence: dict[str, float] = {}
    for frame in poses.frames:
        for person, pose in poses_in(poses[frame]).items():
            presence[person] = presence.get(person, 0) + skeleton.extent(pose)
    return sorted(presence, key=lambda person: -presence[person])


def _preferred_frames(clip: Clip, given: Iterable[ByFrame | None]) -> set[int]:
    """Where a model sees fewer frames than there are, it sees those that tables speak of."""
    if "maps" in clip.tables:
        return set(clip.tables["maps"]["frame"])
    watched = "fixations" in clip.tables and not clip.is_picture
    if watched and (held := held_frames(clip.media, clip.fps, clip.info.duration_s)):
        return set(held)
    if labelled := Labels(clip).frames:
        return labelled
    return next((set(table.frames) for table in given if table and table.frames), set())
