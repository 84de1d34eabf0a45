"""A chart taken apart, on a grid of square cells. Nothing here depends on the question."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8

from tdattn_jax.gaze.charts.axes import Axis, X, Y, find_axes
from tdattn_jax.gaze.charts.ink import Ink
from tdattn_jax.gaze.charts.labels import Labels, PerLabel
from tdattn_jax.scene.words import Words

Grid = Float[np.ndarray, "h w"]
_CELLS = 40_000
_ENOUGH = 3
"""So many labels in line make a list."""
_NAME_AS_CONTENT, _OUT_OF_PLACE = 0.3, 0.25


@dataclass(frozen=True, eq=False)
class Chart:
    size: tuple[int, int]
    """The picture's height and width."""
    labels: Labels
    ink: Ink
    axes: list[Axis]

    @classmethod
    def of(cls, rgb: UInt8[np.ndarray, "H W 3"], words: Words) -> "Chart":
        labels = Labels.of(words)
        ink = Ink.of(rgb, labels)
        numbers = np.isfinite(labels.values) & ~np.isin(np.arange(len(labels)), list(ink.keys))
        return cls(rgb.shape[:2], labels, ink, find_axes(labels, numbers))

    @functools.cached_property
    def shape(self) -> tuple[int, int]:
        scale = np.sqrt(_CELLS / np.prod(self.size))
        return max(2, round(self.size[0] * scale)), max(2, round(self.size[1] * scale))

    @property
    def cell(self) -> float:
        """Its side, in pixels."""
        return self.size[1] / self.shape[1]

    def places(self, direction: int) -> Float[np.ndarray, "h w"]:
        """Each cell's x or y in pixels, as an array that broadcasts over the grid."""
        count, side = self.shape[1 - direction], self.size[1 - direction]
        centres = (np.arange(count) + 0.5) * side / count
        return centres[None] if direction == X else centres[:, None]

    def _flags(self, indices: list[int]) -> Bool[np.ndarray, "labels"]:
        return np.isin(np.arange(len(self.labels)), indices)

    @functools.cached_property
    def is_tick(self) -> Bool[np.ndarray, "labels"]:
        return self._flags([tick for axis in self.axes for tick in axis.ticks])

    @functools.cached_property
    def is_key(self) -> Bool[np.ndarray, "labels"]:
        return self._flags(list(self.ink.keys))

    @functools.cached_property
    def is_datum(self) -> Bool[np.ndarray, "labels"]:
        """A number in a table's cell, or beside a mark."""
        labels = self.labels
        return np.isfinite(labels.values) & ~(labels.is_year | self.is_tick | self.is_key)

    @functools.cached_property
    def is_item(self) -> Bool[np.ndarray, "labels"]:
        """A name that belongs to neither an axis nor a legend."""
        return self.labels.is_name & ~self.is_key & ~self.is_tick

    @functools.cached_property
    def marks(self) -> Grid:
        return self.on_grid(self.ink.marks)

    @functools.cached_property
    def written(self) -> Grid:
        across, down = self._spans
        return (down.T @ across).clip(0, 1)

    @functools.cached_property
    def heads(self) -> Float[np.ndarray, "2 labels"]:
        """From 0 to 1: whether a label heads a column, and whether it heads a row.

        A row's head is first in its row, has something after it, and stands in a column of names
        like it. A column's head is the same turned around, and narrow.
        """
        labels = self.labels
        x1, _, x2, _ = labels.boxes.T
        others = ~np.eye(len(labels), dtype=bool) & ~self.is_key & ~self.is_tick
        in_line = (x1[:, None] < x2) & (x2[:, None] > x1) & (labels.gaps > labels.heights) & others
        after = labels.same_row & (x1 > x1[:, None]) & others
        first = ~(labels.same_row & (x1 < x1[:, None]) & others & labels.is_name).any(1)

        worth = np.where(self.is_datum, 1, _NAME_AS_CONTENT).astype(np.float32)
        cells = np.array([in_line @ worth / _ENOUGH, after @ worth])
        filled = np.minimum(1, cells + [self.in_lanes(self.marks, way) for way in (X, Y)])
        peers = labels.alike & ~self.is_key
        counts = np.array([(peers & labels.same_row).sum(1), (peers & labels.same_column).sum(1)])
        placed = np.where([x2 - x1 < self.size[1] / 4, first], 1, _OUT_OF_PLACE)

        evidence = filled * (counts + 0.5) * placed
        share = evidence**2 / np.square(evidence).sum(0).clip(1e-9)
        return self.is_item * share * filled * np.minimum(1, evidence / _ENOUGH)

    def in_lanes(self, values: Grid, direction: int) -> PerLabel:
        """The highest of `values` in each label's column for `X`, and in its row for `Y`."""
        return self.under_labels(np.broadcast_to(values.max(direction, keepdims=True), self.shape))

    def on_grid(self, mask: Bool[np.ndarray, "H W"]) -> Grid:
        """A thin line counts as much as a solid area."""
        share = cv2.resize(np.float32(mask), self.shape[::-1], interpolation=cv2.INTER_AREA)
        return (3 * share).clip(0, 1)

    def paint(self, weights: np.ndarray) -> Grid:
        """The labels' boxes. A short label gets as much in all as a long one."""
        across, down = self._spans
        return (down.T * weights / (down.sum(1) * across.sum(1))) @ across

    def bands(self, weights: np.ndarray, direction: int) -> Grid:
        """The labels' columns for `X`, and their rows for `Y`."""
        profile = (self._lanes[direction] * weights[:, None]).max(0, initial=0)
        return np.broadcast_to(profile[None] if direction == X else profile[:, None], self.shape)

    def under_labels(self, values: Grid) -> PerLabel:
        """The mean within each label's box."""
        across, down = self._spans
        return ((down @ values) * across).sum(1) / (down.sum(1) * across.sum(1))

    def blurred(self, values: Grid, share: float) -> Grid:
        """By a Gaussian whose sigma is this share of the width."""
        return cv2.GaussianBlur(np.float32(values), (0, 0), share * self.shape[1])

    @functools.cached_property
    def _spans(self) -> tuple[np.ndarray, np.ndarray]:
        """For each label, how much of each column of cells it covers, and of each row."""
        sizes = self.labels.sizes
        return self._covered(X, sizes[:, X]), self._covered(Y, sizes[:, Y])

    @functools.cached_property
    def _lanes(self) -> tuple[np.ndarray, np.ndarray]:
        """Likewise for its column and its row, which reach towards the next name's."""
        labels = self.labels

        def lane(direction: int, aligned: np.ndarray) -> np.ndarray:
            centres, own = labels.centres[:, direction], labels.sizes[:, direction]
            apart = np.where(aligned & labels.alike, abs(centres[:, None] - centres), np.inf)
            pitch = apart.min(1, initial=np.inf)
            return self._covered(
                direction, np.where(np.isinf(pitch), own, (0.9 * pitch).clip(own, 5 * own))
            )

        return lane(X, labels.same_row), lane(Y, labels.same_column)

    def _covered(self, direction: int, lengths: PerLabel) -> Float[np.ndarray, "labels cells"]:
        places = self.places(direction).ravel()
        centres = self.labels.centres[:, direction, None].clip(places[0], places[-1])
        return ((lengths[:, None] / 2 - abs(places - centres)) / self.cell + 0.6).clip(0, 1)
