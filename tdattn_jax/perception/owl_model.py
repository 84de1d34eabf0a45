"""Loading OWL-ViT's two towers, and running them."""

import contextlib
import functools
import hashlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np
import platformdirs
from flax.traverse_util import path_aware_map
from jaxtyping import Float, UInt8

from tdattn_jax.backbones.hub import (
    WEIGHTS,
    from_torch,
    model_folder,
    open_tensors,
    tokenizer_class,
)
from tdattn_jax.backbones.owlvit import OwlConfig, OwlText, OwlVision, Proposals
from tdattn_jax.configs.objects import DETECTOR
from tdattn_jax.core.types import Tree
from tdattn_jax.layers.precision import fastest_operands
from tdattn_jax.layers.traces import jit_with_disk_cache, variable_shapes
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import atomic_file
from tdattn_jax.system.text_files import read_checked

_REVISIONS = {DETECTOR: "cbc355fb364588351c5d51c7f74465e8e7ec6f72"}
_OPTION = "--detector FOLDER (in training, --set perception.detector=FOLDER)"
_CURE = f"Name an OWL-ViT, such as a copy of {DETECTOR}, with {_OPTION}."
_UNUSED = r"position_ids|^owlvit\.(visual_projection|logit_scale)"
_TEMPLATES = ("{}", "a photo of a {}", "a bad photo of the {}.")
_QUERY_BATCH = 12
_REMEMBERED = 16
"""Pictures whose proposals are kept, at about 3 MB each, since clips often share a picture."""
_LOADING = threading.RLock()
_TextTower = Callable[[tuple[str, ...]], Float[np.ndarray, "n d"]]

Size = tuple[int, int]


def propose(model: str, rgb: UInt8[np.ndarray, "h w 3"], canvas: Size | None = None) -> Proposals:
    """Both sides of `rgb` are multiples of 32. It is the top left corner of any `canvas`.

    The arrays may be shared, so they are read-only.
    """
    return _remembered(model, rgb.shape, canvas, rgb.tobytes())


def vision_tower(model: str) -> tuple[OwlConfig, Tree]:
    """With the variables of `OwlVision`."""
    return _config(model), _vision_variables(model)


@functools.lru_cache(_REMEMBERED)
def _remembered(
    model: str, shape: tuple[int, ...], canvas: Size | None, pixels: bytes
) -> Proposals:
    with _LOADING:
        run = _compiled_vision(model, shape, canvas)
    rgb = np.frombuffer(pixels, np.uint8).reshape(shape)
    return jax.device_get(run(_vision_variables(model), rgb))


@functools.lru_cache(64)
def embed_words(model: str, words: tuple[str, ...]) -> Float[np.ndarray, "n d"]:
    """A query of length 1 for each word: the mean of a few wordings, which evens out their luck."""
    prompts = tuple(template.format(word) for word in words for template in _TEMPLATES)
    total = _embed_prompts(model, prompts, _text_tower)
    total = total.reshape(len(words), len(_TEMPLATES), -1).sum(1)
    return total / np.linalg.norm(total, axis=1, keepdims=True)


@functools.lru_cache(256)
def embed_texts(model: str, texts: tuple[str, ...]) -> Float[np.ndarray, "n d"]:
    """A query of length 1 for each text as it stands. The text tower stays loaded, since a study
    has hundreds of sentences.
    """
    return _embed_prompts(model, texts, _kept_text_tower)


def _embed_prompts(
    model: str, queries: tuple[str, ...], tower: Callable[[str], _TextTower]
) -> Float[np.ndarray, "n d"]:
    """Kept on disk, so that most predictions never load the text tower."""
    weights = (detector_folder(model) / WEIGHTS).resolve()
    key = repr((weights, weights.stat().st_mtime_ns, queries)).encode()
    cache = os.environ.get("TDATTN_TRACE_CACHE") or platformdirs.user_cache_path("tdattn-jax")
    path = Path(cache) / "queries" / hashlib.sha256(key).hexdigest()
    with contextlib.suppress(OSError, ValueError, EOFError):  # Missing or damaged.
        return np.load(path)

    with _LOADING:
        vectors = tower(model)(queries)
    with contextlib.suppress(OSError), atomic_file(path) as temporary, temporary.open("wb") as file:
        np.save(file, vectors)
    return vectors


@functools.cache
def detector_folder(model: str) -> Path:
    with _LOADING:
        return model_folder(model, _OPTION, _REVISIONS.get(model))


@functools.cache
def _config(model: str) -> OwlConfig:
    return read_checked(detector_folder(model) / "config.json", OwlConfig, _CURE)


def _apply(network: Any, variables: Tree, inputs: jax.Array) -> Tree:
    return network.apply(variables, inputs)


def _vision_network(model: str, canvas: Size | None = None) -> OwlVision:
    return OwlVision(_config(model), fastest_operands(), canvas)


@functools.cache
def _vision_shapes(model: str) -> Tree:
    """The encoder's kernels are stored as its products take them, which halves their memory."""
    network = _vision_network(model)
    patch = network.config.vision_config.patch_size

    def stored(path: tuple[Any, ...], x: Any) -> jax.ShapeDtypeStruct:
        is_operand = path[-1] == "kernel" and ".encoder." in path[1]
        return jax.ShapeDtypeStruct(x.shape, network.operands if is_operand else x.dtype)

    return path_aware_map(stored, variable_shapes(network, np.zeros((patch, patch, 3), np.uint8)))


@functools.cache
def _vision_variables(model: str) -> Tree:
    tensors = open_tensors(detector_folder(model))
    return from_torch(_vision_shapes(model), tensors, rf"{_UNUSED}|^owlvit\.text_")


@functools.cache
def _compiled_vision(
    model: str, shape: tuple[int, ...], canvas: Size | None
) -> Callable[..., Proposals]:
    program = jit_with_disk_cache(_apply, _vision_network(model, canvas))
    lowered = program.lower(_vision_shapes(model), np.zeros(shape, np.uint8))
    with ThreadPoolExecutor(1) as thread:
        compiled = thread.submit(lowered.compile)
        _vision_variables(model)  # While it compiles.
    return compiled.result()


def _text_tower(model: str) -> _TextTower:
    """Its weights take 250 MB, so they are not kept where new queries are rare."""
    folder, config = detector_folder(model), _config(model).text_config
    tokenizer = tokenizer_class("CLIPTokenizer").from_pretrained(folder)
    if len(tokenizer) < config.vocab_size:
        raise UserError(f"The tokenizer in {folder} is missing or damaged. {_CURE}")
    length, network = config.max_position_embeddings, OwlText(config)
    shapes = variable_shapes(network, np.zeros((_QUERY_BATCH, length), np.int32))
    others = rf"{_UNUSED}|^(?!owlvit\.text_)"
    variables = jax.device_put(from_torch(shapes, open_tensors(folder), others))
    run = jit_with_disk_cache(_apply, network)

    def embed(queries: tuple[str, ...]) -> Float[np.ndarray, "n d"]:
        padded = [*queries, *[""] * (-len(queries) % _QUERY_BATCH)]  # One shape compiles once.
        tokens = tokenizer(padded, padding="max_length", truncation=True, max_length=length)
        batches = np.array(tokens["input_ids"], np.int32).reshape(-1, _QUERY_BATCH, length)
        return np.concatenate([run(variables, batch) for batch in batches])[: len(queries)]

    return embed


_kept_text_tower = functools.lru_cache(1)(_text_tower)
