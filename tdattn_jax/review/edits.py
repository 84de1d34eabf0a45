"""What the page can ask for, and the change that each request makes to a clip."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import (
    Field,
    NonNegativeInt,
    PrivateAttr,
)

from tdattn_jax.data.object_tables import CORNERS, MAX_ATTENDED
from tdattn_jax.geometry.boxes import Box
from tdattn_jax.media.seeking import FrameReader
from tdattn_jax.review import episodes
from tdattn_jax.review.edit import Edit, Name, Text, inside_frame
from tdattn_jax.review.episodes import Episode, Timeline
from tdattn_jax.review.folder import next_object_number
from tdattn_jax.review.row_edits import Area, Step
from tdattn_jax.review.shown_boxes import usual_step
from tdattn_jax.review.state import Change, ClipState, Timelines
from tdattn_jax.system.errors import UserError


class _ForPerson(Edit):
    person: str
    until: NonNegativeInt | None = None
    """The frame at which the person leaves. No new label reaches past it."""

    def _timeline(self, state: ClipState) -> Timeline:
        if self.person not in state.labels:
            raise UserError(f"This clip has no person '{self.person}'.")
        return state.labels[self.person]

    def _with(self, state: ClipState, timeline: Timeline) -> Timelines | None:
        return (
            None if timeline == self._timeline(state) else {**state.labels, self.person: timeline}
        )

    def _from_here(
        self, state: ClipState, frames: int, objects: list[str] | None, gone: int | None
    ) -> Timeline:
        """From the frame at which the objects are `gone` for good, there is no label."""
        timeline = self._timeline(state)
        leaves = self.until if self.until and self.frame < self.until else frames
        end = episodes.next_change(timeline, self.frame, min(leaves, frames))
        if objects is None:
            return episodes.cleared(timeline, self.frame, end)
        new, old = tuple(sorted({*objects})), episodes.episode_at(timeline, self.frame)
        if old and old.objects == new:
            return timeline
        episode = Episode(self.frame, min(end, gone or end), new)
        return episodes.with_episode(episodes.cleared(timeline, self.frame, end), episode)


class Label(_ForPerson):
    """From here until the next change: these objects, nothing (an empty list), or no label."""

    kind: Literal["label"]
    objects: Annotated[list[str], Field(max_length=MAX_ATTENDED)] | None
    gone: NonNegativeInt | None = None

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        timeline = self._from_here(state, len(reader), self.objects, self.gone)
        return Change(labels=self._with(state, timeline))


class Accept(_ForPerson):
    """The guesses up to and including this frame are right, wherever there is no label."""

    kind: Literal["accept"]

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        timeline, guesses = self._timeline(state), state.guesses.get(self.person, ())
        unscored = tuple(guess._replace(score=None) for guess in guesses)
        accepted = episodes.with_gaps_filled(timeline, unscored, self.frame + 1)
        return Change(labels=self._with(state, accepted))


class MoveEdge(_ForPerson):
    kind: Literal["edge"]
    edge: NonNegativeInt
    to: NonNegativeInt

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        moved = episodes.with_edge_moved(
            self._timeline(state), self.edge, min(self.to, len(reader))
        )
        return Change(labels=self._with(state, moved))


class Draw(_ForPerson):
    """A new object, or with `object` a known one's true place from here on."""

    kind: Literal["draw"]
    box: Box
    name: Name = "object"
    object: str | None = None
    attended: bool = False
    _found: dict[int, Box] = PrivateAttr()

    def prepare(self, reader: FrameReader) -> None:
        from tdattn_jax.review.following import follow

        super().prepare(reader)
        self._found = follow(
            reader, self.frame, inside_frame(self.box, reader), self.object is None
        )

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        name, label = str(next_object_number(state.boxes)), self.name
        earlier = state.boxes.iloc[:0]
        if self.object is not None:
            earlier = _rows_of(state, name := self.object)
            label = earlier["label"].iloc[-1]

        # Where only some frames have boxes, the others would offer this object alone.
        frames = np.unique(state.boxes["frame"])
        wanted = {self.frame, *frames.tolist()} if usual_step(frames) > 1 else self._found.keys()
        found = {n: box for n, box in self._found.items() if n in wanted}
        drawn = pd.DataFrame.from_dict(found, "index", columns=CORNERS)
        moved = earlier.copy()
        redrawn = moved["frame"].isin(drawn.index).to_numpy()
        moved.loc[redrawn, CORNERS] = drawn.loc[moved["frame"][redrawn]].to_numpy()
        added = drawn[~drawn.index.isin(earlier["frame"])].rename_axis("frame").reset_index()
        added = _like(state.boxes, added.assign(object=name, label=label))

        rows, labels = pd.concat([moved, added]), state.labels
        if self.attended:
            timeline = self._from_here(state, len(reader), [name], int(rows["frame"].max()) + 1)
            labels = {**labels, self.person: timeline}
        return Change(objects=[name], boxes=rows, labels=labels)


