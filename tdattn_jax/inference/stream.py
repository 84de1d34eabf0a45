"""A model on one camera's frames."""

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np

from tdattn_jax.media.frames import Frame, slot
from tdattn_jax.system.errors import UserError

if TYPE_CHECKING:
    from tdattn_jax.inference.model import Model, State


class Stream:
    """One frame at a time. `state` is the network's whole memory, and can be kept and put back."""

    def __init__(self, model: "Model", text: str, **sources: bool) -> None:
        self._model, self.text, self._sources = model, text, sources
        self.reset()

    def reset(self) -> None:
        """Starts a new video."""
        self.state: State = {}
        self._observer = self._model.problem.observer(**self._sources)
        self._indices = itertools.count()
        self._last: tuple[int, Any] | None = None
        self._start_s: float | None = None

    def step(
        self, rgb: np.ndarray, time_s: float | None = None, *, text: str | None = None, **given: Any
    ) -> Any:
        """The result for a uint8 [H, W, 3] frame, or the last one if it comes within 1/`data.fps`.

        Without `time_s`, every frame counts. A new `text` holds until the next one. `boxes` are
        rows of (x1, y1, x2, y2[, label]). `pose` is {joint: (x, y[, score])} or an array of COCO's
        17 joints; for several people, {name: pose}. What has once been given is not estimated.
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
            frame = Frame(index, time_s, lambda: np.ascontiguousarray(pixels))
            seen = self._observer(frame, self.text, **given)
            (result,), self.state = self._model.advance([seen], self.state, 1)
            self._last = now, result
        return self._last[1]
