"""The things that synthetic scenes are furnished with."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float, UInt8

# Each part is (shape, shade, numbers...) in a square from -1 to 1. Shade scales the colour.
_Part = tuple[str, float, tuple[float, ...]]
_KINDS: dict[str, tuple[tuple[int, int, int], list[_Part]]] = {
    "kettle": ((165, 172, 185), [
        ("ring", 0.3, (0, -0.35, 0.5, 0.55)), ("polygon", 0.8, (0.4, 0.5, 1, -0.4, 0.5, -0.1)),
        ("oval", 1, (-0.1, 0.35, 0.85, 0.65)),
    ]),
    "cup": ((235, 120, 170), [
        ("ring", 0.8, (0.55, 0, 0.38, 0.5)),
        ("polygon", 1, (-1, -0.9, 0.5, -0.9, 0.35, 1, -0.85, 1)),
        ("oval", 0.4, (-0.25, -0.8, 0.7, 0.18)),
    ]),
    "book": ((50, 80, 200), [
        ("polygon", 1, (-0.9, -1, 0.9, -1, 0.9, 1, -0.9, 1)),
        ("polygon", 0.5, (-0.9, -1, -0.55, -1, -0.55, 1, -0.9, 1)),
        ("polygon", 4, (-0.3, -0.6, 0.65, -0.6, 0.65, -0.2, -0.3, -0.2)),
    ]),
    "plant": ((50, 160, 60), [
        ("oval", 1, (-0.5, -0.3, 0.5, 0.35)), ("oval", 0.8, (0.5, -0.3, 0.5, 0.35)),
        ("oval", 1.2, (0, -0.5, 0.3, 0.5)),
        ("polygon", 0.35, (-0.55, 0.15, 0.55, 0.15, 0.4, 1, -0.4, 1)),
    ]),
    "apple": ((215, 40, 40), [
        ("polygon", 0.3, (-0.05, -0.5, 0.1, -1, 0.3, -1, 0.1, -0.5)),
        ("oval", 1, (-0.3, 0.2, 0.7, 0.8)), ("oval", 1, (0.3, 0.2, 0.7, 0.8)),
    ]),
    "lamp": ((245, 210, 60), [
        ("polygon", 0.4, (-0.1, 0, 0.1, 0, 0.1, 0.8, 0.6, 1, -0.6, 1, -0.1, 0.8)),
        ("polygon", 1, (-0.45, -1, 0.45, -1, 1, 0.15, -1, 0.15)),
    ]),
    "bottle": ((40, 185, 190), [
        ("polygon", 1, (-0.25, -1, 0.25, -1, 0.25, -0.5, 0.7, -0.2, 0.7, 1, -0.7, 1, -0.7, -0.2,
                        -0.25, -0.5)),
        ("polygon", 3, (-0.7, 0.15, 0.7, 0.15, 0.7, 0.55, -0.7, 0.55)),
    ]),
    "parcel": ((175, 115, 55), [
        ("polygon", 1, (-1, -0.85, 1, -0.85, 1, 1, -1, 1)),
        ("polygon", 1.4, (-0.18, -0.85, 0.18, -0.85, 0.18, 1, -0.18, 1)),
    ]),
}  # fmt: skip
KINDS = tuple(_KINDS)


@dataclass
class Prop:
    kind: str
    centre: Float[np.ndarray, "2"]
    radius: Float[np.ndarray, "2"]
    colour: Float[np.ndarray, "3"]

    @classmethod
    def random(cls, kind: str, radius: float, rng: np.random.Generator) -> "Prop":
        colour = np.array(_KINDS[kind][0]) + rng.uniform(-22, 22, 3)
        return cls(kind, np.zeros(2), radius * rng.uniform(0.85, 1.15, 2), colour)

    @property
    def box(self) -> Float[np.ndarray, "4"]:
        return np.concatenate([self.centre - self.radius, self.centre + self.radius])

    def draw(self, canvas: UInt8[np.ndarray, "h w 3"]) -> None:
        for shape, shade, numbers in _KINDS[self.kind][1]:
            colour = (self.colour * shade).clip(0, 255).tolist()
            points = np.reshape(numbers, (-1, 2)) * self.radius
            if shape == "polygon":
                outline = np.rint(points + self.centre).astype(np.int32)
            else:
                centre, axes = np.rint([points[0] + self.centre, points[1]]).astype(int).tolist()
                outline = cv2.ellipse2Poly(centre, axes, 0, 0, 360, 15)
            if shape == "ring":
                cv2.polylines(canvas, [outline], True, colour, 2, cv2.LINE_AA)
            else:
                cv2.fillPoly(canvas, [outline], colour, cv2.LINE_AA)
                cv2.polylines(canvas, [outline], True, (40, 40, 40), 1, cv2.LINE_AA)
