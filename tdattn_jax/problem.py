"""The three parts of a problem, so that one pipeline, trainer and predictor serve them all.

`Problem` is what learns; a `Scorer` judges it; an `Output` writes and draws its results.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

import flax.linen as nn
import numpy as np
import pandas as pd

from tdattn_jax.backbones.imagenet import is_frozen
from tdattn_jax.configs.loading import updated
from tdattn_jax.configs.schema import Config
from tdattn_jax.core.terms import Term
from tdattn_jax.core.types import Arrays, Field, Kind, Tree
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.geometry.sphere import FLAT
from tdattn_jax.layers.mode import Mode
from tdattn_jax.layers.traces import variable_shapes
from tdattn_jax.scene.predictor import Result
from tdattn_jax.scene.scene import Needs, Scene
from tdattn_jax.system.logs import logger

Thresholds = Mapping[str, float]
Examples = Iterator[Arrays]
"""A sequence: the frames that share one recurrent state. A clip, or one person in it."""


@dataclass(frozen=True)
class Stage:
    """A stretch of training with its own optimiser."""

    name: str = "main"
    share: float = 1
    """Of the run's steps."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Config keys that differ in this stage."""
    keeps: Callable[[Clip], bool] = lambda clip: True

    def choose(self, sequences: Sequence[Any]) -> Sequence[Any]:
        """The sequences whose clips it keeps; all of them rather than none."""
        if kept := [sequence for sequence in sequences if self.keeps(sequence.clip)]:
            return kept
        logger.warning(f"no clip suits the stage '{self.name}', so it trains on all of them.")
        return sequences


@dataclass(frozen=True, eq=False)
class Problem(ABC):
    """A model: its inputs, its targets, its network and its loss."""

    config: Any
    facts: Mapping[str, Any]
    """What `fit` learnt from the training tables, as JSON."""

    @classmethod
    @abstractmethod
    def fit(cls, config: Any, folder: DataFolder) -> Self:
        """Refuses a folder that it cannot learn from."""

    @property
    @abstractmethod
    def headline(self) -> str:
        """The metric that picks the best checkpoint. Higher is better."""

    @property
    def projection(self) -> str:
        """Of the media that it was trained on."""
        return FLAT

    def seen_as(self, projection: str) -> Self:
        """The same model, for media of another projection."""
        return self

    @property
    def wraps(self) -> bool:
        """Whether the frames' left and right edges meet."""
        return False

    # Inputs and targets

    @property
    @abstractmethod
    def needs(self) -> Needs: ...

    @property
    @abstractmethod
    def inputs(self) -> tuple[str, ...]:
        """The fields that the network reads."""

    @property
    def fields(self) -> dict[str, Field]:
        """Of one frame's example."""
        return {
            "image": Field(Kind.PICTURE, (*self.config.data.size, 3), "uint8"),
            "text": Field(Kind.TEXT),
            "frame": Field(Kind.PLAIN, (), "int32"),
            "labelled": Field(Kind.PLAIN, (), "bool"),
        }

    def on_records(self) -> Self:
        """The same model as its records feed it. They may hold what frozen layers have computed."""
        return self

    @property
    def packs_pictures(self) -> bool:
        """Whether a training window holds several pictures, rather than one and padding."""
        return False

    def texts(self, clip: Clip) -> set[str]:
        return {clip.text}

    @abstractmethod
    def encode(self, scene: Scene) -> dict[str, Arrays]:
        """The network's inputs, by the name of the sequence that they continue."""

    @abstractmethod
    def sequences(self, clip: Clip) -> Iterator[Examples]:
        """A clip's inputs, joined with their labels; nothing for a clip without labels."""

    def blank_batch(self, text_size: int, lanes: int, length: int) -> Arrays:
        """Zeros for every input of `lanes` sequences: padding, until frames are filled in."""
        batch = {name: np.zeros((lanes, length), bool) for name in ("reset_mask", "valid_mask")}
        for name in self.inputs:
            kind = self.fields[name]
            shape = (text_size,) if kind.kind is Kind.TEXT else kind.shape
            batch[name] = np.zeros((lanes, length, *shape), kind.dtype)
        return batch

    # The network and its loss

    @abstractmethod
    def network(self, mode: Mode) -> nn.Module:
        """Called as `(batch, state, keys) -> (outputs, state)`. An empty state is all zeros."""

    def variable_shapes(self, text_size: int) -> Tree:
        return variable_shapes(self.network(Mode()), self.blank_batch(text_size, 1, 1))

    @abstractmethod
    def postprocess(self, outputs: Arrays) -> Arrays:
        """The part of the network's outputs that leaves the device."""

    @abstractmethod
    def loss(self, outputs: Arrays, batch: Arrays, stage: Stage) -> dict[str, Term]: ...

    @property
    def stages(self) -> tuple[Stage, ...]:
        return (Stage(),)

    def trains(self, parameter: tuple[str, ...], stage: Stage) -> bool:
        return not is_frozen(parameter, self.config.model)


class Scorer(Protocol):
    """Evaluation in two passes, so that thresholds can be chosen after the network has run."""

    def measure(self, clip: Clip, example: Arrays, outputs: Arrays) -> dict[str, float | str]:
        """A few numbers about one labelled frame. Text values are groups to report by."""

    def calibrate(self, measures: pd.DataFrame) -> Thresholds: ...

    def scores(self, measures: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
        """A column `metric` or `baseline:metric` for each score; NaN where it does not apply."""

    def notes(self, measures: pd.DataFrame) -> dict[str, Any]:
        """What a reader must know to interpret the scores."""


@dataclass(frozen=True)
class Output:
    """From a network's outputs to results, and from results to tables and pictures."""

    read_out: Callable[[Any, Scene, Mapping[str, Arrays], Thresholds], Result]
    """Given the problem, a scene, and the outputs by the name of their sequence."""
    tables: Mapping[str, tuple[str, ...]]
    """The columns of each table that a prediction writes."""
    tabulate: Callable[[Iterable[Any], float], Iterator[tuple[str, dict[str, Any]]]]
    """From results and their frame rate to rows, each with its table's name."""
    draw: Callable[[Scene, Any], np.ndarray]
    """One frame of the overlay."""
    draw_labels: Callable[[Clip, Sequence[int]], list[np.ndarray]]
    """Those frames, or else a few, with their labels on; none if the clip has no such labels."""
    draw_summary: Callable[[Path], None] = lambda folder: None
    """Adds pictures of the tables that a prediction has written in a folder."""
    caveat: Callable[[Any, Thresholds], str] = lambda problem, thresholds: ""
    """What in the results a user should not trust, going by the validation."""


def fit_clip_length(config: Config, longest: int) -> Config:
    """No window is longer than the longest clip, so that pictures are not padded to videos."""
    return updated(config, {"data.clip_length": min(config.data.clip_length, longest)})
