"""Which labels a question speaks of."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from tdattn_jax.gaze.charts.labels import Labels, PerLabel
from tdattn_jax.gaze.charts.question import Question

Vectors = Callable[[Sequence[str]], Float[np.ndarray, "words d"]]
_UNRELATED, _SYNONYM = 0.42, 0.54
"""Cosines of two words' vectors."""
_MISSPELT = 0.8
_NAME_WEIGHT = 2


@dataclass(frozen=True, eq=False)
class Matches:
    """For each label, from 0 to 1."""

    shared: PerLabel
    """How much of the question it holds, beside the label that holds most."""
    meant: PerLabel
    """Whether the question says all of it, and no other label fits those words better."""
    named: PerLabel
    """Whether it is the best fit for one of the question's names."""

    @classmethod
    def of(cls, question: Question, labels: Labels, vectors: Vectors) -> "Matches":
        vocabulary = sorted({token for tokens in labels.tokens for token in tokens})
        if not vocabulary or not question.terms:
            return cls(*np.zeros((3, len(labels))))
        likeness = _likeness(question.terms, vocabulary, vectors)
        column = {token: index for index, token in enumerate(vocabulary)}
        holds, said = np.zeros((len(labels), len(question.terms))), np.zeros(len(labels))
        for index, tokens in enumerate(labels.tokens):
            if words := [t for t in tokens if not t.isdecimal() or t in question.terms] or tokens:
                own = likeness[:, [column[token] for token in words]]
                holds[index], said[index] = own.max(1), own.max(0).mean()

        is_name = np.array([term in question.names for term in question.terms])
        rarity = np.where(is_name, _NAME_WEIGHT, 1) / np.sqrt(holds.sum(0).clip(1))
        around = holds
        for _ in range(2):  # A heading may run over several lines.
            around = np.maximum(
                around, 0.7 * np.minimum(1, labels.stacked @ around) * holds.max(1)[:, None]
            )
        amount = around @ rarity
        fit = holds * (amount * np.sqrt(said))[:, None]
        best = holds * (fit / fit.max(0).clip(1e-9)) ** 3
        return cls(
            shared=amount / max(1, amount.max()),
            meant=best.max(1) * said**2,
            named=(best * is_name).max(1) * np.sqrt(said),
        )


def _likeness(
    terms: Sequence[str], vocabulary: Sequence[str], vectors: Vectors
) -> Float[np.ndarray, "terms vocabulary"]:
    """By spelling or by meaning. A number is like itself alone."""
    spelling = np.array([[_spelt_alike(term, word) for word in vocabulary] for term in terms])
    cosines = vectors(terms) @ vectors(vocabulary).T
    meaning = np.clip((cosines - _UNRELATED) / (_SYNONYM - _UNRELATED), 0, 1)
    meaning *= cosines == cosines.max(1, keepdims=True)
    meaning *= np.outer([term.isalpha() for term in terms], [word.isalpha() for word in vocabulary])
    # Germany is much like France, so meaning counts only for a word that the chart does not have.
    return np.maximum(spelling, 0.8 * meaning * (spelling.max(1, keepdims=True) == 0))


def _spelt_alike(term: str, word: str) -> float:
    if term == word:
        return 1
    short, long = sorted((term, word), key=len)
    if len(short) < 3 or short.isdecimal():
        return 0
    if long == f"{short}s" or (len(short) >= 5 and short in long and len(long) <= len(short) + 3):
        return 0.9
    matcher = difflib.SequenceMatcher(None, short, long)
    similar = (
        len(short) >= 5 and matcher.quick_ratio() >= _MISSPELT and matcher.ratio() >= _MISSPELT
    )
    return 0.8 * similar
