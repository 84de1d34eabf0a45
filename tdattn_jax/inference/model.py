"""A run, ready to predict on files and on live frames."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, cast

import jax

from tdattn_jax.core.types import Tree
from tdattn_jax.data.clip import AUTO, NONE, Clip
from tdattn_jax.geometry.sphere import PROJECTIONS
from tdattn_jax.inference.network_predictor import NetworkPredictor
from tdattn_jax.inference.runner import Runner
from tdattn_jax.inference.sources import media_clips, with_sources
from tdattn_jax.inference.stream import Stream
from tdattn_jax.objects.rules import Rules
from tdattn_jax.perception.pipeline import scenes
from tdattn_jax.perception.sources import Given
from tdattn_jax.problem import Output, Problem, Thresholds
from tdattn_jax.runs.run import Run
from tdattn_jax.scene.predictor import Predictor, State
from tdattn_jax.scene.scene import Scene
from tdattn_jax.system.errors import Faults, UserError, suggestion
from tdattn_jax.system.logs import logger
from tdattn_jax.system.threads import prefetch

R = TypeVar("R")
"""`ObjectResult` or `GazeResult`, by the run's problem."""
_CHUNK = 8
_CHUNK_BYTES = 200 * 2**20
"""A whole chunk of 4K frames fits. Larger frames come in shorter chunks."""


@dataclass(frozen=True)
class Model(Generic[R]):
    run: Run
    variables: Tree = field(repr=False)
    thresholds: Thresholds
    step: int
    """Of its checkpoint."""
    _predictors: dict[str, Predictor] = field(default_factory=dict, repr=False)

    @staticmethod
    def of(run: Run) -> "Model[Any]":
        best = run.best()
        return Model(run, jax.device_put(best.variables), best.thresholds, best.step)

    @functools.cached_property
    def problem(self) -> Problem:
        return self.run.problem

    @property
    def output(self) -> Output:
        return self.run.parts.output

    def predict(
        self,
        media: str | Path | int,
        text: str = "",
        *,
        boxes: str | Path | None = AUTO,
        poses: str | Path | None = AUTO,
        people: str | Path | None = None,
        objects: str | Sequence[str] | None = None,
        fps: float | None = None,
        projection: str | None = None,
    ) -> Iterator[R]:
        """A result for each frame that the model runs on, computed as they are asked for.

        Args:
            media: A video, a picture, a folder of pictures, a camera's index or a stream's address.
            text: The task or the question.
            boxes: The candidates: a file, "auto" or "none".
            poses: The joints, likewise.
            people: A table of the people whose attention is wanted.
            objects: Names of things to look for.
            fps: Makes a folder's pictures one video's frames. Without it they are separate photos,
                taken in natural order, and each one's results start at frame 0.
            projection: "flat" or "equirectangular". By default the 360° tag, or else the run's.
        """
        source = media if isinstance(media, Path) else str(media)
        clips = media_clips(source, text, fps, projection, self.problem.projection)
        if len(clips) > 1 and not all(clip.is_picture for clip in clips):
            raise UserError(
                f"{media} holds a video among other media. Name one file, or a folder of pictures."
            )
        unreadable = Faults()
        clips = with_sources(clips, unreadable, boxes=boxes, poses=poses, people=people)
        unreadable.raise_any()
        if self.run.card.data.synthetic and (notice := self.run.notice(clips)):
            logger.warning(notice)
        model = self._looking_for(objects)
        return (result for clip in clips for _, result in model.watch(clip))

    def stream(
        self,
        text: str = "",
        *,
        boxes: Literal["auto", "none"] = "auto",
        poses: Literal["auto", "none"] = "auto",
        objects: str | Sequence[str] | None = None,
        wait: bool = False,
        projection: str | None = None,
    ) -> Stream[R]:
        """Objects are detected in the background, unless each key frame is to `wait` for them."""
        predictor = self._looking_for(objects).predictor(projection or self.problem.projection)
        absent = Given(() if boxes == NONE else None, {} if poses == NONE else None)
        return Stream(predictor, text, absent, wait)

    def watch(self, clip: Clip) -> Iterator[tuple[Scene, R]]:
        """Each scene with its result. If the media breaks off, the frames before it come first."""
        predictor, length = (
            self.predictor(clip.projection),
            1 if clip.is_picture or clip.live else _CHUNK,
        )
        if clip.live:
            clip.live.open()
        seen = prefetch(scenes(clip, predictor.needs), 2 * length, lambda s: s.frame.rgb.nbytes)
        self.run.sentences(clip.text)  # While the detector loads.
        state: State = {}
        for chunk in _chunks(seen, length):
            results, state = predictor(chunk, state, length)
            yield from zip(chunk, cast(list[R], results), strict=True)

    def predictor(self, projection: str) -> Predictor:
        if projection not in PROJECTIONS:
            raise UserError(
                f"'{projection}' is not a projection. {suggestion(projection, PROJECTIONS)}"
            )
        if projection not in self._predictors:
            self._predictors[projection] = self._new_predictor(self.problem.seen_as(projection))
        return self._predictors[projection]

    def _new_predictor(self, problem: Problem) -> Predictor:
        if self.run.is_heuristic:
            return Rules(problem.needs, self.run.sentences.encoder)
        runner = Runner(problem, self.run.sentences)
        return NetworkPredictor(runner, self.variables, self.thresholds, self.output)

    def _looking_for(self, objects: str | Sequence[str] | None) -> "Model[R]":
        if objects is None:
            return self
        return replace(
            self, run=self.run.with_settings({"perception.objects": objects}), _predictors={}
        )


def _chunks(seen: Iterable[Scene], length: int) -> Iterator[list[Scene]]:
    chunk: list[Scene] = []
    try:
        for scene in seen:
            chunk.append(scene)
            if len(chunk) == length or (len(chunk) + 1) * scene.frame.rgb.nbytes > _CHUNK_BYTES:
                yield chunk
                chunk = []
    except UserError:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk
