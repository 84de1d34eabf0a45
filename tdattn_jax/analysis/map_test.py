"""Whether two conditions' maps differ by more than those of any two groups of viewers would."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Bool

from tdattn_jax.analysis.crossed import Sides, Units
from tdattn_jax.analysis.pair_tests import BETWEEN, WITHIN, Block, PairContrast, PairTest, Square

SHUFFLES = 499
"""For the correlation that chance gives. The p-value does not come from them."""
Labellings = Bool[np.ndarray, "labellings trials"]


def map_contrast(
    covariances: Sequence[Block], units: Units, sides: Sides
) -> tuple[PairTest, PairContrast | None]:
    """The correlation of the conditions' maps, against that of shuffled conditions.

    The test asks whether two people's own maps covary less between the conditions than within.
    """
    test = PairTest(covariances, units, sides)
    if not test.parts:
        return test, None

    blocks = {units.strata[trials[0]]: (trials, values) for trials, values in covariances}
    rng, observed, shuffled, influences = np.random.default_rng(0), [], [], []
    for part in test.parts:
        trials, values = blocks[units.strata[part.trials[0]]]
        kept, first = np.isin(trials, part.trials), sides[part.trials]
        values = values[np.ix_(kept, kept)]
        shuffles = _shuffles(first, units.people[part.trials], rng)
        observed.append(_correlations(values, first[None], ~first[None])[0])
        shuffled.append(_correlations(values, shuffles, ~shuffles).mean())

        others = ~np.eye(len(first), dtype=bool)
        without = pd.Series(_correlations(values, first & others, ~first & others))
        influences.append((without.groupby(first).transform("mean") - without).to_numpy())

    variance = test.variance(np.subtract(observed, shuffled), influences)
    p_value = test.contrast(BETWEEN, WITHIN, sign=-1).p_value
    return test, PairContrast(test.shares @ observed, test.shares @ shuffled, variance, p_value)


def _correlations(covariances: Square, first: Labellings, second: Labellings) -> np.ndarray:
    """Of the sum of the `first` trials' maps with that of the `second`."""
    ours, theirs = first @ covariances, second @ covariances
    return (ours * second).sum(1) / np.sqrt((ours * first).sum(1) * (theirs * second).sum(1))


def _shuffles(sides: Sides, people: np.ndarray, rng: np.random.Generator) -> Labellings:
    """One person's trials are not independent. So people who had equally many swap all their
    conditions at once, and each person's conditions are shuffled among their own trials."""
    shuffles = np.tile(sides, (SHUFFLES, 1))
    owned = list(pd.Series(people).groupby(people).indices.values())
    for showings in sorted({len(trials) for trials in owned}):
        alike = np.stack([trials for trials in owned if len(trials) == showings])
        order = rng.permuted(np.tile(np.arange(len(alike)), (SHUFFLES, 1)), axis=1)
        swapped = sides[alike[order]]
        shuffles[:, alike] = rng.permuted(swapped, axis=2) if showings > 1 else swapped
    return shuffles
