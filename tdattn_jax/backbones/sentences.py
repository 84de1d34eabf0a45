"""Sentence vectors from a frozen BERT, standardised for the network."""

import functools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import Float
from pydantic import BaseModel

from tdattn_jax.backbones.bert import Bert, BertConfig
from tdattn_jax.backbones.hub import from_torch, model_folder, open_tensors, tokenizer_class
from tdattn_jax.core.types import Tree
from tdattn_jax.layers.precision import fastest_operands
from tdattn_jax.layers.traces import jit_with_disk_cache, variable_shapes
from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.logs import logger
from tdattn_jax.system.text_files import read_checked

_BATCH = 8
_SHORTEST_PADDING = 32
_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"


class SentenceEncoder:
    """The mean of BERT's last layer over a text's tokens. Nothing loads before the first text."""

    def __init__(
        self, name: str, revision: str | None, option: str, precision: str = "float32"
    ) -> None:
        self._source, self._precision = (name, option, revision), precision
        self._cure = f"Name a whole BERT model with {option}."

    @functools.cached_property
    def folder(self) -> Path:
        return model_folder(*self._source)

    @property
    def revision(self) -> str | None:
        """The hub commit, or None for a local folder."""
        return self.folder.name if self.folder.parent.name == "snapshots" else None

    @functools.cached_property
    def config(self) -> BertConfig:
        return read_checked(self.folder / "config.json", BertConfig, self._cure)

    def __call__(
        self, texts: Sequence[str], refuse_unknown: bool = True
    ) -> Float[np.ndarray, "n d"]:
        """All texts of which it knows no word would have much the same vector, so it refuses."""
        if len(text := max(texts, key=len)) > limits.TEXT_CHARACTERS:
            raise UserError(
                f"The text '{text[:40]}…' is over {limits.TEXT_CHARACTERS} characters. Shorten it."
            )
        limit = self.config.max_position_embeddings
        tokenised = self._tokenizer(list(texts))["input_ids"]
        self._check_known(texts, tokenised, refuse_unknown)

        vectors = np.empty((len(texts), self.config.hidden_size), np.float32)
        for start in range(0, len(texts), _BATCH):
            batch = tokenised[start : start + _BATCH]
            if (longest := max(map(len, batch))) > limit:
                text = texts[start + [len(ids) for ids in batch].index(longest)]
                raise UserError(f"The text '{text[:40]}…' is over {limit} tokens. Shorten it.")
            # A few fixed shapes, so that a new text needs no new compilation.
            length = min(limit, max(_SHORTEST_PADDING, 1 << (longest - 1).bit_length()))
            tokens, mask = np.zeros((_BATCH, length), np.int32), np.zeros((_BATCH, length), bool)
            for row, ids in enumerate(batch):
                tokens[row, : len(ids)], mask[row, : len(ids)] = ids, True
            pooled = self._pool(self.variables, tokens, mask)
            vectors[start : start + _BATCH] = np.asarray(pooled)[: len(batch)]
        return vectors

    def unload(self) -> None:
        """Frees the weights until they are next needed."""
        vars(self).pop("variables", None)

    def _check_known(self, texts: Sequence[str], tokenised: list[list[int]], refuse: bool) -> None:
        cure = (
            f"Write it in English, or train with --set model.text_encoder={_MULTILINGUAL}, "
            "which is multilingual."
        )
        poorly_known = []
        for text, ids in zip(texts, tokenised, strict=True):
            if unknown := ids.count(self._tokenizer.unk_token_id):
                pieces = self._tokenizer.convert_ids_to_tokens(ids, skip_special_tokens=True)
                known = sum(any(map(str.isalpha, piece)) for piece in pieces)
                if refuse and not known:
                    raise UserError(f"The text encoder knows no word of '{text[:40]}'. {cure}")
                poorly_known += [text] * (unknown > known)
        if poorly_known:
            others = f" and {len(poorly_known) - 1} other texts" * (len(poorly_known) > 1)
            logger.warning(
                f"The text encoder knows under half of '{poorly_known[0][:40]}'{others}. {cure}"
            )

    @functools.cached_property
    def _tokenizer(self) -> Any:
        reader = tokenizer_class("BertTokenizer")
        unreadable = UserError(
            f"The tokenizer in {self.folder} is missing or damaged. {self._cure}"
        )
        try:
            tokenizer = reader.from_pretrained(self.folder)
        except Exception:  # Its Rust library raises bare ones.
            raise unreadable from None
        if len(tokenizer) < 0.9 * self.config.vocab_size:  # It would read words as unknown.
            raise unreadable
        return tokenizer

    @functools.cached_property
    def variables(self) -> Tree:
        def modern(name: str) -> str:
            name = re.sub(r"\.gamma$", ".weight", re.sub(r"\.beta$", ".bias", name))
            return name.removeprefix("bert.")

        tensors = {modern(name): tensor for name, tensor in open_tensors(self.folder).items()}
        example = np.zeros((1, 1), np.int32), np.ones((1, 1), bool)
        template = variable_shapes(Bert(self.config), *example)
        return from_torch(template, tensors, r"^cls\.|^pooler\.|position_ids")

    @functools.cached_property
    def _pool(self) -> Any:
        return jit_with_disk_cache(_mean_of_tokens, self.config, fastest_operands(self._precision))


