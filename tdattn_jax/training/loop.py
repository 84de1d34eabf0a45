"""The training loop: steps, logs, validation and checkpoints. It takes any iterator of batches."""

import functools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import jax
import numpy as np

from tdattn_jax.configs.loading import updated
from tdattn_jax.core.errors import UserError
from tdattn_jax.core.terminal import console, log, progress_bar
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.problem import Problem, Stage
from tdattn_jax.runs.checkpoints import Checkpoint, Checkpoints
from tdattn_jax.runs.logs import Log
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.optimizers import optimizer
from tdattn_jax.training.report import Report
from tdattn_jax.training.step import TrainState, train_step, trained_parameters


@dataclass
class Trainer:
    problem: Problem
    devices: Devices
    checkpoints: Checkpoints
    log: Log
    validate: Callable[[Tree], Report] | None

    def train(
        self, stage: Stage, steps: range, start: Checkpoint, batches: Iterator[Arrays]
    ) -> Checkpoint:
        """Trains from `start` to the end of `steps`, which are those of the whole stage."""
        config = updated(self.problem.config, stage.settings).train
        update = optimizer(config, len(steps))
        step = self.devices.parallel_step(
            functools.partial(train_step, self.problem, stage, update)
        )
        trained = trained_parameters(self.problem, stage, start.variables)
        optimizer_state = jax.jit(update.init)(trained)
        if start.stage == stage.name:
            optimizer_state = jax.tree.structure(optimizer_state).unflatten(start.optimizer)
        state = TrainState(np.int32(start.step), start.variables, optimizer_state)
        state, latest, meter = self.devices.replicate(state), start, _Meter()

        with progress_bar() as bar:
            task = bar.add_task("Compiling", total=config.steps, completed=start.step)
            for done in range(start.step + 1, steps.stop + 1):
                state, losses = step(state, meter.fetch(batches))
                last = done == steps.stop
                validating = last or bool(config.eval_every and done % config.eval_every == 0)
                saving = validating or done % config.checkpoint_every == 0
                logging = last or done % config.log_every == 0
                if logging or saving:
                    values = _finite(losses, done)
                if logging:
                    self.log.write(done, values | meter.read())
                    bar.update(task, description=f"loss {values['loss']:.3f}")
                    if not console.is_terminal and done % (5 * config.log_every) == 0:
                        log(f"step {done}/{config.steps}  loss {values['loss']:.3f}")
                if saving:
                    paused = time.perf_counter()
                    latest = self._save(done, state, stage, validating)
                    meter.since += time.perf_counter() - paused
                bar.advance(task)
        return latest

    def _save(self, step: int, state: TrainState, stage: Stage, validating: bool) -> Checkpoint:
        score, thresholds = None, {}
        if validating and self.validate:
            report = self.validate(state.variables)
            score, thresholds = report.metrics.get(self.problem.headline), report.thresholds
            self.log.write(step, {f"val/{name}": value for name, value in report.metrics.items()})
            log(f"step {step}  val/{self.problem.headline} {score or 0:.3f}")
        # Copies, because the next step reuses the state's buffers while Orbax is still writing.
        variables, leaves = jax.tree.map(
            np.array, (state.variables, jax.tree.leaves(state.optimizer))
        )
        checkpoint = Checkpoint(step, variables, leaves, stage.name, thresholds)
        self.checkpoints.save(checkpoint, score)
        return checkpoint


class _Meter:
    """Frames a second, and the share of time spent waiting for them, since it was last read."""

    def __init__(self) -> None:
        self.since, self._frames, self._waited = time.perf_counter(), 0, 0.0

    def fetch(self, batches: Iterator[Arrays]) -> Arrays:
        asked = time.perf_counter()
        batch = next(batches)
        self._waited += time.perf_counter() - asked
        self._frames += int(batch["real"].sum())
        return batch

    def read(self) -> dict[str, float]:
        elapsed = time.perf_counter() - self.since
        rates = {"frames_per_s": self._frames / elapsed, "input_wait": self._waited / elapsed}
        self.since, self._frames, self._waited = self.since + elapsed, 0, 0.0
        return rates


def _finite(losses: Arrays, step: int) -> dict[str, float]:
    values = {name: float(value) for name, value in losses.items()}
    if not math.isfinite(values["loss"]):
        raise UserError(
            f"The loss is not finite at step {step}. The checkpoints so far are intact. "
            "Start a new run with a lower train.learning_rate."
        )
    return {"loss": values.pop("loss"), **values}
