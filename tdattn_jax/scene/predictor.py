"""What turns scenes into results: a heuristic or a network."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from tdattn_jax.scene.scene import Needs, Scene

State = Mapping[str, Any]
"""A predictor's memory; empty at first. It is never changed in place, so it can be kept."""


class Result(Protocol):
    """What a model says about one frame."""

    @property
    def frame(self) -> int: ...

    @property
    def maps(self) -> Mapping[str, np.ndarray]: ...

    @property
    def pictures(self) -> Mapping[str, np.ndarray]:
        """Every map, from 0 to 1, by the name of its folder under `maps/`."""

    def rows(self) -> list[dict[str, Any]]:
        """Its rows of `attention.csv`."""

    def to_dict(self) -> dict[str, Any]:
        """All but the arrays of maps and embeddings, as values that JSON can hold."""


class Predictor(Protocol):
    @property
    def needs(self) -> Needs: ...

    def __call__(
        self, scenes: Sequence[Scene], state: State, length: int = 1
    ) -> tuple[Sequence[Result], State]:
        """The results for up to `length` scenes in a row, and the state after them."""
