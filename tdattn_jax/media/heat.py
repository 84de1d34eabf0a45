"""The colour scales of gaze maps. A colour means the same in every frame, panel and run."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.media.drawing import INK, WHITE, Colour, write

BLUE, ORANGE = (20, 110, 255), (255, 90, 0)
_SHARES = np.linspace(0, 1, 256, dtype=np.float32)
_MOST_OPAQUE, _COLOUR_KEPT = 0.62, 0.25
_DENSEST, _WIDEST_GAP = 16, 4
"""In multiples of a map's mean."""


@dataclass(frozen=True, eq=False)
class Scale:
    share: Callable[[np.ndarray], np.ndarray]
    """From values to places on the scale, which runs from 0 to 1."""
    colours: UInt8[np.ndarray, "256 3"]
    opacity: Float[np.ndarray, "256"]
    ticks: tuple[str, ...]
    """Evenly spaced along the scale. The steps between them are outlined."""
    title: str

    def painted(
        self, rgb: UInt8[np.ndarray, "h w 3"], values: np.ndarray
    ) -> UInt8[np.ndarray, "h w 3"]:
        """Over a nearly grey copy, so that the picture's own colours cannot pass for gaze."""
        grey = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        faded = cv2.addWeighted(rgb, _COLOUR_KEPT, grey, 1 - _COLOUR_KEPT, 0)
        shares = np.float32(self.share(values)).clip(-0.25, 1.25)
        levels = cv2.resize(255 * shares, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        levels = levels.clip(0, 255).astype(np.uint8)

        steps = cv2.LUT(levels, np.uint8(_SHARES * (len(self.ticks) - 1)))
        outline = cv2.morphologyEx(steps, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        opacity = cv2.LUT(levels, self.opacity)
        opacity[(outline > 0) & (opacity > _MOST_OPAQUE / 4)] = 1
        paint = cv2.applyColorMap(levels, self.colours[:, None])
        return cv2.blendLinear(paint, faded, opacity, 1 - opacity)

    def key(self, width: int, size: int) -> UInt8[np.ndarray, "h width 3"]:
        """A strip with the colours and their numbers, in print of this size."""
        strip, margin = np.full((3 * size, width, 3), INK, np.uint8), size // 2
        length = max(1, min(width - 2 * margin, 14 * size))
        levels = np.linspace(0, 255, length).astype(int)
        opacity = (self.opacity[levels, None] / _MOST_OPAQUE)[: max(0, width - margin)]
        bar = opacity * self.colours[levels[: len(opacity)]] + (1 - opacity) * 128
        strip[margin : margin + size, margin : margin + length] = bar

        for share, tick in zip(np.linspace(0, 1, len(self.ticks)), self.ticks, strict=True):
            x = margin + round(share * (length - 0.55 * size * len(tick)))
            write(strip, tick, x, 5 * size // 2 + 2, WHITE, size)
        write(strip, self.title, length + 3 * margin, margin + size - 1, WHITE, size)
        return strip


def _times_mean(values: np.ndarray) -> np.ndarray:
    return values / max(values.mean(), 1e-30)


def gap_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """What `DIFFERENCE` paints."""
    return _times_mean(first) - _times_mean(second)


def _two_sided(below: Colour, above: Colour) -> UInt8[np.ndarray, "256 3"]:
    return np.where(_SHARES[:, None] < 0.5, below, above).astype(np.uint8)


_PLASMA = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], cv2.COLORMAP_PLASMA)[
    :, 0, ::-1
]
DENSITY = Scale(
    share=lambda values: np.log(_times_mean(values).clip(1e-3)) / np.log(_DENSEST),
    colours=np.ascontiguousarray(_PLASMA),
    opacity=_MOST_OPAQUE * (_SHARES / 0.45).clip(0, 1),
    ticks=("1×", "2×", "4×", "8×", "16×"),
    title="an even spread of gaze",
)
DIFFERENCE = Scale(
    share=lambda gap: 0.5 + gap / (2 * _WIDEST_GAP),
    colours=_two_sided(ORANGE, BLUE),
    opacity=_MOST_OPAQUE * abs(2 * _SHARES - 1),
    ticks=("−4×", "−2×", "0", "2×", "4×"),
    title="an even spread of gaze",
)
