"""Identities for given boxes that come without them."""

import itertools
from dataclasses import replace

import numpy as np

from tdattn_jax.geometry import boxes
from tdattn_jax.geometry.matching import match
from tdattn_jax.scene.candidates import Candidates, boxes_of


class Identities:
    """Names each nameless box after the nearby one with its label in the last frame, or anew."""

    def __init__(self) -> None:
        self._last: Candidates = ()
        self._numbers = itertools.count(1)

    def __call__(self, candidates: Candidates) -> Candidates:
        nameless = [each for each in candidates if not each.id]
        taken = {each.id for each in candidates}
        free = [each for each in self._last if each.id not in taken]

        alike = np.array([e.label for e in nameless], str)[:, None] == np.array(
            [e.label for e in free], str
        )
        # A small, quick object leaves its own box within a frame, so the boxes are enlarged.
        near, far = (
            boxes.iou(boxes.scaled(boxes_of(nameless), n), boxes.scaled(boxes_of(free), n))
            for n in (2, 6)
        )
        pairs = match((near + far / 4) * (alike | (near > 0.5)), 0.02)
        ids = (
            free[pairs[n]].id if n in pairs else f"#{next(self._numbers)}"
            for n in itertools.count()
        )
        named = tuple(each if each.id else replace(each, id=next(ids)) for each in candidates)
        self._last = named or self._last
        return named
