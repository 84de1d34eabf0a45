"""From the ranker's probabilities to one box, and the chance that it is right."""

import numpy as np
from jaxtyping import Float
from scipy.optimize import minimize
from scipy.special import expit, logit

from tdattn_jax.geometry import boxes
from tdattn_jax.objects.choice import MATCH_IOU, Choice
from tdattn_jax.problem import Thresholds

DEFAULT_SOMETHING = 0.5
"""The chance that anything is attended, below which the answer is nothing."""
GRID = (112, 112)
_TWIN_SPREAD = 0.15
"""Of the IoU at which one of two boxes is as often wrong as right, given that the other is right."""
_CAUTION = 2.0
"""How firmly a calibration stays at the identity, so that a few clips cannot bend it far."""


def choose_ranked(
    chances: Float[np.ndarray, "slots"], candidates: Float[np.ndarray, "n 4"]
) -> tuple[Float[np.ndarray, "h w"], Choice, float]:
    """The map of the chances, the choice, and the uncalibrated chance that its box is right.

    `chances` are those of the candidates, then of padding, of another object and of nothing.
    """
    if not len(candidates):
        return np.zeros(GRID, np.float32), Choice(None, np.zeros(4), np.full(2, 0.5), -1.0), 0.0
    own = chances[: len(candidates)]
    rows, columns = boxes.coverage(candidates, *GRID)
    attention = ((rows.T * own) @ columns).clip(0, 1).astype(np.float32)

    best = int(own.argmax())
    overlap = boxes.iou(candidates[best, None], candidates)[0]
    as_right = ((overlap - MATCH_IOU) / (2 * _TWIN_SPREAD) + 0.5).clip(0, 1)
    choice = Choice(best, candidates[best], boxes.centre(candidates[best]), float(1 - chances[-1]))
    return attention, choice, float(own @ as_right)


def calibrated(chance: boxes.AnyArray, thresholds: Thresholds) -> boxes.AnyArray:
    slope, offset = thresholds.get("score_slope", 1.0), thresholds.get("score_offset", 0.0)
    return expit(slope * _log_odds(chance) + offset)


def fit_calibration(chances: np.ndarray, right: np.ndarray, weights: np.ndarray) -> Thresholds:
    """Platt scaling."""
    odds = _log_odds(chances)

    def cost(line: np.ndarray) -> float:
        fitted = line[0] * odds + line[1]
        surprise = np.logaddexp(0, fitted) - right * fitted
        return weights @ surprise + _CAUTION * np.square(line - (1, 0)).sum()

    slope, offset = minimize(cost, np.array([1.0, 0.0]), bounds=[(0.1, None), (None, None)]).x
    return {"score_slope": round(float(slope), 3), "score_offset": round(float(offset), 3)}


def _log_odds(chance: boxes.AnyArray) -> boxes.AnyArray:
    return logit(np.clip(chance, 1e-4, 1 - 1e-4))
