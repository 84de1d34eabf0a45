"""When the detector runs: soon after something changes, within a budget."""

import cv2
import numpy as np
from jaxtyping import UInt8

from tdattn_jax.media.pictures import resize

_GLIMPSE = (36, 64)
_CHANGED_LEVELS, _CHANGED_SHARE = 20, 0.01
"""A scene has changed when this share of it differs by this many levels from the key frame."""
_CUT_LEVELS = 45
"""A mean change of this many levels between two frames is a cut to another scene."""
_MOST_CREDIT = 8
"""Detections that a still stretch can save up for the next movement."""
_SHORTEST, _LONGEST = 0.35, 4
"""The time between key frames, in multiples of the mean."""


class KeyFrames:
    """Give it a video's frames in order."""

    def __init__(self, every_s: float) -> None:
        self._every_s, self._credit = every_s, float(_MOST_CREDIT)
        self._last: tuple[float, np.ndarray] | None = None
        self._key: tuple[float, np.ndarray] | None = None

    def advance(self, rgb: UInt8[np.ndarray, "h w 3"], time_s: float) -> bool:
        """Returns whether this frame starts another scene."""
        last, self._last = self._last, (time_s, resize(rgb, *_GLIMPSE))
        if last:
            self._credit = min(_MOST_CREDIT, self._credit + abs(time_s - last[0]) / self._every_s)
        is_cut = not last or cv2.absdiff(last[1], self._last[1]).mean() > _CUT_LEVELS
        self._key = None if is_cut else self._key
        return is_cut

    def charge(self, detections: float) -> None:
        self._credit -= detections

    def request(self) -> None:
        """Makes the next frame that is free for it a key frame."""
        self._key = None

    def take(self) -> bool:
        """Whether the latest frame is a key frame. If so, its detection is paid for."""
        assert self._last
        if self._key:
            age = abs(self._last[0] - self._key[0]) / self._every_s
            difference = cv2.absdiff(self._key[1], self._last[1]).max(-1)
            changed = (difference > _CHANGED_LEVELS).mean() > _CHANGED_SHARE
            if self._credit < 1 or age < (_SHORTEST if changed else _LONGEST):
                return False
        self._key, self._credit = self._last, max(self._credit - 1, 0)
        return True
