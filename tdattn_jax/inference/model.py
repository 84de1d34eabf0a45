"""A trained model, on files and on live frames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import jax

from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.data.clip import Clip
from tdattn_jax.geometry.sphere import PROJECTIONS
from tdattn_jax.inference.runner import Runner
from tdattn_jax.inference.sources import AUTO, media_clips, with_sources
from tdattn_jax.inference.stream import Stream
from tdattn_jax.problem import Observation, Problem, Thresholds
from tdattn_jax.runs.run import Run
from tdattn_jax.system.errors import Faults, UserError, suggestion
from tdattn_jax.system.logs import logger
from tdattn_jax.system.threads import prefetch

_CHUNK = 8
_PATIENCE = 50
"""A person who is out of sight for this many frames starts again with an empty memory."""


@dataclass(frozen=True)
class TrackState:
    frames: int = 0
    absent: int = 0
    memory: Tree = None


State = Mapping[str, TrackState]
"""By track. Never changed in place, so it can be kept and returned to."""


@dataclass(frozen=True)
class Model:
    run: Run
    runner: Runner
    variables: Tree
    thresholds: Thresholds
    step: int
    """Of its checkpoint."""
    _others: dict[str, "Model"] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run) -> "Model":
        best, runner = run.best(), Runner(run.problem, run.sentences)
        return cls(run, runner, jax.device_put(best.variables), best.thresholds, best.step)

    @property
    def problem(self) -> Problem:
        return self.runner.problem

    def predict(
        self,
        media: str | Path | int,
        text: str = "",
        *,
        boxes: str | Path | None = AUTO,
        poses: str | Path | None = AUTO,
        fps: float | None = None,
        projection: str | None = None,
    ) -> Iterator[Any]:
        """A result for each frame that the model runs on, computed as they are asked for.

        `boxes` and `poses` are files, "auto" or "none". `fps` is the rate of a folder of frames.
        """
        rate = fps or self.run.config.data.fps
        source = media if isinstance(media, Path) else str(media)
        clips = media_clips(source, text, rate, projection or self.problem.projection)
        if len(clips) > 1:
            raise UserError(f"{media} holds several media, not one video's frames. Name one.")
        clips = with_sources(clips, unreadable := Faults(), boxes=boxes, poses=poses)
        unreadable.raise_any()
        if self.run.card.data.synthetic and (notice := self.run.notice(clips)):
            logger.info(f"note: {notice}")
        return (result for _, result in self.watch(clips[0]))

    def stream(
        self,
        text: str = "",
        *,
        boxes: Literal["auto", "none"] = "auto",
        poses: Literal["auto", "none"] = "auto",
        wait: bool = False,
        projection: str | None = None,
    ) -> Stream:
        """Objects are detected in the background, unless each key frame is to `wait` for them."""
        model = self._seen_as(projection or self.problem.projection)
        return Stream(
            model, text, detect=boxes == AUTO, estimate=poses == AUTO, background=not wait
        )

    def watch(self, clip: Clip) -> Iterator[tuple[Observation, Any]]:
        """Each frame with its result. If the media breaks off, the frames before it come first."""
        model, state = self._seen_as(clip.projection), dict[str, TrackState]()
        length = 1 if clip.is_picture or clip.live else _CHUNK
        observations = prefetch(model.problem.observe(clip), 2 * length)
        model.run.sentences(clip.text)  # While the detector loads.
        for chunk in _chunks(observations, length):
            results, state = model.advance(chunk, state, length)
            yield from zip(chunk, results, strict=True)

    def _seen_as(self, projection: str) -> "Model":
        if projection not in PROJECTIONS:
            raise UserError(
                f"'{projection}' is not a projection. {suggestion(projection, PROJECTIONS)}"
            )
        if projection == self.problem.projection:
            return self
        if projection not in self._others:
            runner = Runner(self.problem.seen_as(projection), self.run.sentences)
            self._others[projection] = replace(self, runner=runner)
        return self._others[projection]

    def advance(
        self, chunk: Sequence[Observation], state: State, length: int
    ) -> tuple[list[Any], dict[str, TrackState]]:
        """The results for up to `length` frames, and the state after them."""
        outputs: list[dict[str, Arrays]] = [{} for _ in chunk]
        following = {
            name: TrackState(track.frames, track.absent + len(chunk), track.memory)
            for name, track in state.items()
            if track.absent < _PATIENCE
        }
        for name in dict.fromkeys(name for seen in chunk for name in seen.inputs):
            track = state.get(name, TrackState())
            times = [time for time, seen in enumerate(chunk) if name in seen.inputs]
            lane = list(enumerate((chunk[time].inputs[name] for time in times), track.frames))
            (answers,), memory = self.runner(self.variables, [lane], length, track.memory)
            following[name] = TrackState(track.frames + len(lane), 0, memory)
            for time, answer in zip(times, answers, strict=True):
                outputs[time][name] = answer
        read_out = self.problem.read_out
        pairs = zip(chunk, outputs, strict=True)
        return [read_out(seen, answers, self.thresholds) for seen, answers in pairs], following


def _chunks(observations: Iterable[Observation], length: int) -> Iterator[list[Observation]]:
    chunk: list[Observation] = []
    try:
        for seen in observations:
            chunk.append(seen)
            if len(chunk) == length:
                yield chunk
                chunk = []
    except UserError:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk
