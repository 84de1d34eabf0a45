"""Orbax checkpoints: the latest two, and the best on the validation split.

They hold NumPy arrays, so they know nothing of the devices that made them.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import orbax.checkpoint as ocp
from orbax.checkpoint import checkpoint_managers as policies

from tdattn_jax.core.errors import UserError
from tdattn_jax.core.types import Tree


@dataclass(frozen=True)
class Checkpoint:
    step: int
    variables: Tree
    optimizer: list[Any]
    """The leaves of the optimiser's state; empty unless it was asked for."""
    stage: str
    thresholds: dict[str, float]


class Checkpoints:
    def __init__(self, run: Path, writable: bool = False) -> None:
        self._folder = run.absolute() / "checkpoints"
        if not (writable or self._folder.is_dir()):
            raise self._none_yet()
        best = policies.BestN(get_metric_fn=_score, n=1, keep_checkpoints_without_metrics=False)
        options = ocp.CheckpointManagerOptions(
            best_fn=_score,
            preservation_policy=policies.AnyPreservationPolicy([policies.LatestN(2), best]),
            create=writable,
            cleanup_tmp_directories=writable,
        )
        self._manager = ocp.CheckpointManager(self._folder, options=options)

    def save(self, checkpoint: Checkpoint, score: float | None) -> None:
        """Returns at once; `close` waits for the writing."""
        variables, optimizer = jax.device_get((checkpoint.variables, checkpoint.optimizer))
        items = ocp.args.Composite(
            variables=ocp.args.PyTreeSave(variables),
            optimizer=ocp.args.PyTreeSave(optimizer),
            notes=ocp.args.JsonSave(
                {"stage": checkpoint.stage, "thresholds": checkpoint.thresholds}
            ),
        )
        metrics = None if score is None else {"score": score}
        self._manager.save(checkpoint.step, args=items, metrics=metrics, force=True)

    def latest(self) -> Checkpoint | None:
        step = self._manager.latest_step()
        return None if step is None else self._restore(step, "variables", "optimizer")

    def best(self) -> Checkpoint:
        """The latest, where none was validated."""
        step = self._manager.best_step() or self._manager.latest_step()
        if step is None:
            raise self._none_yet()
        return self._restore(step, "variables")

    def close(self) -> None:
        self._manager.close()

    def _restore(self, step: int, *trees: str) -> Checkpoint:
        items = {name: ocp.args.PyTreeRestore() for name in trees}
        try:
            args = ocp.args.Composite(notes=ocp.args.JsonRestore(), **items)
            restored = self._manager.restore(step, args=args)
        except Exception as error:  # Orbax and TensorStore raise many kinds, and bare ones.
            raise UserError(
                f"{self._folder / str(step)} is damaged ({type(error).__name__}). "
                "Copy the run again, or remove that folder to use another checkpoint."
            ) from None
        optimizer = restored.get("optimizer") or []
        return Checkpoint(step, restored["variables"], optimizer, **restored["notes"])

    def _none_yet(self) -> UserError:
        return UserError(f"{self._folder.parent} has no checkpoint yet. Let 'tdattn train' finish.")


def _score(metrics: dict[str, float]) -> float:
    return metrics["score"]
