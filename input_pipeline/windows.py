"""Which frames each step trains on. A pure function of (seed, step, slot), so resuming is exact."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    parts: list[tuple[int, np.ndarray]]
    """Sequences, each with its frames. Past the end of a short window, its last frame repeats."""
    valid_mask: np.ndarray
    reset_mask: np.ndarray
    rng: np.random.Generator
    """For its augmentation."""


class Windows:
    """An epoch has one window for each stretch of `length` frames that holds a label.

    If it `packs`, sequences of one frame share windows, with the memory cleared between them.
    """

    def __init__(
        self, labelled: Sequence[np.ndarray], length: int, seed: int, packs: bool = False
    ) -> None:
        self._labelled, self._length, self._seed = labelled, length, seed
        packed = [packs and length > 1 and len(flags) == 1 for flags in labelled]
        self._pictures = np.flatnonzero(packed)
        self._stretches = np.array(
            [
                (sequence, stretch * length)
                for sequence, flags in enumerate(labelled)
                if not packed[sequence]
                for stretch in np.unique(np.flatnonzero(flags) // length)
            ]
        )
        self._order = functools.lru_cache(2)(self._shuffled)

    def __len__(self) -> int:
        return len(self._stretches) + math.ceil(len(self._pictures) / self._length)

    def __getitem__(self, number: int) -> Window:
        epoch, place = divmod(number, len(self))
        (windows, pictures), length = self._order(epoch), self._length
        rng, times = np.random.default_rng([self._seed, 1, number]), np.arange(length)
        if (pack := windows[place] - len(self._stretches)) >= 0:
            chosen = pictures[pack * length : (pack + 1) * length]
            parts = [(int(each), times[:1]) for each in chosen[times.clip(max=len(chosen) - 1)]]
            return Window(parts, times < len(chosen), times > 0, rng)

        sequence, first = self._stretches[windows[place]]
        flags = self._labelled[sequence]
        anchor = first + rng.choice(np.flatnonzero(flags[first : first + length]))
        frames = times + max(0, min(anchor - rng.integers(length), len(flags) - length))
        parts = [(int(sequence), frames.clip(max=len(flags) - 1))]
        return Window(parts, frames < len(flags), np.zeros(length, bool), rng)

    def _shuffled(self, epoch: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([self._seed, 0, epoch])
        return rng.permutation(len(self)), rng.permutation(self._pictures)