class Rename(Edit):
    kind: Literal["rename"]
    object: str
    name: Name

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        rows = _rows_of(state, self.object).assign(label=self.name)
        return Change(objects=[self.object], boxes=rows, labels=state.labels)


class Merge(Edit):
    """In frames that show both, the box of `into` stays."""

    kind: Literal["merge"]
    object: str
    into: str

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        own, kept = _rows_of(state, self.object), _rows_of(state, self.into)
        own = own[~own["frame"].isin(kept["frame"])]
        rows = pd.concat([kept, own.assign(object=self.into, label=kept["label"].iloc[-1])])
        return _regrouped(
            state, [self.object, self.into], rows, lambda n: self.into if n == self.object else n
        )


class Remove(Edit):
    kind: Literal["remove"]
    object: str

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        none = _rows_of(state, self.object).iloc[:0]
        return _regrouped(state, [self.object], none, lambda n: None if n == self.object else n)


class MergePerson(_ForPerson):
    """The labels of `into` win where both have some. Without `into`, the person is removed."""

    kind: Literal["person"]
    into: str | None = None

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        others = state.labels.keys() - {self.person}
        if self.person not in state.labels or not others or self.into not in {*others, None}:
            raise UserError("That person is no longer there.")
        if self.person in state.named_elsewhere:
            raise UserError(
                f"poses.csv or looks.csv names the person '{self.person}', and this page does not "
                "rewrite those tables. Change the name there first."
            )

        def merged(timelines: Timelines) -> Timelines:
            kept = {name: timelines.get(name, ()) for name in state.labels if name in others}
            if self.into is not None:
                own = timelines.get(self.person, ())
                kept[self.into] = episodes.with_gaps_filled(kept[self.into], own, len(reader))
            return kept

        rows = state.people
        if self.into is None:
            rows = rows[rows["person"] != self.person]
        else:  # In a frame that shows both, as two hands, the box goes around both.
            rows = rows.assign(person=rows["person"].replace({self.person: self.into}))
            sides = rows.groupby(["frame", "person"])
            around = {n: sides[n].transform("min" if n[1] == "1" else "max") for n in CORNERS}
            rows = rows.assign(**around).drop_duplicates(["frame", "person"])
        return Change(labels=merged(state.labels), guesses=merged(state.guesses), people=rows)


class Describe(Edit):
    kind: Literal["describe"]
    text: Text | None = None
    subject: Text | None = None

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        return Change(text=self.text, subject=self.subject)


AnyEdit = Annotated[
    Label
    | Accept
    | MoveEdge
    | Draw
    | Rename
    | Merge
    | Remove
    | MergePerson
    | Describe
    | Step
    | Area,
    Field(discriminator="kind"),
]


def _rows_of(state: ClipState, name: str) -> pd.DataFrame:
    if (rows := state.boxes[state.boxes["object"] == name]).empty:
        raise UserError("That object is no longer there.")
    return rows


def _like(rows: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """`added`, with the other columns of `rows` blank, and placed after those rows."""
    texts = [
        name for name in rows if name not in added and pd.api.types.is_string_dtype(rows[name])
    ]
    added = added.assign(**dict.fromkeys(texts, "")).reindex(columns=rows.columns)
    return added.set_axis([rows.index.max() if len(rows) else 0] * len(added))


def _regrouped(
    state: ClipState, objects: list[str], rows: pd.DataFrame, renamed: Callable[[str], str | None]
) -> Change:
    labels, guesses = (
        {person: episodes.with_objects(own, renamed) for person, own in timelines.items()}
        for timelines in (state.labels, state.guesses)
    )
    new_guesses = None if guesses == state.guesses else guesses
    return Change(objects=objects, boxes=rows, labels=labels, guesses=new_guesses)
