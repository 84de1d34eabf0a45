"""A trained model, on files and on live frames."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np

from tdattn_jax.core.errors import UserError
from tdattn_jax.core.threads import ahead
from tdattn_jax.core.types import Arrays, Tree
from tdattn_jax.data.clip import Clip
from tdattn_jax.inference.runner import Runner
from tdattn_jax.inference.sources import media_clip, with_sources
from tdattn_jax.media.frames import Frame, slot
from tdattn_jax.problem import Observation, Thresholds
from tdattn_jax.runs.checkpoints import Checkpoints
from tdattn_jax.runs.run import Run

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

    @classmethod
    def restore(cls, path: str | Path, text_encoder: str | None = None) -> "Model":
        run = Run.open(Path(path).expanduser())
        best = Checkpoints(run.path).best()
        runner = Runner(run.problem, run.sentences(text_encoder))
        return cls(run, runner, jax.device_put(best.variables), best.thresholds)

    def predict(
        self,
        media: str | Path,
        text: str = "",
        *,
        boxes: str | Path | None = None,
        poses: str | Path | None = None,
        fps: float | None = None,
    ) -> Iterator[Any]:
        """A result for each frame that the model runs on, computed as they are asked for.

        `boxes` and `poses` are tables' paths, or "none". `fps` is the rate of a folder of frames.
        """
        clip = media_clip(Path(media).expanduser(), text, fps or self.run.config.data.fps)
        (clip,) = with_sources([clip], boxes=boxes, poses=poses)
        return (result for _, result in self.watch(clip))

    def stream(self, text: str = "") -> "Stream":
        return Stream(self, text)

    def watch(self, clip: Clip) -> Iterator[tuple[Observation, Any]]:
        """Each frame with its result. If the media breaks off, the frames before it come first."""
        state: State = {}
        observations = ahead(self.runner.problem.observe(clip), _CHUNK)
        for number, chunk in enumerate(_chunks(observations)):
            picture = number == 0 and len(chunk) == 1
            results, state = self.advance(chunk, state, 1 if picture else _CHUNK)
            yield from zip(chunk, results, strict=True)

    def advance(
        self, chunk: Sequence[Observation], state: State, length: int
    ) -> tuple[list[Any], State]:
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
        read_out = self.runner.problem.read_out
        pairs = zip(chunk, outputs, strict=True)
        return [read_out(seen, answers, self.thresholds) for seen, answers in pairs], following


class Stream:
    """One camera's frames, one at a time. `state` is the network's whole memory."""

    def __init__(self, model: Model, text: str) -> None:
        self._model, self.text = model, text
        self.reset()

    def reset(self) -> None:
        """Starts a new video."""
        self.state: State = {}
        self._observer = self._model.runner.problem.observer()
        self._indices = itertools.count()
        self._last: tuple[int, Any] | None = None
        self._start_s: float | None = None

    def step(
        self, rgb: np.ndarray, time_s: float | None = None, *, text: str | None = None, **given: Any
    ) -> Any:
        """The result for a uint8 [H, W, 3] frame, or the last one if it comes within 1/`data.fps`.

        Without `time_s`, every frame counts. A new `text` holds until the next one. `boxes` are
        rows of (x1, y1, x2, y2[, label]). `pose` is {joint: (x, y[, score])} or an array of COCO's
        17 joints; for several people, {name: pose}.
        """
        pixels, fps = np.asarray(rgb), self._model.run.config.data.fps
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
            raise UserError(
                f"A frame must be uint8 [H, W, 3] RGB, not {pixels.dtype} {pixels.shape}."
            )
        index = next(self._indices)
        time_s = index / fps if time_s is None else time_s
        self._start_s = time_s if self._start_s is None else self._start_s
        self.text = self.text if text is None else text
        now = slot(time_s - self._start_s, fps)
        if not self._last or now != self._last[0]:
            seen = self._observer(Frame(index, time_s, lambda: pixels), self.text, **given)
            (result,), self.state = self._model.advance([seen], self.state, 1)
            self._last = now, result
        return self._last[1]


def _chunks(observations: Iterable[Observation]) -> Iterator[list[Observation]]:
    chunk: list[Observation] = []
    try:
        for seen in observations:
            chunk.append(seen)
            if len(chunk) == _CHUNK:
                yield chunk
                chunk = []
    except UserError:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk
