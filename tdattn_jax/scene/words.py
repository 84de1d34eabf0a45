"""The words that are written in a stimulus."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tdattn_jax.geometry.boxes import Box, as_box

MAX_WORDS = 5000
"""In one stimulus. A dense printed page has about 1,000."""
_WIDEST_SPACE = 0.55
"""Between two words of a line, as a share of their height. Table columns stand further apart."""


@dataclass(frozen=True)
class Word:
    box: Box
    """(x1, y1, x2, y2), in the frame's pixels."""
    text: str


Words = tuple[Word, ...]


def split_line(line: Word) -> Iterator[Word]:
    """The words of a line, placed as if all its characters were equally wide."""
    x1, y1, x2, y2 = line.box
    text = line.text.strip()
    for found in re.finditer(r"\S+", text):
        start, end = np.array(found.span()) / len(text)
        if y2 - y1 > 2 * (x2 - x1):  # It reads upwards, like the title of a y-axis.
            box = x1, y2 - end * (y2 - y1), x2, y2 - start * (y2 - y1)
        else:
            box = x1 + start * (x2 - x1), y1, x1 + end * (x2 - x1), y2
        yield Word(as_box(box), found.group())


def lines_of(words: Iterable[Word]) -> list[Words]:
    """Runs of words that stand side by side, such as a label or a table's cell, from the top."""
    from scipy.sparse.csgraph import connected_components  # Slow, and most commands have no words.

    ordered = sorted(words, key=lambda word: (word.box, word.text))
    if not ordered:
        return []
    x1, y1, x2, y2 = np.array([word.box for word in ordered], np.float32).T
    height = np.minimum.outer(y2 - y1, y2 - y1)
    level = np.maximum(abs(y1[:, None] - y1), abs(y2[:, None] - y2)) < height / 2
    gap = np.maximum.outer(x1, x1) - np.minimum.outer(x2, x2)
    _, labels = connected_components(level & (gap < _WIDEST_SPACE * height), directed=False)

    lines: dict[int, list[Word]] = {}
    for label, word in zip(labels, ordered, strict=True):
        lines.setdefault(label, []).append(word)
    return sorted(map(tuple, lines.values()), key=lambda line: line[0].box[1::-1])


def joined(line: Words) -> Word:
    """A line's whole text, in the box around it."""
    boxes = np.array([word.box for word in line])
    box = as_box([*boxes[:, :2].min(0), *boxes[:, 2:].max(0)])
    return Word(box, " ".join(word.text for word in line))
