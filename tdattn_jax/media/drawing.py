"""Marks on a frame. Positions are in the unit square; sizes follow the canvas."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.geometry.skeleton import LIMBS, MIN_SCORE
from tdattn_jax.media.fonts import font_runs
from tdattn_jax.media.pictures import resize
from tdattn_jax.system.files import readable_name

Colour = tuple[int, int, int]
Point = Sequence[float] | np.ndarray

WHITE, INK, GREY = (255, 255, 255), (24, 24, 28), (190, 190, 190)
PALETTE: tuple[Colour, ...] = ((0, 230, 140), (70, 180, 255), (255, 110, 210), (255, 215, 60))
_FONT = cv2.FontFace("sans")
_IN_FONT = re.compile("[ -~¡-ÿ…–−]*")
"""Text that OpenCV's own font is sure to have, and for which no other is loaded."""
_LEVELS = np.arange(256, dtype=np.uint8)[:, None]
_HEAT = cv2.applyColorMap(96 + (_LEVELS * 0.56).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]


class Canvas:
    """A copy of a frame, scaled so that its longer side lies within `sides`."""

    def __init__(
        self, rgb: UInt8[np.ndarray, "h w 3"], sides: tuple[int, int] = (640, 1280)
    ) -> None:
        longer = max(rgb.shape[:2])
        height, width = (max(2, round(s * np.clip(longer, *sides) / longer)) for s in rgb.shape[:2])
        self.pixels = resize(rgb, height, width)
        self._stroke = max(1, round(max(height, width) / 640))
        self._font_size = max(12, round(max(height, width) / 46))

    def heat(self, values: Float[np.ndarray, "H W"]) -> None:
        """Values from 0 (clear) to 1."""
        height, width, _ = self.pixels.shape
        levels = cv2.resize((values.clip(0, 1) * 255).astype(np.uint8), (width, height))
        x, y, w, h = cv2.boundingRect(cv2.compare(levels, 3, cv2.CMP_GT))
        if w and h:
            levels, area = levels[y : y + h, x : x + w], self.pixels[y : y + h, x : x + w]
            paint = cv2.applyColorMap(levels, np.ascontiguousarray(_HEAT))
            opacity = levels * np.float32(0.6 / 255)
            area[:] = cv2.blendLinear(paint, area, opacity, 1 - opacity)

    def line(self, start: Point, end: Point, colour: Colour, weight: int = 1) -> None:
        ends = self._at(start), self._at(end)
        cv2.line(self.pixels, *ends, colour, weight * self._stroke, cv2.LINE_AA)

    def dot(self, centre: Point, colour: Colour) -> None:
        for radius, fill in ((4, INK), (3, colour)):
            cv2.circle(self.pixels, self._at(centre), radius * self._stroke, fill, -1, cv2.LINE_AA)

    def box(self, box: Point, colour: Colour, label: str = "", weight: int = 1) -> None:
        corner, opposite = self._at(box[:2]), self._at(box[2:])
        cv2.rectangle(self.pixels, corner, opposite, colour, weight * self._stroke)
        if label:  # The top line is the caption's.
            line = self._line_height
            self._tag(label, corner[0], max(line, corner[1] - line), INK, colour)

    def skeleton(self, pose: Float[np.ndarray, "joints 3"], colour: Colour) -> None:
        for start, end in pose[LIMBS]:
            if min(start[2], end[2]) >= MIN_SCORE:
                self.line(start[:2], end[:2], colour, weight=2)

    def caption(self, text: str, bottom: bool = False) -> None:
        if text:
            self._tag(text, 0, len(self.pixels) if bottom else 0, WHITE, INK)

    @property
    def _line_height(self) -> int:
        return round(1.4 * self._font_size)

    def _at(self, point: Point) -> tuple[int, int]:
        x, y = np.clip(point, -4, 4) * self.pixels.shape[1::-1]
        return round(x), round(y)

    def _tag(self, text: str, x: int, y: int, colour: Colour, ground: Colour) -> None:
        """One line of text on a plate, moved and shortened to fit the canvas."""
        rows, columns, _ = self.pixels.shape
        size, height = self._font_size, self._line_height
        text, width = _shortened(text, columns, size)
        x, y = max(0, min(x, columns - width)), max(0, min(y, rows - height))
        cv2.rectangle(self.pixels, (x, y), (x + width, y + height), ground, -1)
        write(self.pixels, text, x + size // 4, y + size + 1, colour, size)


def caption_strip(text: str, width: int, size: int) -> UInt8[np.ndarray, "h width 3"]:
    """One line of text, to stand above or below a picture."""
    strip = np.full((round(1.6 * size), width, 3), INK, np.uint8)
    write(strip, _shortened(text, width, size)[0], size // 2, round(1.2 * size), WHITE, size)
    return strip


def _shortened(text: str, columns: int, size: int) -> tuple[str, int]:
    """As much of the text as fits on one line, and its width with a margin."""
    text = " ".join(text.split())[:200]

    def width() -> int:
        return sum(run_width for _, _, run_width in _laid_out(text, size)) + size // 2

    while width() > columns and len(text) > 2:
        text = text[: min(len(text) - 2, len(text) * columns // width())] + "…"
    return text, width()


def write(pixels: np.ndarray, text: str, x: int, baseline: int, colour: Colour, size: int) -> None:
    """One line, in any script that an installed font has."""
    for font, run, width in _laid_out(text, size):
        cv2.putText(pixels, run, (x, baseline), colour, font, size)
        x += width


@functools.lru_cache(maxsize=1024)
def _laid_out(text: str, size: int) -> list[tuple[cv2.FontFace, str, int]]:
    """Runs of one font each, with their widths."""
    text = readable_name(text)
    plain = _IN_FONT.fullmatch(text)
    runs = [(_FONT, text)] if plain else [(_face(font), run) for font, run in font_runs(text)]
    return [(f, run, cv2.getTextSize((0, 0), run, (0, 0), f, size)[2]) for f, run in runs if run]


@functools.cache
def _face(font: Path) -> cv2.FontFace:
    return cv2.FontFace(str(font))


def mosaic(tiles: Sequence[UInt8[np.ndarray, "h w 3"]], columns: int) -> UInt8[np.ndarray, "H W 3"]:
    """Pictures of any sizes, in rows."""
    height, width = np.max([tile.shape[:2] for tile in tiles], axis=0)
    columns = min(columns, len(tiles))
    sheet = np.full((-(-len(tiles) // columns) * height, columns * width, 3), INK, np.uint8)
    for index, tile in enumerate(tiles):
        top, left = index // columns * height, index % columns * width
        sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
    return sheet
