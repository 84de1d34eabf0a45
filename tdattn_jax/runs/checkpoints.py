"""Orbax checkpoints: the latest two, and the best on the validation split.

They hold NumPy arrays, so they know nothing of the devices or hosts that made them.

Orbax's `CheckpointManager` ranks steps only by a `metrics` item, which released runs lack, so it
would lose track of their best checkpoint. It also reads every step's metrics as it opens, so one
damaged file would stop a resume that should fall back on the step before.
"""

import json
import shutil
import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from tdattn_jax.core.types import Tree
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import TEMPORARY_PREFIX, temporary_path
from tdattn_jax.system.logs import logger

_LATEST = 2


@dataclass(frozen=True)
class Checkpoint:
    step: int
    variables: Tree
    optimizer: list[Any] = field(default_factory=list)
    """The leaves of the optimiser's state; empty unless it was asked for."""
    stage: str = ""
    thresholds: dict[str, float] = field(default_factory=dict)
    skipped: int = 0
    """Steps so far whose update was not finite."""


class Checkpoints:
    """Each is a folder named by its step, which appears whole or not at all."""

    def __init__(self, run: Path) -> None:
        self._folder = run.absolute() / "checkpoints"
        self._writer, self._writing = ThreadPoolExecutor(1), Future[None]()
        self._writing.set_result(None)

    def save(self, checkpoint: Checkpoint, score: float | None) -> None:
        """Returns at once. The next call, or `close`, waits for the writing and reports on it."""
        self._writing.result()
        self._writing = self._writer.submit(self._write, checkpoint, score)

    def close(self) -> None:
        self._writing.result()

    def latest(self) -> Checkpoint | None:
        return self._first_intact(self._steps(), "variables", "optimizer")

    def best(self) -> Checkpoint:
        """The latest, where none was validated."""
        if best := self._first_intact(self._by_score(), "variables"):
            return best
        raise UserError(f"{self._folder.parent} has no checkpoint yet. Let 'tdattn train' finish.")

    def best_step(self) -> int:
        self._writing.result()
        return self._by_score()[0]

    def rewind(self, step: int) -> None:
        """Clears what a killed process left, and sets aside the damaged ones after `step`."""
        for temporary in self._folder.glob(f"{TEMPORARY_PREFIX}*"):
            shutil.rmtree(temporary)
        for later in (number for number in self._steps() if number > step):
            shutil.rmtree(aside := self._folder / f"damaged-{later}", ignore_errors=True)
            (self._folder / str(later)).rename(aside)

    def _write(self, checkpoint: Checkpoint, score: float | None) -> None:
        trees = {"variables": checkpoint.variables, "optimizer": checkpoint.optimizer}
        notes = {name: getattr(checkpoint, name) for name in ("stage", "thresholds", "skipped")}
        notes |= {"score": score, "crc32": {name: _crc(tree) for name, tree in trees.items()}}
        try:
            with temporary_path(path := self._folder / str(checkpoint.step)) as temporary:
                temporary.mkdir()
                for name, tree in trees.items():
                    _checkpointer().save(temporary / name, tree)
                (temporary / "notes.json").write_text(json.dumps(notes))
                temporary.rename(path)
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError.
            raise UserError(
                f"Step {checkpoint.step} could not be saved in {self._folder}: the disk is full or "
                f"not writable ({str(error)[:160]}). The earlier checkpoints are intact. Make "
                "room, and run the same command to resume."
            ) from None
        for step in set(self._steps()[_LATEST:]) - set(self._by_score()[:1]):
            with temporary_path(path := self._folder / str(step)) as trash:
                path.rename(trash)

    def _steps(self) -> list[int]:
        """The latest first."""
        return sorted(
            (int(p.name) for p in self._folder.glob("*") if p.name.isdigit()), reverse=True
        )

    def _by_score(self) -> list[int]:
        def score(step: int) -> float:
            try:
                return float(self._notes(step)["score"])
            except (OSError, LookupError, TypeError, ValueError):  # Not validated, or damaged.
                return -np.inf

        return sorted(self._steps(), key=score, reverse=True)

    def _notes(self, step: int) -> dict[str, Any]:
        return json.loads((self._folder / str(step) / "notes.json").read_text())

    def _first_intact(self, steps: list[int], *names: str) -> Checkpoint | None:
        for step in steps:
            path = self._folder / str(step)
            try:
                notes = self._notes(step)
                trees = {n: _checkpointer().restore(path / n) for n in names}
                intact = all(_crc(tree) == notes["crc32"][name] for name, tree in trees.items())
                kept = {name: notes[name] for name in ("stage", "thresholds", "skipped")}
            except Exception:  # Orbax and TensorStore raise many kinds, and bare ones.
                intact = False
            if intact:
                return Checkpoint(step, **trees, **kept)
            logger.warning(f"the checkpoint {path} is damaged. Trying the one before it.")
        if steps:
            raise UserError(
                f"Every checkpoint in {self._folder} is damaged or unreadable. Check its "
                "permissions, copy the run again, or train a new one."
            )
        return None


def _checkpointer() -> ocp.Checkpointer:
    """One that waits for no other host: only the leader writes, and each host reads alone."""
    host = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=host, active_processes={host})
    handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


def _crc(tree: Tree) -> int:
    crc = 0
    for leaf in jax.tree.leaves(tree):
        crc = zlib.crc32(np.asarray(leaf).tobytes(), crc)
    return crc
