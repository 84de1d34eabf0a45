"""What each candidate is, as a vector that a task's sentence vector can be compared with."""

import functools
import threading
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.special import softmax

from tdattn_jax.backbones.sentences import SentenceEncoder
from tdattn_jax.perception import owl_model
from tdattn_jax.perception.vocabulary import (
    BACKGROUND,
    BODY,
    FACE,
    GENERAL,
    HAND,
    OBJECT,
    THINGS,
    WORDS,
)
from tdattn_jax.scene.candidates import Candidate, Candidates

_GROUP_STARTS = np.cumsum([0, len(BODY), len(BACKGROUND), len(GENERAL)])
KINDS = ("body", "background", "general", "thing")
"""The groups of the detector's words."""
_LABELS = {word: label for word, label in (BODY | THINGS).items() if label not in (HAND, FACE)}
_BY_LABEL = [WORDS.index(word) for word in sorted(_LABELS, key=_LABELS.__getitem__)]
_LABEL_STARTS = np.unique(sorted(_LABELS.values()), return_index=True)[1]
LABEL_COUNT = len(_LABEL_STARTS)
"""The kinds of thing that the detector has a name for, people among them."""
_SHARPNESS = 20.0
"""Turns the detector's cosines into logits, so that the best few words share a box."""
_REMEMBERED_LABELS = 4096


class Described(NamedTuple):
    vectors: Float[np.ndarray, "n d"]
    """Of length 1, or 0 for a nameless given box."""
    kinds: Float[np.ndarray, "n kinds"]
    """The shares of `KINDS`."""
    fits: Float[np.ndarray, "n labels"]
    """1 for the label that fits best, and less for the others."""


class Meanings:
    """A detected box is a mixture of the words that it looks like; a given box is its label."""

    def __init__(self, text_encoder: str) -> None:
        self._encoder = SentenceEncoder(text_encoder, None, "--text-encoder FOLDER")
        self._label = functools.lru_cache(_REMEMBERED_LABELS)(self._encode_label)
        self._lock = threading.Lock()  # Records are written by several threads.

    @property
    def size(self) -> int:
        return self._encoder.config.hidden_size

    def __call__(self, candidates: Candidates, detector: str) -> Described:
        vectors = np.zeros((len(candidates), self.size), np.float32)
        kinds = np.zeros((len(candidates), len(KINDS)), np.float32)
        cosines = np.zeros((len(candidates), len(WORDS)), np.float32)
        with self._lock:
            for row, each in enumerate(candidates):
                if _is_named(each):
                    vectors[row] = self._label(each.label)
                    cosines[row] = self._vocabulary[0] @ vectors[row]
            if rows := [n for n, each in enumerate(candidates) if each.embedding is not None]:
                embeddings = np.array([candidates[row].embedding for row in rows])
                cosines[rows] = embeddings @ owl_model.embed_words(detector, WORDS).T
                shares = softmax(_SHARPNESS * cosines[rows], 1)
                vectors[rows] += _unit(shares @ self._vocabulary[0])
                kinds[rows] = np.add.reduceat(shares, _GROUP_STARTS, axis=1)
        fits = np.exp(_SHARPNESS * (cosines - cosines.max(1, keepdims=True)))
        fits = np.maximum.reduceat(fits[:, _BY_LABEL], _LABEL_STARTS, axis=1)
        return Described(_unit(vectors), kinds, fits)

    @functools.cached_property
    def _vocabulary(self) -> tuple[Float[np.ndarray, "words d"], Float[np.ndarray, "d"]]:
        """Each word's vector without what all names of things share, and that shared part."""
        vectors = self._encoder(WORDS)
        return _unit(vectors - vectors.mean(0)), vectors.mean(0)

    def _encode_label(self, label: str) -> Float[np.ndarray, "d"]:
        vectors, shared = self._vocabulary
        if label in WORDS:
            return vectors[WORDS.index(label)]
        return _unit(self._encoder([label], refuse_unknown=False)[0] - shared)


meanings_for = functools.lru_cache(2)(Meanings)


def _is_named(candidate: Candidate) -> bool:
    return candidate.label not in ("", OBJECT)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
