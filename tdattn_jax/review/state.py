"""All that the page can change about one clip, and a change to it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from tdattn_jax.review.episodes import Episode, Timeline

Row = dict[str, Any]
Timelines = Mapping[str, Timeline]
"""By the person's name, the main person first. The name is blank where no table gives one."""


@dataclass(frozen=True, eq=False)
class ClipState:
    text: str
    subject: str
    boxes: pd.DataFrame
    """Its rows of `boxes.csv`. Their `attended` is out of date: `labels` decides."""
    labels: Timelines
    guesses: Timelines
    steps: list[Row]
    areas: list[Row]
    people: pd.DataFrame
    """Its rows of `people.csv`."""
    named_elsewhere: frozenset[str]
    """People in tables that the page does not write."""


@dataclass(frozen=True, eq=False)
class Change:
    """New values for parts of a `ClipState`. None leaves a part alone.

    Making a change twice does no harm, so the journal can be replayed over half-saved tables.
    """

    text: str | None = None
    subject: str | None = None
    labels: Timelines | None = None
    guesses: Timelines | None = None
    steps: list[Row] | None = None
    areas: list[Row] | None = None
    people: pd.DataFrame | None = None
    objects: list[str] | None = None
    boxes: pd.DataFrame | None = None
    """These rows take the place of all the rows of `objects`."""

    @property
    def parts(self) -> dict[str, Any]:
        """Those that it sets, by their names in `ClipState`."""
        values = {field.name: getattr(self, field.name, None) for field in fields(ClipState)}
        return {name: value for name, value in values.items() if value is not None}

    def applied(self, state: ClipState) -> ClipState:
        parts = self.parts
        if self.boxes is not None:
            kept = state.boxes[~state.boxes["object"].isin(self.objects)]
            parts["boxes"] = pd.concat([kept, self.boxes]) if len(self.boxes) else kept
        return replace(state, **parts)

    def inverse(self, state: ClipState) -> "Change":
        """What leads back to `state` after this change has been made to it."""
        parts = {name: getattr(state, name) for name in self.parts}
        if self.boxes is not None:
            parts["boxes"] = state.boxes[state.boxes["object"].isin(self.objects)]
        return replace(self, **parts)

    def to_dict(self) -> dict[str, Any]:
        parts = self.parts
        for name in parts.keys() & {"boxes", "people"}:
            parts[name] = {"index": parts[name].index.tolist(), "data": parts[name].to_dict("list")}
        return parts | {"objects": self.objects}

    @classmethod
    def from_dict(cls, parts: dict[str, Any]) -> "Change":
        parts = dict(parts)
        for name in parts.keys() & {"labels", "guesses"}:
            parts[name] = {
                person: tuple(Episode(a, b, tuple(objects), score) for a, b, objects, score in own)
                for person, own in parts[name].items()
            }
        for name in parts.keys() & {"boxes", "people"}:
            parts[name] = pd.DataFrame(**parts[name])
        return cls(**parts)
