"""Finding pretrained models, and putting their tensors into Flax variables."""

import re
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import traverse_util
from safetensors import SafetensorError, safe_open

from tdattn_jax.core.types import Tree
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.logs import logger

WEIGHTS = "model.safetensors"
_FILES = [
    WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json", "vocab.txt", "vocab.json",
    "merges.txt",
]  # fmt: skip
_TORCH_NAMES = {
    "kernel": "weight", "scale": "weight", "embedding": "weight", "bias": "bias",
    "mean": "running_mean", "var": "running_var",
}  # fmt: skip
_IMPORTING = threading.Lock()


def tokenizer_class(name: str) -> Any:
    """Transformers replaces its own module as it loads, which fails a second thread's import."""
    with _IMPORTING:
        import transformers

        return getattr(transformers, name)


def model_folder(name: str, option: str, revision: str | None = None) -> Path:
    """A local folder as it is, or a hub model from the cache, downloaded if need be.

    `option` is how the user can name a local folder instead.
    """
    if Path(name).is_dir():
        return Path(name)
    import huggingface_hub as hub

    try:
        # A cached model needs no network. The weights come last, so they vouch for the rest.
        if isinstance(cached := hub.try_to_load_from_cache(name, WEIGHTS, revision=revision), str):
            return Path(cached).parent
        logger.info(f"Downloading {name}")
        hub.snapshot_download(name, revision=revision, allow_patterns=_FILES[1:])
        return Path(hub.hf_hub_download(name, WEIGHTS, revision=revision)).parent
    except Exception as error:  # The hub's client lets its transport's errors through.
        raise UserError(
            f"The model {name} is not cached and could not be downloaded ({type(error).__name__}). "
            f"Check the name and the network, or give a local folder with {option}."
        ) from None


def open_tensors(folder: Path) -> dict[str, Any]:
    """Each is read when it is sliced: fresh memory for all of them costs more than the reading."""
    try:
        file = safe_open(folder / WEIGHTS, "numpy")
        return {name: file.get_slice(name) for name in file.offset_keys()}
    except (OSError, SafetensorError) as error:
        raise UserError(
            f"{folder / WEIGHTS} cannot be read ({error}). Download the model again."
        ) from None


def from_torch(
    template: Tree,
    tensors: Mapping[str, Any],
    dropped: str,
    rename: Callable[[str], str] = str,
) -> Tree:
    """Variables shaped like `template`, on the device, filled from PyTorch tensors.

    A variable's path, joined by dots and passed through `rename`, is its tensor's name. Loading is
    strict: every variable is filled, and every tensor is used or matches the pattern `dropped`.
    """
    unused, filled = dict(tensors), {}
    for path, wanted in traverse_util.flatten_dict(template).items():
        name = rename(".".join([*path[1:-1], _TORCH_NAMES.get(path[-1], path[-1])]))
        if name not in unused:
            raise UserError(f"The weights lack the tensor {name}. Name a model of the right kind.")
        tensor = unused.pop(name)[...]
        if path[-1] == "kernel":  # PyTorch's kernels are [out, in, ...]; Flax's [..., in, out].
            tensor = np.moveaxis(tensor, (0, 1), (-1, -2))
        if tensor.shape != wanted.shape:
            raise UserError(
                f"The tensor {name} has shape {tensor.shape}, not {wanted.shape}. "
                "Name a model of the right kind."
            )
        filled[path] = jax.device_put(tensor.astype(wanted.dtype, copy=False)).block_until_ready()
    for name in unused:
        if not re.search(dropped, name):
            raise UserError(f"The tensor {name} has no place here. Name a model of the right kind.")
    return traverse_util.unflatten_dict(filled)
