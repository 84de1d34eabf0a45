"""What a key frame shows: a look at the whole of it, and a closer one at small hands."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from jaxtyping import Float

from tdattn_jax.geometry import boxes
from tdattn_jax.perception.appearance import Picture
from tdattn_jax.perception.tracks import kind_of, odds
from tdattn_jax.perception.vocabulary import OBJECT, PERSON
from tdattn_jax.scene.candidates import Candidate, boxes_of

View = Literal["stretched", "fitted", "crop"]
"""The whole frame, stretched to the detector's size or in its own shape; or a small part of it."""
Detect = Callable[[Picture, tuple[str, ...], View], Sequence[Candidate]]
"""From a picture, the names to look for, and the kind of view, to every possible box."""
Boxes = Float[np.ndarray, "n 4"]

_DUPLICATE_IOU, _VOTING_IOU = 0.7, 0.5
_MOST_DETECTIONS = 120
_MOST_CROPS = 2
_MARGIN = 1.5
"""Around a person's hands, in widths of a hand."""
_LARGEST_CROP = 0.45
"""Its side over the frame's. A larger one would show nothing that the first look did not."""
_PER_CROP = 6


def closer_look(
    detect: Detect, rgb: Picture, names: tuple[str, ...], hands: Sequence[Boxes]
) -> tuple[list[Candidate], int]:
    """The objects at each person's `hands`, if those are small, and how many crops that took."""
    found, crops, size = [], 0, np.array(rgb.shape[1::-1])
    for own in [each for each in hands if len(each)][:_MOST_CROPS]:
        both = boxes.around(own.reshape(-1, 2))
        side = round((both[2:] - both[:2]).max() + 2 * _MARGIN * boxes.side(own).mean())
        if not 0 < side < min(_LARGEST_CROP * np.sqrt(size.prod()), size.min()):
            continue
        crops += 1
        left, top = np.rint(boxes.centre(both) - side / 2).clip(0, size - side).astype(int)
        seen = _distinct(detect(rgb[top : top + side, left : left + side], names, "crop"))

        inside = boxes_of(seen)
        uncut = (inside.min(1) > 0.02 * side) & (inside.max(1) < 0.98 * side)
        placed = inside + np.tile((left, top), 2)
        wanted = uncut & (boxes.iou(placed, own) > 0.01).any(1)
        found += [
            replace(each, box=boxes.as_box(box))
            for each, box, is_wanted in zip(seen, placed, wanted, strict=True)
            if is_wanted and kind_of(each.label) == OBJECT
        ][:_PER_CROP]
    return found, crops


def best_detections(found: Sequence[Candidate], names: tuple[str, ...]) -> list[Candidate]:
    """Each thing once, the named first. A box around a person is no object, unless it is named."""
    kept = _voted(_distinct(found), found)
    people = boxes_of(each for each in kept if each.label == PERSON and each.score > 0.8)
    is_person = (boxes.iou(boxes_of(kept), people) > _DUPLICATE_IOU).any(1)
    kept = [
        each
        for each, overlaps in zip(kept, is_person, strict=True)
        if not overlaps or each.label in names or kind_of(each.label) != OBJECT
    ]
    return sorted(kept, key=lambda each: each.label not in names)[:_MOST_DETECTIONS]


def _voted(kept: Sequence[Candidate], found: Sequence[Candidate]) -> list[Candidate]:
    """Each box as the mean of its kind's boxes that overlap it, weighted by their odds.

    A surer box has no vote, or a part of a thing would become a copy of the whole.
    """
    (scores, kinds), (all_scores, all_kinds) = (
        (np.array([each.score for each in group]), [kind_of(each.label) for each in group])
        for group in (kept, found)
    )
    votes = (boxes.iou(boxes_of(kept), boxes_of(found)) > _VOTING_IOU) * odds(all_scores)
    votes *= np.equal.outer(kinds, all_kinds) & np.greater_equal.outer(scores, all_scores)
    means = votes @ boxes_of(found) / votes.sum(1, keepdims=True)
    return [replace(each, box=boxes.as_box(box)) for each, box in zip(kept, means, strict=True)]


def _distinct(found: Sequence[Candidate]) -> list[Candidate]:
    """The surest first, without the duplicates within each kind."""
    ranked, kept = sorted(found, key=lambda each: -each.score), set[Candidate]()
    for kind in {kind_of(each.label) for each in found}:
        alike = [each for each in ranked if kind_of(each.label) == kind]
        kept |= {alike[index] for index in boxes.suppress(boxes_of(alike), _DUPLICATE_IOU)}
    return [each for each in ranked if each in kept]
