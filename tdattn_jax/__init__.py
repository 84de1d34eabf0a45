"""Task-driven human attention: attended objects, and the gaze of right and wrong answerers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tdattn_jax.core.errors import UserError

if TYPE_CHECKING:
    from pathlib import Path

    from tdattn_jax.inference.model import Model

__all__ = ["UserError", "load"]


def load(run: str | Path, *, text_encoder: str | None = None) -> Model:
    """Restores a run's best checkpoint, ready to predict. Imports no TensorFlow.

    `text_encoder` is a local folder to read instead of the hub model that the run names.
    """
    from tdattn_jax.inference.model import Model

    return Model.restore(run, text_encoder)
