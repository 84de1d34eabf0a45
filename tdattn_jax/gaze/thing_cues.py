"""Where the kinds of things are that draw the eye whatever the task, and what each place shows."""

import itertools

import numpy as np
from jaxtyping import Float, Int8
from scipy.special import expit

from tdattn_jax.configs.gaze import GazeConfig
from tdattn_jax.gaze.painting import Brushes, as_maps
from tdattn_jax.perception import owl_model
from tdattn_jax.scene.regions import Regions
from tdattn_jax.scene.scene import Scene
from tdattn_jax.system.errors import UserError

_KINDS = {
    "face": ("face", "human face", "head"),
    "person": ("person", "man", "woman", "child"),
    "eye": ("eye", "mouth"),
    "hand": ("hand",),
    "text": ("text", "sign", "logo", "number", "label"),
    "animal": ("animal", "dog", "cat", "bird", "horse"),
    "vehicle": ("vehicle", "car", "bus", "bicycle"),
    "food": ("food", "fruit", "drink"),
    "screen": ("screen", "phone", "laptop", "book", "picture"),
    "toy": ("ball", "toy", "sports equipment", "tool"),
    "object": ("object", "container", "device", "bag", "furniture"),
}
_ALL_KINDS = (*_KINDS, "anything")
_FILLED = ("face", "person", "text", "animal", "anything")
NAMES = (
    *(f"{kind}, {style}" for style in ("blobs", "density") for kind in _ALL_KINDS),
    *(f"{kind}, filled" for kind in _FILLED),
)
EMBEDDING_SIZE, EMBEDDING_UNITS = 512, 256
"""An embedding of length 1 is stored in whole multiples of one over the units."""
APPEARANCE_STRIDE = 16
PROMPT = "a photo of a {}"
_EVEN_ODDS = -2.5
"""The logit at which a region counts half."""
_NOTHING = 0.3
"""The weight of an empty embedding in each place's mean, which so fades away from all things."""


def maps(
    scene: Scene, shape: tuple[int, int], config: GazeConfig, wraps: bool
) -> Float[np.ndarray, "h w names"]:
    assert scene.regions
    brushes = Brushes(scene.regions.boxes, shape, wraps)
    weights = presence(kind_logits(scene.regions, config.perception.detector)).T
    shares = weights / (weights.sum(1, keepdims=True) + 0.5)  # One face among many draws less.
    filled = weights[[_ALL_KINDS.index(kind) for kind in _FILLED]]
    painted = [
        np.log1p(2 * weights @ brushes.blobs),
        np.log1p(shares @ brushes.densities) / 2,
        np.log1p(2 * filled @ brushes.fills),
    ]
    return as_maps(np.concatenate(painted), shape)


def appearance_shape(size: tuple[int, int]) -> tuple[int, int, int]:
    return size[0] // APPEARANCE_STRIDE, size[1] // APPEARANCE_STRIDE, EMBEDDING_SIZE


def appearance(scene: Scene, config: GazeConfig, wraps: bool) -> Int8[np.ndarray, "h w embedding"]:
    """At each place, the mean of the detector's embeddings of the things around it."""
    assert scene.regions
    shape = appearance_shape(scene.image.shape[:2])[:2]
    detector, embeddings = config.perception.detector, scene.regions.embeddings
    if embeddings.shape[1] != EMBEDDING_SIZE:
        raise UserError(
            f"The cues 'things' need embeddings of {EMBEDDING_SIZE} numbers, and those of "
            f"{detector} have {embeddings.shape[1]}. Name a base-size OWL-ViT as the detector."
        )
    weights = presence(kind_logits(scene.regions, detector)[:, -1:])
    weights = (weights * Brushes(scene.regions.boxes, shape, wraps).blobs).T
    mean = weights @ embeddings / (weights.sum(1, keepdims=True) + _NOTHING)
    return np.rint(mean * EMBEDDING_UNITS).clip(-127, 127).astype(np.int8).reshape(*shape, -1)


def kind_logits(regions: Regions, detector: str) -> Float[np.ndarray, "regions kinds"]:
    """The last column is the best of the others."""
    prompts = tuple(PROMPT.format(word) for word in itertools.chain(*_KINDS.values()))
    starts = np.cumsum([0, *map(len, _KINDS.values())])[:-1]
    best = np.maximum.reduceat(regions.logits(owl_model.embed_texts(detector, prompts)), starts, 1)
    return np.c_[best, best.max(1)]


def presence(logits: np.ndarray) -> np.ndarray:
    return expit((logits - _EVEN_ODDS).clip(-20))
