"""Changes to a clip's sub-tasks and areas of interest, which are lists of rows."""

from typing import Annotated, Literal

import numpy as np
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
)

from tdattn_jax.data.object_tables import CORNERS
from tdattn_jax.geometry.boxes import Box, Point, as_box
from tdattn_jax.geometry.shapes import around_points
from tdattn_jax.media.seeking import FrameReader
from tdattn_jax.review.edit import Edit, Name, inside_frame
from tdattn_jax.review.state import Change, ClipState, Row
from tdattn_jax.system.errors import UserError


class _OfRow(Edit):
    index: NonNegativeInt | None = None
    """Of the row to change. None adds one."""
    remove: bool = False

    @property
    def goes_by_place(self) -> bool:
        return self.index is not None

    def _rows(self, rows: list[Row], cells: Row) -> list[Row]:
        if self.index is None:
            return [*rows, cells]
        if self.index >= len(rows):
            raise UserError("That is no longer there.")
        own = [] if self.remove else [rows[self.index] | cells]
        return [*rows[: self.index], *own, *rows[self.index + 1 :]]


class Step(_OfRow):
    """A new sub-task lasts from here until the next one, and ends the one before it."""

    kind: Literal["step"]
    text: Name | None = None
    span: tuple[NonNegativeInt, NonNegativeInt] | None = None
    """Its first frame, and the one after its last."""

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        steps, span, here = state.steps, self.span, self.frame
        if self.index is None:
            if not self.text:
                raise UserError("Give the sub-task a name.")
            later = [step["start_frame"] for step in steps if step["start_frame"] > here]
            span = here, min([*later, len(reader)])
            steps = [
                step | {"end_frame": here - 1}
                if step["start_frame"] < here <= step["end_frame"]
                else step
                for step in steps
                if step["start_frame"] != here
            ]
        cells: Row = {"text": self.text} if self.text else {}
        if span:
            if not span[0] < span[1] <= len(reader):
                raise UserError("A sub-task has to end after it starts, and within the clip.")
            cells |= {"start_frame": span[0], "end_frame": span[1] - 1}
        return Change(steps=self._rows(steps, cells))


class Area(_OfRow):
    kind: Literal["area"]
    name: Name | None = None
    box: Box | None = None
    points: Annotated[list[Point], Field(min_length=3, max_length=120)] | None = None
    times_ms: tuple[NonNegativeFloat | None, NonNegativeFloat | None] | None = None

    def change(self, state: ClipState, reader: FrameReader) -> Change:
        if self.index is None and not (self.name and (self.box or self.points)):
            raise UserError("An area needs a name and a shape.")
        cells: Row = {"area": self.name} if self.name else {}
        if self.box:
            cells |= dict(zip(CORNERS, inside_frame(self.box, reader), strict=True)) | {
                "points": ""
            }
        elif self.points:
            corners = np.clip(self.points, 0, reader.size).round(1)
            cells |= dict(
                zip(CORNERS, inside_frame(as_box(around_points(corners)), reader), strict=True)
            )
            cells["points"] = " ".join(f"{number:g}" for number in corners.flat)
        if self.times_ms:
            start, end = self.times_ms
            if end is not None and end <= (start or 0):
                raise UserError("An area has to end after it starts.")
            if len(reader) > 1 and (start or 0) >= 1000 * reader.duration_s:
                raise UserError("An area has to start before the video ends.")
            cells |= {"start_ms": start, "end_ms": end}
        return Change(areas=self._rows(state.areas, cells))
