"""A model on one camera's frames."""

import itertools
from collections.abc import Sequence
from typing import Generic, TypeVar, cast

import numpy as np
from jaxtyping import UInt8

from tdattn_jax.inference.arguments import Boxes, People, Poses, as_candidates, as_people, as_poses
from tdattn_jax.media.frames import Frame, slot
from tdattn_jax.perception.pipeline import Perceiver
from tdattn_jax.perception.sources import Given
from tdattn_jax.scene.predictor import Predictor, State
from tdattn_jax.system.errors import UserError

R = TypeVar("R")


class Stream(Generic[R]):
    """One frame at a time. `state` is the model's whole memory, and can be kept and put back."""

    def __init__(self, predictor: Predictor, text: str, absent: Given, wait: bool) -> None:
        """What `absent` holds is never estimated."""
        self._predictor, self.text, self._absent, self._wait = predictor, text, absent, wait
        self.reset()

    def reset(self) -> None:
        """Starts a new video."""
        self.state: State = {}
        self._perceive = Perceiver(self._predictor.needs, background=not self._wait)
        self._otherwise, self._indices = self._absent, itertools.count()
        self._last: tuple[int, R] | None = None
        self._start_s: float | None = None

    def step(
        self,
        rgb: UInt8[np.ndarray, "h w 3"],
        time_s: float | None = None,
        *,
        text: str | None = None,
        boxes: Boxes | None = None,
        ids: Sequence[str | int] | np.ndarray | None = None,
        pose: Poses | None = None,
        people: People | None = None,
    ) -> R:
        """The result for a frame, or the last one if it comes within 1/`data.fps` of that.

        Positions are in the frame's pixels. What has once been given is no longer estimated.

        Args:
            rgb: The frame.
            time_s: Its time. Without one, every frame counts.
            text: A new task, which holds until the next one.
            boxes: The candidates. Each is (x1, y1, x2, y2), followed by a label, a score, or a
                score and a class, as detectors give them.
            ids: Your own tracker's id for each box. Results name the objects by them.
            pose: {joint: (x, y[, score])}, or an array of COCO's 17 joints. For several people,
                {name: pose}.
            people: {name: (x1, y1, x2, y2)}: whose attention is wanted.
        """
        pixels, fps = np.asarray(rgb), self._predictor.needs.fps
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
            raise UserError(
                f"A frame must be uint8 [H, W, 3] RGB, not {pixels.dtype} {pixels.shape}."
            )
        if ids is not None and boxes is None:
            raise UserError("ids= names the boxes of the same call. Give boxes= too.")
        given = Given(
            self._otherwise.candidates if boxes is None else as_candidates(boxes, ids),
            self._otherwise.poses if pose is None else as_poses(pose),
            self._otherwise.people if people is None else as_people(people),
        )
        self._otherwise = given.emptied()

        index = next(self._indices)
        time_s = index / fps if time_s is None else time_s
        self._start_s = time_s if self._start_s is None else self._start_s
        self.text = self.text if text is None else text
        now = slot(time_s - self._start_s, fps)
        if not self._last or now != self._last[0]:
            frame = Frame(index, time_s, lambda: np.ascontiguousarray(pixels))
            scene = self._perceive(frame, self.text, given)
            (result,), self.state = self._predictor([scene], self.state)
            self._last = now, cast(R, result)
        return self._last[1]
