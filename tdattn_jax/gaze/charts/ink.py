"""What is drawn in a chart besides its text: the marks of its data, and its legend's colours."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Bool, Float, UInt8

from tdattn_jax.gaze.charts.labels import Labels
from tdattn_jax.media.pictures import resize

_MOST_PIXELS = 500_000
_FAINT = 28
"""A colour this near to the paper's, in CIELAB, is shading or a grid line."""
_SAME_COLOUR = 7
_RULE_LENGTH, _RULE_WIDTH = 0.12, 4
"""A level or upright line is a rule if it is this long, as a share of the side, and this thin."""
_LEAST_MARK = 14
"""In pixels."""
_KEY_REACH = 2.2
"""How far left of its label a legend's key may lie, in heights of the label."""


@dataclass(frozen=True, eq=False)
class Ink:
    colours: Float[np.ndarray, "h w 3"]
    """CIELAB, of a smaller copy of the picture."""
    marks: Bool[np.ndarray, "h w"]
    """Bars, lines, dots and areas."""
    keys: dict[int, Float[np.ndarray, "3"]]
    """The colour that stands beside each label of a legend."""

    @classmethod
    def of(cls, rgb: UInt8[np.ndarray, "H W 3"], labels: Labels) -> "Ink":
        scale = min(1, np.sqrt(_MOST_PIXELS / (rgb.shape[0] * rgb.shape[1])))
        small = resize(rgb, *(max(1, round(side * scale)) for side in rgb.shape[:2]))
        colours = cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
        boxes = np.round(labels.boxes * scale).astype(int).clip(0)

        text = np.zeros(small.shape[:2], bool)
        for x1, y1, x2, y2 in boxes:
            text[y1:y2, x1:x2] = True
        paper = _commonest(colours[::3, ::3])
        contrast = _distance(colours, paper)
        marks = (contrast > _FAINT) & ~_rules(contrast > _FAINT) & ~_rules(contrast > _FAINT / 2)
        marks = _without_decoration(marks, text)

        keys = {}
        for index, box in enumerate(boxes):
            if found := _key_beside(colours, paper, text, box):
                keys[index], window = found
                marks[window] = False
        return cls(colours, marks, _legends_only(keys, labels))

    def coloured_like(self, label: int, loosely: bool) -> Bool[np.ndarray, "h w"]:
        """Like this label's key. `loosely` suits thin lines, which blend with the paper."""
        if not loosely:  # Opening removes the fringes of other things, which have many colours.
            return _opened(_distance(self.colours, self.keys[label]) < _SAME_COLOUR, 2, 2)
        distances = _distance(self.colours[self.marks][:, None], np.array(list(self.keys.values())))
        own, like = distances[:, list(self.keys).index(label)], self.marks.copy()
        like[self.marks] = (own < distances.min(1) + 1) & (own < _FAINT)
        return like


def _distance(colours: np.ndarray, colour: np.ndarray) -> np.ndarray:
    gap = colours - colour
    return np.sqrt(np.einsum("...c,...c", gap, gap))


def _commonest(colours: np.ndarray) -> Float[np.ndarray, "3"]:
    flat = colours.reshape(-1, 3)
    bins = ((flat + 128) // 6).astype(int) @ (64 * 64, 64, 1)
    values, counts = np.unique(bins, return_counts=True)
    return flat[bins == values[counts.argmax()]].mean(0)


def _opened(mask: Bool[np.ndarray, "h w"], height: int, width: int) -> Bool[np.ndarray, "h w"]:
    """The parts in which a rectangle of this size fits."""
    return cv2.morphologyEx(np.uint8(mask), cv2.MORPH_OPEN, np.ones((height, width), np.uint8)) > 0


def _rules(marks: Bool[np.ndarray, "h w"]) -> Bool[np.ndarray, "h w"]:
    down, across = (int(_RULE_LENGTH * side) | 1 for side in marks.shape)
    return (_opened(marks, 1, across) & ~_opened(marks, _RULE_WIDTH + 1, 1)) | (
        _opened(marks, down, 1) & ~_opened(marks, 1, _RULE_WIDTH + 1)
    )


def _without_decoration(marks: np.ndarray, text: np.ndarray) -> Bool[np.ndarray, "h w"]:
    """Without specks, letters, the boxes behind labels, and banners at the picture's edge."""
    _, parts, places, _ = cv2.connectedComponentsWithStats(np.uint8(marks))
    x, y, across, down, area = places.T
    inside = (x > 1) & (y > 1) & (x + across < marks.shape[1] - 1) & (y + down < len(marks) - 1)
    banner = ~inside & (area > 0.6 * across * down)
    written = np.bincount(parts[text], minlength=len(area))
    return marks & ((~banner & (area >= _LEAST_MARK) & (written < area / 3))[parts])


def _key_beside(
    colours: np.ndarray, paper: np.ndarray, text: np.ndarray, box: np.ndarray
) -> tuple[np.ndarray, tuple[slice, slice]] | None:
    """A small patch, dot or dash of one colour, level with a label and just left of it."""
    x1, y1, x2, y2 = box
    height = y2 - y1
    left, top = max(0, x1 - round(2 * _KEY_REACH * height)), max(0, y1 - height // 3)
    window = np.s_[top : y2 + height // 3, left : x1 + height // 4]
    around, own = colours[window], colours[y1:y2, x1:x2]
    if height < 6 or min(around.shape[:2]) < 4 or not own.size:
        return None

    drawn = _distance(around, _commonest(own)) > _SAME_COLOUR
    _, parts, places, centres = cv2.connectedComponentsWithStats(np.uint8(drawn), connectivity=4)
    for part in np.argsort(-centres[1:, 0]) + 1:
        x, y, across, down, area = places[part]
        whole = x > 0 and (y > 0 or y + down < len(drawn))
        level = abs(top + centres[part, 1] - (y1 + y2) / 2) < height / 3
        near = x1 - (left + x + across) < height
        solid = across > 0.4 * height and across > 0.7 * down and area > 0.6 * across * down
        solid = (
            solid
            and down < 1.3 * height
            and _distance(around[parts == part].mean(0), paper) > _SAME_COLOUR
        )
        if (
            whole
            and level
            and near
            and solid
            and text[window][parts == part].mean() < 0.5
            and not text[window][y + down // 2, x]
        ):
            place = np.s_[top + y : top + y + down, left + x : left + x + across]
            return _commonest(around[parts == part]), place
    return None


def _legends_only(keys: dict[int, np.ndarray], labels: Labels) -> dict[int, np.ndarray]:
    """A legend has several aligned keys, each of its own colour. A scatter plot's dots do not."""
    indices = list(keys)
    colours = np.reshape(list(keys.values()), (-1, 3))
    same = _distance(colours[:, None], colours) < _SAME_COLOUR / 2
    near = (labels.gaps < 2 * labels.heights) & labels.same_column
    aligned = (near | ((labels.gaps < 8 * labels.heights) & labels.same_row))[
        np.ix_(indices, indices)
    ]
    kept = (aligned & ~same).any(1) & (same.sum(1) <= 2)
    return {index: keys[index] for index, keep in zip(indices, kept, strict=True) if keep}
