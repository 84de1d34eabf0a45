"""The people in a frame, with their faces and hands. Positions are in the frame's pixels."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import skeleton
from tdattn_jax.geometry.boxes import Box, Point

FIRST_PERSON = "1"
"""The name of a person whom no table names."""

Pose = Float[np.ndarray, "joints 3"]
"""(x, y, score) for each of `skeleton.JOINTS`."""
Side = Literal["left", "right", "unknown"]


@dataclass(frozen=True, eq=False)
class Hand:
    side: Side
    """The person's own left or right."""
    box: Box
    landmarks: Float[np.ndarray, "21 2"] | None = field(default=None, repr=False)
    """The wrist, then four points from the base to the tip of each finger, the thumb first.
    None where the hand is too small or too hidden to show them."""
    object: str | None = None
    """The id of the candidate that it holds or touches."""


@dataclass(frozen=True)
class Face:
    box: Box
    direction: tuple[float, float, float]
    """Where the face points, not the eyes: a unit vector with x to the right, y down, and z away
    from the camera."""


@dataclass(frozen=True, eq=False)
class Person:
    name: str
    box: Box | None = None
    """Around all that shows of them, which may be one hand. None if nothing is known."""
    pose: Pose = field(default_factory=skeleton.no_pose, repr=False)
    head: Point | None = None
    face: Face | None = None
    hands: tuple[Hand, ...] = ()
    candidate: str | None = None
    """The id of the candidate that is this person, to whom only the others can attend."""
