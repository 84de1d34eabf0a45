"""Names for the bundles of arrays that pass between the layers.

Coordinates: tables and results are in source pixels. Everything that a network sees is in the
*unit square*: x to the right and y down, from 0 at one edge of the frame to 1 at the other.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeAlias

Arrays: TypeAlias = dict[str, Any]
"""Named NumPy or JAX arrays. One frame's bundle may also hold text."""

Tree: TypeAlias = Any
"""A JAX pytree: parameters, optimiser state or recurrent state."""


class Kind(Enum):
    """What a field holds, which decides how it is stored and how augmentation moves it."""

    PICTURE = auto()  # [h, w, 3] RGB
    FLOW = auto()  # [h, w, 2] vectors
    MAP = auto()  # [h, w, channels]
    POINTS = auto()  # [n, 3]: x, y, score
    BOXES = auto()  # [n, 4]: x1, y1, x2, y2; an empty box is padding
    TEXT = auto()  # a string, which reaches the network as a sentence vector
    FEATURES = auto()  # [h, w, channels] of a frozen backbone; never moved, nor compressed
    PLAIN = auto()


@dataclass(frozen=True)
class Field:
    """One named value of a frame's example."""

    kind: Kind
    shape: tuple[int, ...] = ()
    dtype: str = "float32"
