"""How often the intervals and paired tests of `eval` are right, on simulated scores.

python -m benchmarks.intervals [STUDIES]
"""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tdattn_jax.core.intervals import SHARE, Scale, Units, mean_interval, paired_test

STIMULI = (4, 10, 60)
Generator = np.random.Generator


class Scores(NamedTuple):
    """A stimulus has a `level`. Each model's own level there, and each frame, vary about it."""

    scale: Scale
    score: Callable[[Generator, np.ndarray], np.ndarray]
    """A frame's score from its level, which is about standard normal."""
    frames: Sequence[int]
    """How many a stimulus may have, over all its clips."""


def _right(share: float) -> Callable[[Generator, np.ndarray], np.ndarray]:
    return lambda rng, level: 1.0 * (2 * level + rng.logistic(size=level.shape) > share)


def _cc(rng: Generator, level: np.ndarray) -> np.ndarray:
    return np.tanh(1 + 0.3 * level + rng.normal(0, 0.1, level.shape))


def _skewed(rng: Generator, level: np.ndarray) -> np.ndarray:
    return np.exp(0.6 * level + rng.normal(0, 0.2, level.shape))


KINDS = {
    "CC, photos": Scores(Scale(-1, 1), _cc, [1]),
    "CC, 2 to 4 tasks a picture": Scores(Scale(-1, 1), _cc, [2, 3, 4]),
    "CC, videos of 20 to 100 frames": Scores(Scale(-1, 1), _cc, range(20, 101)),
    "CC, videos of 10 or 100 frames": Scores(Scale(-1, 1), _cc, [10, 10, 100]),
    "KLD, skewed": Scores(Scale(0), _skewed, [1, 2, 3]),
    "NSS, skewed": Scores(Scale(), lambda rng, level: 2 * _skewed(rng, level * 0.6), [1, 2, 3]),
    "Accuracy 0.5, photos": Scores(SHARE, _right(0), [1]),
    "Accuracy 0.87, photos": Scores(SHARE, _right(-3), [1]),
    "Accuracy 0.5, videos": Scores(SHARE, _right(0), range(20, 101)),
    "Accuracy 0.87, videos": Scores(SHARE, _right(-3), range(20, 101)),
}


def simulate(kind: Scores, stimuli: int, studies: int, seed: int = 0) -> dict[str, float]:
    """The planted effect is 4.5 standard errors of the levels' mean difference."""
    rng, effect = np.random.default_rng(seed), 4.5 * 0.6 * (2 / stimuli) ** 0.5
    levels = rng.normal(size=400_000)
    truth, worse = (kind.score(rng, levels - shift).mean() for shift in (0, effect))
    outcomes = []
    for _ in range(studies):
        units = np.arange(stimuli).repeat(rng.choice(kind.frames, stimuli))
        own = 0.8 * rng.normal(size=stimuli) + 0.6 * rng.normal(size=(3, stimuli))
        first, equal, poorer = kind.score(rng, (own - [[0], [0], [effect]])[:, units])
        interval = mean_interval(Units.of(first, units), kind.scale)
        null, planted = (
            paired_test(Units.of(first - other, units), kind.scale) for other in (equal, poorer)
        )
        assert interval and planted.interval and None not in (null.p_value, planted.p_value)
        outcomes.append(
            {
                "mean covered": interval[0] <= truth <= interval[1],
                "difference covered": planted.interval[0] <= truth - worse <= planted.interval[1],
                "null rejected": null.p_value < 0.05,
                "effect found": planted.p_value < 0.05,
            }
        )
    return dict(pd.DataFrame(outcomes).mean())


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 2000
    rows = {(name, n): simulate(kind, n, studies) for name, kind in KINDS.items() for n in STIMULI}
    print((100 * pd.DataFrame(rows).T).round(1).to_string())
