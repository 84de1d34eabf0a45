"""A clip's labels for attended objects: who attends to what, looks where, and in which sub-task."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from tdattn_jax.data.by_frame import ByFrame, candidates_in
from tdattn_jax.data.clip import Clip
from tdattn_jax.scene.candidates import Candidates
from tdattn_jax.scene.people import FIRST_PERSON, Person


class Labels:
    def __init__(self, clip: Clip) -> None:
        self._boxes = ByFrame(clip.tables.get("boxes"))
        looks = clip.tables.get("looks")
        self._looks = ByFrame(None if looks is None else looks.dropna(subset=["x", "y"]))
        tables = [clip.tables[name] for name in ("poses", "people") if name in clip.tables]
        self.shown: set[str] = {name for rows in tables for name in rows["person"].unique()} - {""}
        """The people whom `poses.csv` or `people.csv` names."""
        steps = clip.tables.get("steps")
        self._steps = [] if steps is None else list(steps.itertuples(index=False, name=None))[::-1]

    @property
    def frames(self) -> set[int]:
        """Those that are labelled for anyone, with a box or a look point."""
        return self.box_frames | self.look_frames

    @property
    def look_frames(self) -> set[int]:
        return set(self._looks.frames)

    @property
    def box_frames(self) -> set[int]:
        rows = self._boxes.columns
        return set(rows["frame"][~np.isnan(rows["attended"])]) if rows else set()

    @property
    def attenders(self) -> list[str]:
        """The people whom `boxes.csv` or `looks.csv` names."""
        tables = (self._boxes, self._looks)
        return sorted({name for rows in tables for name in rows.columns.get("person", ())} - {""})

    def attender(self, people: Sequence[Person], name: str) -> Person:
        """The person of that name if a table shows them, or the main one."""
        matching = (each for each in people if name not in self.shown or each.name == name)
        return next(matching, Person(name or FIRST_PERSON))

    def boxes(self, frame: int) -> Candidates:
        return candidates_in(self._boxes[frame])

    def attended(self, frame: int, person: str) -> Candidates | None:
        """None where the frame is unlabelled for this person."""
        if not (rows := self._boxes[frame]):
            return None
        theirs, anyones = rows["person"] == person, rows["person"] == ""
        if not (theirs.any() or anyones.all()):
            return None
        flags = np.where(theirs | anyones, rows["attended"], np.nan)
        if np.isnan(flags).all():
            return None
        return tuple(box for box, flag in zip(self.boxes(frame), flags, strict=True) if flag == 1)

    def looks(self, frame: int, person: str) -> Float[np.ndarray, "n 2"]:
        """Each opinion of where this person looks, in pixels. None at all where it is unlabelled.

        Rows without a name count only in a frame whose rows name nobody.
        """
        if not (rows := self._looks[frame]):
            return np.zeros((0, 2))
        theirs = (rows["person"] == person) | (rows["person"] == "").all()
        return np.stack([rows["x"], rows["y"]], -1)[theirs]

    def subtask(self, frame: int) -> str:
        """Where steps overlap, the one that started last."""
        return next((text for start, end, text in self._steps if start <= frame <= end), "")
