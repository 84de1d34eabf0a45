"""Task-driven human attention: attended objects, and the gaze of right and wrong answerers."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdattn_jax.system.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from tdattn_jax.gaze.results import GazeResult
    from tdattn_jax.inference.model import Model
    from tdattn_jax.inference.stream import Stream
    from tdattn_jax.objects.results import Attention, ObjectResult
    from tdattn_jax.scene.candidates import Candidate
    from tdattn_jax.scene.people import Face, Hand

__all__ = [
    "Attention", "Candidate", "Face", "GazeResult", "Hand", "Model", "ObjectResult", "Stream",
    "UserError", "load", "to_frame",
]  # fmt: skip

_MODULES = {
    "Attention": "objects.results", "ObjectResult": "objects.results", "GazeResult": "gaze.results",
    "Candidate": "scene.candidates", "Face": "scene.people", "Hand": "scene.people",
    "Model": "inference.model", "Stream": "inference.stream",
}  # fmt: skip


def load(
    run: str | Path, settings: Mapping[str, object] | None = None, **local: str | float | None
) -> Model[Any]:
    """Restores a run's best checkpoint, or a built-in run. Imports no TensorFlow.

    `settings` changes `perception.*` and `predict.*` keys, as in `{"perception.people": 1}`.
    `text_encoder=`, `detector=`, `pose_model=`, `text_reader=` and `backbone_weights=` name local
    copies of the pretrained models, for a machine with no network.
    `min_score=` replaces `data.min_score`.
    """
    from tdattn_jax.inference.model import Model
    from tdattn_jax.runs.run import Run

    return Model.of(Run.open(Path(run).expanduser(), **local).with_settings(settings or {}))


def to_frame(results: Iterable[ObjectResult | GazeResult]) -> pd.DataFrame:
    """The table that `attention.csv` holds, with NaN for its blank cells."""
    import pandas as pd

    table = pd.DataFrame([row for result in results for row in result.rows()])
    return table.astype({name: float for name in table if table[name].isna().all()})


def __getattr__(name: str) -> object:
    """The classes are imported on first use, so that `tdattn --help` needs no JAX."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
