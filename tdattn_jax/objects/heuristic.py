"""The built-in run `rules`, as a problem whose maps come from the heuristic, not from a network."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import numpy as np

from tdattn_jax.core.types import Arrays, Field, Kind, Tree
from tdattn_jax.geometry import boxes
from tdattn_jax.layers.mode import Mode
from tdattn_jax.objects import cues
from tdattn_jax.objects.observer import Scene
from tdattn_jax.objects.problem import ObjectsProblem
from tdattn_jax.objects.rules import Rules

_GRID = (112, 112)


class _PassThrough(nn.Module):
    def __call__(self, batch: Arrays, state: Tree = None) -> tuple[Arrays, Tree]:
        return {"attention": batch["attention"]}, ()


class RulesProblem(ObjectsProblem):
    inputs = ("attention",)

    @property
    def fields(self) -> dict[str, Field]:
        return super().fields | {"attention": Field(Kind.MAP, _GRID)}

    def network(self, mode: Mode) -> Any:
        return _PassThrough()

    def postprocess(self, outputs: Arrays) -> Arrays:
        return outputs

    def observer(self, **sources: Any) -> Callable[..., Scene]:
        assert self.encoder
        observe, rules = super().observer(**sources), Rules(self.encoder)

        def with_maps(*arguments: Any, **given: Any) -> Scene:
            scene = observe(*arguments, **given)
            for person, inputs in scene.inputs.items():
                inputs["attention"] = _painted(scene, rules(scene, person))
            return scene

        return with_maps


def _painted(scene: Scene, merits: np.ndarray) -> np.ndarray:
    """The best candidate, filled: the more evidence, the brighter."""
    if not len(merits):
        return np.zeros(_GRID, np.float32)
    best = scene.candidates.boxes[[merits.argmax()]] / scene.frame.scale
    shape = boxes.filled(best, *_GRID)
    x, y = cues.grid(*_GRID)
    middle = boxes.centre(best[0])
    shape = shape * (1 - 0.1 * np.hypot(x - middle[0], y - middle[1]))  # So that it has one peak.
    return shape / shape.max().clip(1e-6) * (1 - 0.8 * np.exp(-merits.max()))
