"""A trained network as a predictor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.inference.runner import Runner
from tdattn_jax.problem import Output, Thresholds
from tdattn_jax.scene.predictor import Result, State
from tdattn_jax.scene.scene import Needs, Scene

_PATIENCE = 50
"""A person who is out of sight for this many frames starts again with an empty memory."""


@dataclass(frozen=True)
class SequenceState:
    frames: int = 0
    absent: int = 0
    memory: Tree = None


@dataclass(frozen=True)
class NetworkPredictor:
    runner: Runner
    variables: Tree
    thresholds: Thresholds
    output: Output

    @property
    def needs(self) -> Needs:
        return self.runner.problem.needs

    def __call__(
        self, scenes: Sequence[Scene], state: State, length: int = 1
    ) -> tuple[list[Result], State]:
        problem = self.runner.problem
        inputs = [problem.encode(scene) for scene in scenes]
        outputs: list[dict[str, Arrays]] = [{} for _ in scenes]
        following = {
            name: replace(sequence, absent=sequence.absent + len(scenes))
            for name, sequence in state.items()
            if sequence.absent < _PATIENCE
        }

        for name in dict.fromkeys(name for by_name in inputs for name in by_name):
            before = state.get(name, SequenceState())
            times = [time for time, by_name in enumerate(inputs) if name in by_name]
            frames = list(enumerate((inputs[time][name] for time in times), before.frames))
            (answers,), memory = self.runner(self.variables, [frames], length, before.memory)
            following[name] = SequenceState(before.frames + len(frames), 0, memory)
            for time, answer in zip(times, answers, strict=True):
                outputs[time][name] = answer

        pairs = zip(scenes, outputs, strict=True)
        return [self.output.read_out(problem, *pair, self.thresholds) for pair in pairs], following
