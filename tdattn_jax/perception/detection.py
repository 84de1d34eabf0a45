"""Objects of any kind, people and hands in one frame, by OWL-ViT."""

import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, UInt8

from tdattn_jax.geometry import boxes
from tdattn_jax.media.pictures import resize
from tdattn_jax.perception import owl_model
from tdattn_jax.perception.crops import sigmoid
from tdattn_jax.perception.vocabulary import BACKGROUND, BODY, GENERAL, OBJECT, THINGS, WORDS
from tdattn_jax.scene.candidates import Candidate

_LEAST_SCORE = 0.2
_PATCH = 32
"""The side of the detector's patches, in pixels."""
_TRAINED_GRID = 24
"""The patches along each side of the pictures that it was trained on."""
_SLACK, _SLACK_SHARE, _LEAST_KEPT = 0.13, 0.015, 0.7
"""Its boxes are this many patches, and this share, longer and wider than hand-drawn ones. On a
small thing, that is the difference between a hit and a miss."""
_WIDE, _LEAST_WIDE = 16 / 9, 1.55
"""The aspect ratio that a wide frame is detected at, and that from which a frame counts as wide."""

# The rest are logits, or differences of logits.
_SCORE_OFFSET = 4.5
"""OWL-ViT's own probabilities are low: real objects start at about 0.01, which becomes 0.5."""
_BACKGROUND_MARGIN = 1.5
"""A box is background only if it is clearly more like that than like any object."""
_SURE, _LEAD = -2.0, 0.6
"""A word of ours is a label only if it fits this well, and this much better than any other. Nine in
ten such labels are right; the others would be guesses, and are `object`."""
_NAME_FLOOR, _NAME_MARGIN, _NAME_SPREAD = -3.8, 1.8, 1.2
"""A user's name matches a box if it reaches the floor, is within the margin of the box's best word,
and is within the spread of the box that fits the name best."""

Logits = Float[np.ndarray, "boxes words"]


def detect(
    rgb: UInt8[np.ndarray, "h w 3"],
    model: str,
    size: tuple[int, int],
    names: Sequence[str] = (),
    keep_shape: bool = False,
) -> list[Candidate]:
    """Every box that may be something, the surest first. Duplicates are not yet suppressed.

    `names` are looked for beside the general words, and label the boxes that match them. The
    frame is stretched to `size`, which shows small things best. With `keep_shape` it is fitted into
    `size`: for 16:9 that is 0.58 of the work, and a ball does not become a frisbee.
    """
    names = tuple(name for name in names if name.lower() not in (*BODY, OBJECT))
    queries = [owl_model.embed_words(model, words) for words in (WORDS, names) if words]
    fitted = _fitted(rgb.shape[:2], size) if keep_shape else size
    found = owl_model.propose(model, resize(rgb, *fitted), None if fitted == size else size)
    logits = (found.embeddings @ np.concatenate(queries).T + found.shift) * found.scale

    labels, best = _classify(np.asarray(logits), names)
    scores = sigmoid(best + _SCORE_OFFSET)
    corners = _tightened(np.asarray(found.boxes), fitted, size).clip(0, 1)
    corners *= np.tile(rgb.shape[1::-1], 2)
    wanted = (labels != "") & (scores >= _LEAST_SCORE) & (boxes.area(corners) > 0)
    return [
        Candidate(
            boxes.as_box(corners[index]),
            str(labels[index]),
            float(scores[index]),
            embedding=np.array(found.embeddings[index]),
        )
        for index in np.argsort(-scores, kind="stable")
        if wanted[index]
    ]


def _fitted(frame: tuple[int, ...], size: tuple[int, int]) -> tuple[int, int]:
    """Only wide or tall frames gain enough. They share one shape, and so one compilation."""
    height, width = frame
    short_height, short_width = (_PATCH * math.ceil(side / _WIDE / _PATCH) for side in size)
    if width / height >= _LEAST_WIDE * size[1] / size[0]:
        return short_height, size[1]
    if height / width >= _LEAST_WIDE * size[0] / size[1]:
        return size[0], short_width
    return size


def _tightened(
    corners: Float[np.ndarray, "n 4"], picture: tuple[int, int], canvas: tuple[int, int]
) -> Float[np.ndarray, "n 4"]:
    """Without the detector's slack, in the picture's unit square.

    It has learnt to go back from a patch's corner to its centre by half a patch of the trained
    grid, so on a coarser grid its boxes also lie too far right and down.
    """
    patch, grid = _PATCH / np.array(picture[::-1]), np.array(canvas[::-1]) / _PATCH
    centres = boxes.centre(corners) - patch * (1 - grid / _TRAINED_GRID) / 2
    sides = corners[:, 2:] - corners[:, :2]
    sides = np.maximum(sides * (1 - _SLACK_SHARE) - _SLACK * patch, _LEAST_KEPT * sides)
    return np.c_[centres - sides / 2, centres + sides / 2]


def _classify(logits: Logits, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each box's label, empty for background, and its logit."""
    ends = np.cumsum([len(BODY), len(BACKGROUND), len(GENERAL), len(THINGS)])
    body, background, general, things, named = np.split(logits, ends, axis=1)
    as_object = np.concatenate([general, things, named], axis=1).max(1)

    words = np.array(list(THINGS.values()), object)
    word = words[things.argmax(1)]
    runner_up = np.where(words == word[:, None], -np.inf, things).max(1)
    labels = np.where(things.max(1) >= np.maximum(_SURE, runner_up + _LEAD), word, OBJECT)
    labels[background.max(1) > as_object + _BACKGROUND_MARGIN] = ""

    if names:
        least = np.maximum(as_object[:, None] - _NAME_MARGIN, named.max(0) - _NAME_SPREAD)
        named = np.where(named >= least.clip(_NAME_FLOOR), named, -np.inf)
        matches = np.isfinite(named.max(1))
        labels[matches] = np.array(names, object)[named.argmax(1)][matches]

    is_body = body.max(1) > np.maximum(as_object, background.max(1) - _BACKGROUND_MARGIN)
    labels[is_body] = np.array(list(BODY.values()), object)[body.argmax(1)][is_body]
    return labels, np.where(is_body, body.max(1), as_object)
