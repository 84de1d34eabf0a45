"""The lines of text in a chart, and how they stand to each other."""

import functools
import re
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float

from tdattn_jax.gaze.charts.question import is_year, number, tokens
from tdattn_jax.scene.words import Word, Words, joined, lines_of

PerLabel = Float[np.ndarray, "labels"]
Pairs = Bool[np.ndarray, "labels labels"]
_UNIT = re.compile(r"(?<=\d) [^\W\d]{1,4}$")
_LOOKALIKES = frozenset("Oo○●•")
_LONGEST_NAME = 8
"""In words. A longer line is a title, a note or prose."""


@dataclass(frozen=True, eq=False)
class Labels:
    texts: list[str]
    boxes: Float[np.ndarray, "labels 4"]
    """In pixels."""

    @classmethod
    def of(cls, words: Words) -> "Labels":
        """Numbers that stand close together, such as an axis's, are a label each."""
        # The text reader takes dots, ticks and icons for single letters.
        legible = (word for word in words if word.text not in _LOOKALIKES)
        found: list[Word] = []
        for line in lines_of(legible):
            numbers = all(number(word.text) is not None for word in line)
            found += line if numbers else [joined(line)]
        found = [
            each
            for each in found
            if len(each.text) > 1 or (each.text.isalnum() and each.text.isascii())
        ]
        return cls([each.text for each in found], np.reshape([each.box for each in found], (-1, 4)))

    def __len__(self) -> int:
        return len(self.texts)

    @functools.cached_property
    def tokens(self) -> list[list[str]]:
        return [tokens(text) for text in self.texts]

    @functools.cached_property
    def values(self) -> PerLabel:
        """NaN for a label that is not a number."""
        return np.array([number(_UNIT.sub("", text)) for text in self.texts], float)

    @functools.cached_property
    def is_year(self) -> Bool[np.ndarray, "labels"]:
        return np.array([is_year(value) for value in self.values], bool)

    @functools.cached_property
    def is_name(self) -> Bool[np.ndarray, "labels"]:
        """Whether it could head a row or a column."""
        short = np.array([len(text.split()) <= _LONGEST_NAME for text in self.texts], bool)
        return short & (np.isnan(self.values) | self.is_year)

    @property
    def centres(self) -> Float[np.ndarray, "labels 2"]:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @property
    def sizes(self) -> Float[np.ndarray, "labels 2"]:
        return self.boxes[:, 2:] - self.boxes[:, :2]

    @property
    def heights(self) -> PerLabel:
        return self.boxes[:, 3] - self.boxes[:, 1]

    @functools.cached_property
    def same_row(self) -> Pairs:
        return _apart(self.centres[:, 1]) < self._smaller_height / 2

    @functools.cached_property
    def same_column(self) -> Pairs:
        """Aligned at the left, the middle or the right."""
        edges = (self.boxes[:, 0], self.centres[:, 0], self.boxes[:, 2])
        return np.minimum.reduce([_apart(edge) for edge in edges]) < self._smaller_height / 2

    @functools.cached_property
    def gaps(self) -> Float[np.ndarray, "labels labels"]:
        """Between the boxes, across or down, whichever is wider."""
        x1, y1, x2, y2 = self.boxes.T.astype(np.float32)
        ahead = np.maximum(x1[:, None] - x2, y1[:, None] - y2)
        return np.maximum(ahead, ahead.T)

    @functools.cached_property
    def stacked(self) -> Pairs:
        """One directly above the other, as the lines of a heading are."""
        near = _apart(self.centres[:, 1]) < 1.2 * self._smaller_height
        return near & self.same_column & ~self.same_row

    @functools.cached_property
    def alike(self) -> Pairs:
        """Different names in print of about one size."""
        ratio = _apart(np.log(self.heights))
        years = self.is_year[:, None] == self.is_year
        return (
            (ratio < 0.4)
            & years
            & np.outer(self.is_name, self.is_name)
            & ~np.eye(len(self), dtype=bool)
        )

    @property
    def _smaller_height(self) -> Float[np.ndarray, "labels labels"]:
        return np.minimum.outer(self.heights, self.heights)


def _apart(values: PerLabel) -> Float[np.ndarray, "labels labels"]:
    narrow = values.astype(np.float32)
    return abs(narrow[:, None] - narrow)
