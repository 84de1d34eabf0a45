"""Where the things are that the task names: the detector's regions, weighed by its words."""

import numpy as np
from jaxtyping import Float
from scipy.special import expit

from tdattn_jax.configs.gaze import GazeConfig
from tdattn_jax.gaze.painting import Brushes, as_maps
from tdattn_jax.gaze.thing_cues import PROMPT, kind_logits, presence
from tdattn_jax.perception import owl_model
from tdattn_jax.perception.vocabulary import noun_phrases
from tdattn_jax.scene.scene import Scene

_PARTS = ("sentence", "first phrase", "later phrases", "mean word", "best word")
_STYLES = ("best", "sure best", "density", "sure density", "filled", "all", "specific")
NAMES = (*(f"{part}, {style}" for part in _PARTS for style in _STYLES), "has words", "one thing")
_SHARPNESS = 1.5
"""How much the regions that match a query best outweigh the rest, for each unit of the logit."""
FOUND = -3.5
"""The logit of a best match at which the thing is as likely to be there as not."""
_MOST_WORDS = 32


def maps(
    scene: Scene, shape: tuple[int, int], config: GazeConfig, wraps: bool
) -> Float[np.ndarray, "h w names"]:
    """The detector reads only 16 tokens, so each phrase and each word is also looked for alone."""
    assert scene.regions
    if not (text := scene.text.strip()):
        return np.zeros((*shape, len(NAMES)), np.float32)
    phrases = noun_phrases(text)
    words = tuple(dict.fromkeys(" ".join(phrases).split()))[:_MOST_WORDS]
    names = tuple(dict.fromkeys((*phrases, *words)))

    detector = config.perception.detector
    queries = owl_model.embed_texts(detector, (text, *map(PROMPT.format, names)))
    brushes = Brushes(scene.regions.boxes, shape, wraps)
    anything = kind_logits(scene.regions, detector)[:, -1]
    painted = _painted(scene.regions.logits(queries).T, anything, brushes)

    # A text in which no English noun is found stands in for its own parts.
    by_phrase, by_word = (
        painted[[1 + names.index(name) for name in each] or [0]] for each in (phrases, words)
    )
    later = by_phrase[1:].max(0, initial=0)
    parts = np.concatenate([painted[0], by_phrase[0], later, by_word.mean(0), by_word.max(0)])
    constants = np.outer([1, 1 / len(by_phrase)], np.ones(parts.shape[1]))
    return as_maps(np.concatenate([parts, constants]), shape)


def _painted(
    logits: Float[np.ndarray, "queries regions"],
    anything: Float[np.ndarray, "regions"],
    brushes: Brushes,
) -> Float[np.ndarray, "queries styles cells"]:
    """`anything` is each region's best match to a general word."""
    best = logits.max(1, keepdims=True)
    weights, sure = np.exp(_SHARPNESS * (logits - best).clip(-12)), expit(best - FOUND)
    shares = weights / weights.sum(1, keepdims=True)
    specific = shares * np.exp((logits - anything).clip(-12, 0))

    def to_peak(maps: np.ndarray) -> np.ndarray:
        return maps / maps.max(1, keepdims=True).clip(0.5)

    blobs, density = to_peak(weights @ brushes.blobs), shares @ brushes.densities
    styles = [
        blobs,
        sure * blobs,
        np.log1p(density) / 2,
        np.log1p(sure * density) / 2,
        sure * to_peak(weights @ brushes.fills),
        np.log1p(2 * presence(logits) @ brushes.blobs),
        np.log1p(sure * specific @ brushes.densities) / 2,
    ]
    return np.stack(styles, 1)
