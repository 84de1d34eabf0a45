"""Task-driven human attention: attended objects, and the gaze of right and wrong answerers."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from tdattn_jax.system.errors import UserError

if TYPE_CHECKING:
    from tdattn_jax.inference.model import Model

__all__ = ["UserError", "load"]


def load(run: str | Path, **local: str | float | None) -> Model:
    """Restores a run's best checkpoint, or `rules` or `saliency`. Imports no TensorFlow.

    `text_encoder=`, `detector=`, `pose_model=` and `backbone_weights=` name local copies of the
    pretrained models, for a machine with no network. `min_score=` replaces `data.min_score`.
    """
    from tdattn_jax.inference.model import Model
    from tdattn_jax.runs.run import Run

    return Model.of(Run.open(Path(run).expanduser(), **local))
