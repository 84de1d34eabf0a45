"""A room with a shelf and a counter, as layers around the figure."""

from collections.abc import Sequence

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.synthetic.figure import Figure
from tdattn_jax.synthetic.props import Prop

HEIGHT, WIDTH = 240, 320


def texture(rng: np.random.Generator, height: int, width: int) -> UInt8[np.ndarray, "h w 3"]:
    """A pale, blotchy, grainy wall, on which optical flow can see that nothing moves."""
    blotches = cv2.resize(
        rng.normal(0, 7, (5, 6, 3)), (width, height), interpolation=cv2.INTER_CUBIC
    )
    grain = cv2.resize(rng.normal(0, 4, (height // 4, width // 4)), (width, height))[..., None]
    base = rng.uniform(150, 225) + rng.uniform(-20, 20, 3)
    return (base + blotches + grain).clip(0, 255).astype(np.uint8)


class Room:
    def __init__(self, rng: np.random.Generator, screen_x: float | None) -> None:
        """A screen at `screen_x` hides the figure from the camera, but not from the pose table."""
        self.levels = (int(rng.integers(58, 72)), int(rng.integers(166, 182)))
        self.places: list[Float[np.ndarray, "2"]] = [
            np.array([x + rng.uniform(-7, 7), level])
            for level in self.levels
            for x in np.linspace(34, WIDTH - 34, 5)
        ]
        self._wall = texture(rng, HEIGHT, WIDTH)
        self._wood = (rng.uniform(70, 140) * np.array([1.15, 1, 0.85])).tolist()
        self._wall[218:] = self._wood
        for x, y in rng.integers((0, 80), (WIDTH - 40, 120), (rng.integers(4), 2)).tolist():
            shade = (self._wall[y, x] * rng.uniform(0.7, 1.1, 3)).clip(0, 255).tolist()
            cv2.rectangle(self._wall, (x, y), (x + 36, y + 26), shade, int(rng.choice([-1, 2])))
        self._screen = texture(rng, HEIGHT, WIDTH)
        self._screen[:, ::12] //= 2
        x = -100 if screen_x is None else round(screen_x)
        self._screened = np.s_[30:222, max(x - 82, 0) : max(x + 82, 0)]
        self._post_x = int(rng.integers(-WIDTH, WIDTH))

    def draw(self, figure: Figure, props: Sequence[Prop]) -> UInt8[np.ndarray, "h w 3"]:
        canvas = self._wall.copy()
        figure.draw(canvas)
        canvas[self._screened] = self._screen[self._screened]
        for level, thickness in zip(self.levels, (3, 9), strict=True):
            canvas[level : level + thickness] = self._wood
        for prop in props:
            prop.draw(canvas)
        cv2.rectangle(canvas, (self._post_x, 0), (self._post_x + 9, HEIGHT), self._wood, -1)
        return canvas
