"""Vectors of single words, straight from a BERT's table of embeddings. No network runs."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from tdattn_jax.backbones.hub import model_folder, open_tensors
from tdattn_jax.system.errors import UserError

_OPTION = "--text-encoder FOLDER"
_REVISIONS = {"sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}


def word_vectors(model: str, words: Sequence[str]) -> Float[np.ndarray, "words d"]:
    """Of length 1. A word that the vocabulary lacks as a whole has the zero vector."""
    rows, table = _embeddings(model)
    vectors = np.zeros((len(words), table.get_shape()[1]), np.float32)
    for index, word in enumerate(words):
        if (row := rows.get(word)) is not None:
            vectors[index] = table[row : row + 1][0]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


@functools.cache
def _embeddings(model: str) -> tuple[dict[str, int], Any]:
    folder = model_folder(model, _OPTION, _REVISIONS.get(model))
    tables = [x for name, x in open_tensors(folder).items() if "word_embeddings" in name]
    if not tables or not (folder / "vocab.txt").is_file():
        raise UserError(f"{folder} has no BERT with a vocab.txt. Name a whole one with {_OPTION}.")
    words = (folder / "vocab.txt").read_text("utf-8").split("\n")
    return {word: row for row, word in enumerate(words) if word}, tables[0]
