"""An articulated person who stands, walks, turns and reaches."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from jaxtyping import Float, UInt8

Point = Float[np.ndarray, "2"]
_SIDES = {"left": 1, "right": -1}  # The figure faces the camera.


@dataclass
class Figure:
    x: float
    neck_y: float
    size: float
    """The length of an upper arm, a forearm, a thigh or a shin."""
    colours: list[list[float]]
    """Skin, shirt and trousers."""
    stride: float = 0
    """How far apart the legs swing, from -1 to 1."""
    looking_at: Point | None = None
    hands: dict[str, Point] = field(default_factory=dict)
    """Where each busy hand wants to be."""

    @classmethod
    def random(cls, x: float, rng: np.random.Generator) -> "Figure":
        skin = np.array([235, 190, 160]) * rng.uniform(0.4, 1.05)
        clothes = rng.uniform(30, 150, (2, 1)) + rng.uniform(-25, 25, (2, 3))
        return cls(x, rng.uniform(92, 104), rng.uniform(29, 34), [skin.tolist(), *clothes.tolist()])

    def side_of(self, point: Point) -> str:
        return "left" if point[0] > self.x else "right"

    def shoulder(self, side: str) -> Point:
        return np.array([self.x + _SIDES[side] * 0.45 * self.size, self.neck_y + 3])

    def joints(self) -> dict[str, Point]:
        size, neck = self.size, np.array([self.x, self.neck_y])
        skull = neck - (0, 0.5 * size)
        gaze = np.zeros(2) if self.looking_at is None else _unit(self.looking_at - skull)
        joints = {"neck": neck, "nose": skull + 0.3 * size * gaze}
        for side, sign in _SIDES.items():
            shoulder, hip = self.shoulder(side), neck + size * np.array([sign * 0.25, 1.9])
            leg = size * _unit(np.array([0.45 * sign * self.stride, 1]))
            resting = shoulder + size * np.array([sign * (0.2 - 0.4 * self.stride), 1.9])
            elbow, wrist = _arm(shoulder, self.hands.get(side, resting), size, sign)
            parts = {
                "eye": skull + size * (0.2 * gaze + (sign * 0.13, -0.1)),
                "ear": skull + size * np.array([sign * 0.33, 0]),
                "shoulder": shoulder, "elbow": elbow, "wrist": wrist,
                "hip": hip, "knee": hip + leg, "ankle": hip + leg + (0, size),
            }  # fmt: skip
            joints |= {f"{side}_{name}": point for name, point in parts.items()}
        return joints

    def draw(self, canvas: UInt8[np.ndarray, "h w 3"]) -> None:
        joints = {name: np.rint(point).astype(np.int32) for name, point in self.joints().items()}
        skin, shirt, trousers = self.colours

        def stroke(names: str, side: str, colour: list[float], width: float) -> None:
            line = np.array([joints[f"{side}_{name}"] for name in names.split()])
            cv2.polylines(canvas, [line], False, colour, round(width * self.size), cv2.LINE_AA)

        trunk = ("left_shoulder", "left_hip", "right_hip", "right_shoulder")
        cv2.fillPoly(canvas, [np.array([joints[name] for name in trunk])], shirt, cv2.LINE_AA)
        skull = ((joints["left_ear"] + joints["right_ear"]) // 2).tolist()
        cv2.circle(canvas, skull, round(0.38 * self.size), skin, -1, cv2.LINE_AA)
        for side in _SIDES:
            stroke("hip knee ankle", side, trousers, 0.35)
            stroke("shoulder elbow", side, shirt, 0.27)
            stroke("elbow wrist", side, skin, 0.2)
            stroke("eye eye", side, [20, 20, 20], 0.1)


def _unit(vector: Point) -> Point:
    return vector / max(float(np.linalg.norm(vector)), 1e-6)


def _arm(shoulder: Point, goal: Point, bone: float, sign: int) -> tuple[Point, Point]:
    """Elbow and wrist of an arm that goes as near to `goal` as it can."""
    direction = _unit(goal - shoulder)
    half = min(float(np.linalg.norm(goal - shoulder)) / 2, bone)
    bend = -sign * np.array([-direction[1], direction[0]]) * np.sqrt(bone**2 - half**2)
    return shoulder + half * direction + bend, shoulder + 2 * half * direction