def _mean_of_tokens(
    config: BertConfig, operands: Any, variables: Tree, tokens: Any, mask: Any
) -> jax.Array:
    # Accelerators would round float32 operands too. bfloat16 ones have no more to lose.
    with jax.default_matmul_precision("highest" if operands == np.float32 else "default"):
        states: Any = Bert(config, operands).apply(variables, tokens, mask)
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdims=True).clip(1)


class TextStatistics(BaseModel, frozen=True):
    """Where a run's training texts lie among all sentences."""

    revision: str | None
    mean: list[float]
    scale: float
    """The root mean square of their deviation from the mean, over all dimensions."""
    reach: float
    """The largest such deviation of any one of them."""


class Sentences:
    """Standardised vectors, each computed once. Empty text is the zero vector: no information."""

    def __init__(self, encoder: SentenceEncoder, statistics: TextStatistics) -> None:
        self.encoder, self.statistics = encoder, statistics
        self._mean = np.array(statistics.mean, np.float32)
        self._known = {"": np.zeros_like(self._mean)}

    @classmethod
    def fit(cls, encoder: SentenceEncoder, texts: Iterable[str]) -> "Sentences":
        distinct = sorted(set(texts) - {""})
        raw = encoder(distinct) if distinct else np.zeros((1, encoder.config.hidden_size))
        deviation = np.sqrt(np.square(raw - raw.mean(0)).mean(1))
        statistics = TextStatistics(
            revision=encoder.revision,
            mean=raw.mean(0).tolist(),
            scale=max(float(np.sqrt(np.square(deviation).mean())), 1e-3),
            reach=float(deviation.max()) * (len(distinct) > 1),
        )
        sentences = cls(encoder, statistics)
        sentences._remember(distinct, raw)
        return sentences

    def __call__(self, texts: Any) -> Float[np.ndarray, "*texts d"]:
        """`texts` is one string, or nested sequences of them."""
        array = np.asarray(texts, object)
        self.learn(array.flat, refuse_unknown=True)
        return np.stack([self._known[text] for text in array.flat]).reshape(*array.shape, -1)

    def learn(self, texts: Iterable[str], refuse_unknown: bool = False) -> None:
        """By default it takes any text, so that a run resumes on whatever it began with."""
        new = sorted(set(texts) - self._known.keys())
        if not self.statistics.reach:  # Trained on one text, or none, it cannot tell texts apart.
            self._known |= dict.fromkeys(new, self._known[""])
        elif new:
            self._remember(new, self.encoder(new, refuse_unknown))

    def _remember(self, texts: Sequence[str], raw: Float[np.ndarray, "n d"]) -> None:
        deviation = raw - self._mean
        size = np.sqrt(np.square(deviation).mean(1, keepdims=True)).clip(1e-12)
        # A text unlike any in training is pulled in to where the network has been.
        vectors = deviation * np.minimum(1, self.statistics.reach / size) / self.statistics.scale
        self._known.update(zip(texts, vectors, strict=False))
