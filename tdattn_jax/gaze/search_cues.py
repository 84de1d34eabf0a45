"""Where the thing is that a task asks to find. A search ends on it, unlike the look at a scene."""

import re

import numpy as np
from jaxtyping import Float
from scipy.special import expit, softmax

from tdattn_jax.configs.gaze import GazeConfig
from tdattn_jax.gaze.grounding_cues import FOUND
from tdattn_jax.gaze.painting import Brushes, as_maps
from tdattn_jax.gaze.thing_cues import PROMPT
from tdattn_jax.perception import owl_model
from tdattn_jax.perception.vocabulary import noun_phrases
from tdattn_jax.scene.scene import Scene

NAMES = ("is found", "target", "target's density", "found target", "found target's density")
_REQUEST = re.compile(
    r"\W*(please,? |(can|could) you |try to )*(find|locate|spot|search( for)?|look (for|at)"
    r"|point (to|at)|pick up|grab|fetch|show me|where(['’]s| is| are)|(is|are) there)\b",
    re.IGNORECASE,
)
_VAGUE = {"object", "objects", "item", "items", "target", "scene", "image", "picture", "video"}
_SHARPNESS = 8
"""Only the regions that match about as well as the best one count."""


def search_target(task: str) -> str:
    """ "remote control" for "Find the remote control on the table". Empty if none is named."""
    request = _REQUEST.match(task)
    phrases = noun_phrases(task[request.end() :]) if request else ()
    return phrases[0] if phrases and phrases[0] not in _VAGUE else ""


def maps(
    scene: Scene, shape: tuple[int, int], config: GazeConfig, wraps: bool
) -> Float[np.ndarray, "h w names"]:
    assert scene.regions
    if not (target := search_target(scene.text)):
        return np.zeros((*shape, len(NAMES)), np.float32)
    query = owl_model.embed_texts(config.perception.detector, (PROMPT.format(target),))
    logits = scene.regions.logits(query)[:, 0]
    shares, found = softmax(_SHARPNESS * logits), expit(2 * (logits.max() - FOUND) + 2)

    brushes = Brushes(scene.regions.boxes, shape, wraps)
    blobs = shares @ brushes.blobs
    painted = np.stack([2 * blobs / blobs.max().clip(0.1), np.log1p(shares @ brushes.densities)])
    return as_maps(np.vstack([np.full_like(blobs, found), painted, found * painted]), shape)
