"""The training loop: steps, logs, validation and checkpoints. It takes any iterator of batches."""

import functools
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import jax
import numpy as np

from tdattn_jax.configs.loading import updated
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.problem import Problem, Stage
from tdattn_jax.runs.checkpoints import Checkpoint, Checkpoints
from tdattn_jax.runs.logs import Log
from tdattn_jax.system.errors import Stopped, UserError
from tdattn_jax.system.heap import trim_heap
from tdattn_jax.system.logs import logger
from tdattn_jax.system.terminal import console, progress_bar
from tdattn_jax.system.threads import prefetch
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.optimizers import optimizer
from tdattn_jax.training.report import Report
from tdattn_jax.training.step import TrainState, train_step, trained_parameters

_MOST_FAILURES = 5
_PROFILED = range(4, 9)
"""Steps after the start."""
_LEAST_GAIN = 0.01
"""In the headline metric. A checkpoint that beats the starting weights by less may be lucky."""


@dataclass
class Trainer:
    problem: Problem
    devices: Devices
    checkpoints: Checkpoints | None
    log: Log | None
    """Both are None on the hosts that do not lead."""
    validate: Callable[[Tree], Report] | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    """Set it on any host to make all of them save and stop."""
    profile: Path | None = None
    keeps_start: bool = False
    """Validate and save step 0, so that it stays the best checkpoint unless training gains."""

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
            optimizer_state = jax.tree.unflatten(
                jax.tree.structure(optimizer_state), start.optimizer
            )
        state = TrainState(
            np.int32(start.step),
            start.variables,
            optimizer_state,
            np.int32(start.skipped),
            seed=np.int32(config.seed),
        )
        if self.keeps_start and not start.stage:
            self._save(0, state, stage, validating=True)
        state, latest, meter = self.devices.replicate(state), start, _Meter(self.devices.hosts)
        on_devices, status = prefetch(map(self._placed, batches), 2), {"stop": 0, "failures": 0}

        with progress_bar() as bar:
            task = bar.add_task("Compiling", total=config.steps, completed=start.step)
            for done in range(start.step + 1, steps.stop + 1):
                batch = meter.fetch(on_devices)
                stop = np.full(len(self.devices.local), self.stop.is_set())
                # Reading the step before, not this one, keeps an accelerator's queue full.
                before = status
                state, (losses, status) = step(state, batch | {"stop": stop})
                if done == latest.step + 1:  # After compiling, and after each checkpoint.
                    trim_heap()
                self._trace(done - start.step, state, done == steps.stop)
                last, stopping = done == steps.stop, bool(before["stop"])
                validating = last or bool(config.eval_every and done % config.eval_every == 0)
                saving = validating or stopping or done % config.checkpoint_every == 0
                _refuse_to_go_on(int((status if saving else before)["failures"]), done, latest.step)
                if last or done % config.log_every == 0:
                    values = {name: float(losses[name]) for name in ("loss", *losses)}
                    self._write(done, values | meter.read() | {"skipped": int(status["skipped"])})
                    bar.update(task, description=f"loss {values['loss']:.3f}")
                    if not console.is_terminal and done % (5 * config.log_every) == 0:
                        logger.info(f"step {done}/{config.steps}  loss {values['loss']:.3f}")
                if saving:
                    paused = time.perf_counter()
                    latest = self._save(done, state, stage, validating)
                    meter.since += time.perf_counter() - paused
                if stopping and done != config.steps:
                    raise Stopped(f"Stopped, and saved step {done}. The same command resumes.")
                bar.advance(task)
        return latest

    def _placed(self, batch: Arrays) -> tuple[Arrays, int]:
        return self.devices.distribute(batch), int(batch["valid_mask"].sum())

    def _trace(self, count: int, state: TrainState, last: bool) -> None:
        if self.profile and count == _PROFILED.start and not last:
            jax.profiler.start_trace(self.profile)
        elif self.profile and count > _PROFILED.start and (last or count == _PROFILED.stop):
            jax.block_until_ready(state)
            jax.profiler.stop_trace()
            logger.info(f"The profile is in {self.profile}, for TensorBoard or Perfetto.")
            self.profile = None

    def _write(self, step: int, values: Mapping[str, float | None]) -> None:
        if self.log:  # JSON has no NaN.
            self.log.write(
                step, {n: v if math.isfinite(v or 0) else None for n, v in values.items()}
            )

    def _save(self, step: int, state: TrainState, stage: Stage, validating: bool) -> Checkpoint:
        # Copies, because the next step reuses the state's buffers while Orbax is still writing.
        variables, leaves = jax.tree.map(
            np.array, (state.variables, jax.tree.leaves(state.optimizer))
        )
        score, thresholds = None, {}
        if validating and self.validate:
            report = self.validate(variables)
            score, thresholds = report.metrics.get(self.problem.headline), report.thresholds
            self._write(step, {f"val/{name}": value for name, value in report.metrics.items()})
            logger.info(f"step {step}  val/{self.problem.headline} {score or 0:.3f}")
        if step == 0 and score is not None:
            score += _LEAST_GAIN
        checkpoint = Checkpoint(step, variables, leaves, stage.name, thresholds, int(state.skipped))
        if self.checkpoints:
            self.checkpoints.save(checkpoint, score)
        return replace(checkpoint, optimizer=[])  # The next stage has its own, and memory is dear.


class _Meter:
    """Frames a second, and the share of time spent waiting for them, since it was last read."""

    def __init__(self, hosts: int) -> None:
        self.since, self._hosts, self._frames, self._waited = time.perf_counter(), hosts, 0, 0.0

    def fetch(self, batches: Iterator[tuple[Arrays, int]]) -> Arrays:
        asked = time.perf_counter()
        batch, frames = next(batches)
        self._waited += time.perf_counter() - asked
        self._frames += frames * self._hosts
        return batch

    def read(self) -> dict[str, float]:
        elapsed = time.perf_counter() - self.since
        rates = {"frames_per_s": self._frames / elapsed, "input_wait": self._waited / elapsed}
        self.since, self._frames, self._waited = self.since + elapsed, 0, 0.0
        return rates


def _refuse_to_go_on(failures: int, step: int, saved: int) -> None:
    if failures >= _MOST_FAILURES:
        kept = f"The checkpoint of step {saved} is intact. " * (saved > 0)
        raise UserError(
            f"The loss or its gradient was not finite for {failures} steps in a row, up to step "
            f"{step}. {kept}Start a new run with a lower train.learning_rate."
        )
