"""Which frames each step trains on. A pure function of (seed, step, slot), so resuming is exact."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    sequence: int
    frames: np.ndarray
    """Past the end of a short sequence, its last frame repeats."""
    valid_mask: np.ndarray
    rng: np.random.Generator
    """For its augmentation."""


class Windows:
    """An epoch has one window for each stretch of `length` frames that holds a label."""

    def __init__(self, labelled: Sequence[np.ndarray], length: int, seed: int) -> None:
        self._labelled, self._length, self._seed = labelled, length, seed
        self._stretches = np.array(
            [
                (sequence, stretch * length)
                for sequence, flags in enumerate(labelled)
                for stretch in np.unique(np.flatnonzero(flags) // length)
            ]
        )
        self._order = functools.lru_cache(2)(self._shuffled)

    def __len__(self) -> int:
        return len(self._stretches)

    def __getitem__(self, number: int) -> Window:
        epoch, place = divmod(number, len(self))
        sequence, first = self._stretches[self._order(epoch)[place]]
        flags, rng = self._labelled[sequence], np.random.default_rng([self._seed, 1, number])
        anchor = first + rng.choice(np.flatnonzero(flags[first : first + self._length]))
        start = max(0, min(anchor - rng.integers(self._length), len(flags) - self._length))
        frames = start + np.arange(self._length)
        return Window(int(sequence), frames.clip(max=len(flags) - 1), frames < len(flags), rng)

    def _shuffled(self, epoch: int) -> np.ndarray:
        return np.random.default_rng([self._seed, 0, epoch]).permutation(len(self))
