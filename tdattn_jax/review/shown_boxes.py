"""One clip's boxes, arranged for the page: by frame to draw them, and by object to list them."""

import functools
from typing import Any

import numpy as np
import pandas as pd

from tdattn_jax.data.object_tables import CORNERS

_LONGEST_HOLD = 6
"""Where a table lists only every few frames, a box stays on the screen for at most this many."""
_JUMP = 0.5
"""A box that moves by this much of its size at once may have gone over to another thing."""


def usual_step(frames: np.ndarray) -> int:
    """Between the sorted frames that have rows."""
    return int(np.median(np.diff(frames))) if len(frames) > 1 else 1


class ShownBoxes:
    """`identity` is the column that tells the things apart: `object` or `person`."""

    def __init__(self, rows: pd.DataFrame, identity: str) -> None:
        self._labels = rows.get("label", rows[identity])
        frames, (codes, names) = rows["frame"].to_numpy(), pd.factorize(rows[identity])
        self._names = list(names)
        # One row for each thing in a frame, in order of time.
        _, self._order = np.unique(frames * len(names) + codes, return_index=True)
        self._frame, self._code = frames[self._order], codes[self._order]
        self._corners = [rows[name].to_numpy() for name in CORNERS]
        self._listed = pd.unique(self._frame)
        self._step = usual_step(self._listed)

    def between(self, start: int, end: int) -> list[list[list[Any]]]:
        """For each frame, `[name, x1, y1, x2, y2]` of each thing."""
        frames, shown = np.arange(start, end), list[list[list[Any]]]()
        latest = self._listed.searchsorted(frames, "right") - 1
        for frame, slot in zip(frames, latest, strict=True):
            if slot < 0 or frame - self._listed[slot] >= min(self._step, _LONGEST_HOLD):
                shown.append([])
                continue
            own = slice(*self._frame.searchsorted(self._listed[slot] + np.arange(2)))
            sides = (side[self._order[own]].round(1).tolist() for side in self._corners)
            rows = zip(self._code[own].tolist(), *sides, strict=True)
            shown.append([[self._names[code], *box] for code, *box in rows])
        return shown

    @functools.cached_property
    def things(self) -> list[dict[str, Any]]:
        """Each one's `id`, `label`, `spans` of frames in sight, and frames at which it `jumps`."""
        if not len(self._frame):
            return []
        by_thing = np.argsort(self._code, kind="stable")
        code, frame = self._code[by_thing], self._frame[by_thing]
        breaks = np.flatnonzero((np.diff(code) != 0) | (np.diff(frame) > self._step))
        firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(code) - 1)
        labels = self._labels.iloc[self._order[by_thing[lasts]]].tolist()

        things = [{"id": name, "label": "", "spans": [], "jumps": []} for name in self._names]
        spans = np.stack([code[firsts], frame[firsts], frame[lasts] + self._step], -1).tolist()
        for (number, start, end), label in zip(spans, labels, strict=True):
            things[number]["label"] = label
            things[number]["spans"].append([start, end])

        corners = [side[self._order[by_thing]] for side in self._corners]
        far = np.zeros(len(code) - 1, bool)
        for low, high in (corners[0::2], corners[1::2]):
            far |= abs(np.diff(low + high)) / 2 > _JUMP * (high - low)[1:]
        far &= np.diff(code) == 0
        for row in (np.flatnonzero(far & ~np.append(False, far[:-1])) + 1).tolist():
            things[code[row]]["jumps"].append(int(frame[row]))
        return things
