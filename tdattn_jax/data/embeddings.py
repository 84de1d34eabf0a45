"""What each drafted object looks like to the detector.

A table holds only boxes. With these beside it, a model is trained on the inputs that it will
predict from, and the detector need not run again.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from jaxtyping import Float
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import safe_name

Embeddings = Mapping[str, Float[np.ndarray, "d"]]
"""By the `object` of `boxes.csv`."""


def embeddings_path(root: Path, clip: str) -> Path:
    return root / "embeddings" / f"{safe_name(clip)}.safetensors"


def write_embeddings(path: Path, embeddings: Embeddings) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(save({name: each.astype(np.float16) for name, each in embeddings.items()}))


def read_embeddings(path: Path) -> Embeddings:
    try:
        return {name: each.astype(np.float32) for name, each in load_file(path).items()}
    except SafetensorError as error:
        raise UserError(f"{path} is damaged ({error}). Copy it again, or delete it.") from error
