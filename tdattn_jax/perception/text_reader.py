"""Reading the words in a picture with PP-OCRv6: find the lines, then spell each one."""

import hashlib
import itertools
import re
from collections.abc import Iterator

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.configs.gaze import TEXT_READER
from tdattn_jax.geometry.boxes import as_box
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception import text_models
from tdattn_jax.scene.words import MAX_WORDS, Word, Words

Corners = Float[np.ndarray, "4 2"]
"""Of a line as it is read: top left, top right, bottom right, bottom left."""

_LEAST_LONG_SIDE, _MOST_SHORT_SIDE, _MOST_PIXELS = 960, 1088, 4e6
"""Of what the detector sees. A long page keeps its width, so that its print stays legible."""
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
_TEXT_PIXEL, _TEXT_LINE, _SURE_READING = 0.3, 0.5, 0.6
"""The least probability of a pixel, of a line's pixels on average, and of its characters."""
_UNSHRINK = 1.5
"""The detector marks a line's core. Its margin is this times the core's area over its outline."""
_LEVEL_DEGREES = 8
_LINE_HEIGHT, _LONGEST_LINE = 48, 3200
_MOST_LINES = 1500
_REMEMBERED = 256
_THUMBNAIL, _CHANGED_LEVELS, _CHANGED_SHARE, _READ_EVERY_S = 96, 16, 0.01, 1.0

_read_before: dict[tuple[str, tuple[int, ...], bytes], Words] = {}


def read_words(rgb: UInt8[np.ndarray, "h w 3"], source: str = TEXT_READER) -> Words:
    """Each word with its box. `source` is `pp-ocrv6`, or a folder that holds the models.

    `scene.words.lines_of` puts the words together again. A picture that was read lately is not
    read again, since one chart has many questions.
    """
    key = source, rgb.shape, hashlib.sha256(np.ascontiguousarray(rgb).data).digest()
    if (words := _read_before.get(key)) is None:
        models = text_models.load(source)
        lines = itertools.islice(_find_lines(models, rgb), _MOST_LINES)
        words = tuple(word for line in lines for word in _read_line(models, rgb, line))[:MAX_WORDS]
        if len(_read_before) >= _REMEMBERED:
            _read_before.clear()
        _read_before[key] = words
    return words


class WordTracker:
    """Give it one video's frames in order. It reads again only after the picture has changed."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._last: tuple[float, np.ndarray, Words] | None = None

    def __call__(self, frame: Frame) -> Words:
        small = resize(frame.rgb, _THUMBNAIL, _THUMBNAIL).astype(np.int16)
        if self._last:
            time_s, before, words = self._last
            changed = (abs(small - before).max(-1) > _CHANGED_LEVELS).mean() > _CHANGED_SHARE
            if not changed or 0 <= frame.time_s - time_s < _READ_EVERY_S:
                return words
        self._last = frame.time_s, small, read_words(frame.rgb, self._source)
        return self._last[2]


def _find_lines(models: text_models.TextModels, rgb: np.ndarray) -> Iterator[Corners]:
    size = np.array(rgb.shape[:2])
    scale = min(
        max(1, _LEAST_LONG_SIDE / size.max()),
        _MOST_SHORT_SIDE / size.min(),
        np.sqrt(_MOST_PIXELS / size.prod()),
    )
    height, width = (32 * np.round(size * scale / 32).clip(1).astype(int)).tolist()
    pixels = (resize(rgb, height, width)[..., ::-1] - _MEAN) / _DEVIATION
    chance = text_models.run(models.detector, pixels)[0]

    count, labels, places, _ = cv2.connectedComponentsWithStats(np.uint8(chance > _TEXT_PIXEL))
    for label, (x, y, across, down, _) in zip(range(1, count), places[1:], strict=True):
        window = np.s_[y : y + down, x : x + across]
        inside = labels[window] == label
        if min(across, down) >= 3 and chance[window][inside].mean() >= _TEXT_LINE:
            points = np.argwhere(inside)[:, ::-1] + (x + 0.5, y + 0.5)
            yield _around(points) * size[::-1] / (width, height)


def _around(points: Float[np.ndarray, "n 2"]) -> Corners:
    """The rectangle of a line with this core, level unless the core is long and clearly slanted."""
    _, (one, other), degrees = cv2.minAreaRect(points.astype(np.float32))
    degrees = (degrees + 90 * (other > one) + 90) % 180 - 90
    extent = np.ptp(points, axis=0) + 1
    if max(one, other) < 2 * min(one, other) or abs(degrees) < _LEVEL_DEGREES * min(
        1, 60 / extent[0]
    ):
        degrees = 0
    elif abs(degrees) > 90 - _LEVEL_DEGREES:
        degrees = -90

    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    axes = np.array([[cos, sin], [-sin, cos]])
    low, high = (points @ axes.T).min(0) - 0.5, (points @ axes.T).max(0) + 0.5
    margin = _UNSHRINK * (high - low).prod() / (2 * (high - low).sum())
    (left, top), (right, bottom) = low - margin, high + margin
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ axes


def _read_line(models: text_models.TextModels, rgb: np.ndarray, corners: Corners) -> list[Word]:
    """An upright line may read upwards or downwards, or be one tall character."""
    along = corners[1] - corners[0]
    turns = (0, 2, 1) if abs(along[1]) > 4 * abs(along[0]) else (0,)
    readings = [_spell(models, rgb, np.roll(corners, -turn, axis=0)) for turn in turns]
    confidence, words = max(readings, key=lambda reading: reading[0])
    return words if confidence >= _SURE_READING else []


def _spell(
    models: text_models.TextModels, rgb: np.ndarray, corners: Corners
) -> tuple[float, list[Word]]:
    """The mean probability of the characters, and the words, placed where those were seen."""
    chances = text_models.run(models.recogniser, _straightened(rgb, corners)[..., ::-1] / 127.5 - 1)
    classes = chances.argmax(1)
    steps = np.flatnonzero((classes != 0) & (np.diff(classes, prepend=0) != 0))
    if not len(steps):
        return 0, []
    text = "".join(models.characters[index][0] for index in classes[steps])
    centres = (steps + 0.5) / len(classes)
    half_letter = np.median(np.diff(centres)) / 2 if len(steps) > 1 else 0.5

    words = []
    for found in re.finditer(r"\S+", text):
        span = centres[found.start()] - half_letter, centres[found.end() - 1] + half_letter
        shifts = np.clip(span, 0, 1)[:, None, None] * (corners[1] - corners[0])
        own = (corners[[0, 3]] + shifts).reshape(4, 2).clip(0, rgb.shape[1::-1])
        if (own.max(0) > own.min(0)).all():
            words.append(Word(as_box([*own.min(0), *own.max(0)]), found.group()))
    return float(chances[steps, classes[steps]].mean()), words


def _straightened(rgb: np.ndarray, corners: Corners) -> np.ndarray:
    across, down = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)
    width = int(np.clip(8 * round(_LINE_HEIGHT * across / down / 8), 16, _LONGEST_LINE))
    # Large print is cut out at its own size and then shrunk, since warping does not average.
    size = np.ceil(np.array([width, _LINE_HEIGHT]) * max(1, down / _LINE_HEIGHT)).astype(int)
    target = np.array([[0, 0], [1, 0], [1, 1]]) * size
    matrix = cv2.getAffineTransform(np.float32(corners[:3] - 0.5), np.float32(target - 0.5))
    line = cv2.warpAffine(
        rgb, matrix, size.tolist(), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return resize(line, _LINE_HEIGHT, width)
