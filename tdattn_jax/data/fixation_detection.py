"""Raw gaze samples to fixations, by dispersion threshold (I-DT; Salvucci and Goldberg, 2000)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from jaxtyping import Float

DISPERSION_DEGREES = 1.0
SHORTEST_MS = 60.0
LONGEST_GAP_MS = 75.0
"""Samples that are lost for longer, as in a blink, end a fixation."""
SCREEN_DEGREES = 40
"""The width of a desktop screen at a usual distance, for when the true geometry is not known."""
_NOISE_DISPERSION = 12
"""In standard deviations of the noise: a still eye's samples span about 6 along each axis."""
FASTEST_SAMPLES_MS = 0.4
"""The fastest trackers take a sample every 0.5 ms."""
SECONDS_BELOW = 5
"""No typical fixation lasts 5 s, or is over within 5 ms."""
_SLOWEST_SAMPLES_MS = 50
"""20 Hz. No tracker samples more slowly, and no eye fixates as often."""
_SMOOTHING_MS = 20
"""A running median over so short a time removes a fast tracker's noise and keeps the saccades."""
_NORMAL_MAD = 0.6745
"""The median absolute deviation of a standard normal distribution."""


def method(degrees: float = DISPERSION_DEGREES, shortest_ms: float = SHORTEST_MS) -> str:
    """The settings, as a paper would state them."""
    return (
        f"I-DT after a {_SMOOTHING_MS} ms running median: dispersion up to {degrees:g}° or "
        f"{_NOISE_DISPERSION} times the trial's noise, "
        f"at least {shortest_ms:g} ms, across gaps of up to {LONGEST_GAP_MS:g} ms"
    )


def are_samples(rows: pd.DataFrame, trials: pd.Series) -> pd.Series:
    """For each row, whether its trial's rows come at a tracker's steady pace.

    `rows` have `start_ms` and `duration_ms`, and are in order of time within each trial.
    """
    starts = rows["start_ms"].groupby(trials)
    steps = starts.diff().where(lambda step: step > 0)
    pace = steps.groupby(trials).transform("median")
    # Fixations that are timed in seconds have a fast tracker's pace, but not its precision.
    jitter = np.where(pace < SECONDS_BELOW, 0.15, 0.5)
    on_pace = ((steps / pace - 1).abs() <= jitter).astype(float).where(steps.notna())
    steady = on_pace.groupby(trials).transform("mean") > 0.5
    steady &= pace.between(FASTEST_SAMPLES_MS, _SLOWEST_SAMPLES_MS)
    lasting = rows["duration_ms"].groupby(trials).transform("median") > _SLOWEST_SAMPLES_MS
    # Times such as 1, 2, 3 only give the fixations' order.
    span = starts.transform("max") - starts.transform("min")
    return steady & ~lasting & (span[steady & ~lasting] >= SHORTEST_MS).any()


def detect_fixations(
    samples: pd.DataFrame,
    pixels_per_degree: float,
    spherical: bool = False,
    degrees: float = DISPERSION_DEGREES,
    shortest_ms: float = SHORTEST_MS,
) -> pd.DataFrame:
    """One trial's fixations: each is its first sample's row, with the mean place, a duration
    and the number of its `samples`.

    `samples` have `x`, `y` and `start_ms`, are in order of time, and include no lost ones.
    """
    times, points = samples["start_ms"].to_numpy(), samples[["x", "y"]].to_numpy(float, copy=True)
    steps = np.diff(times)
    if not (steps > 0).any():
        return samples.iloc[:0].assign(samples=0)
    interval, turn = float(np.median(steps[steps > 0])), 360 * pixels_per_degree

    if spherical:
        points[:, 0] = np.unwrap(points[:, 0], period=turn)
    width = 2 * int(_SMOOTHING_MS / interval / 2) + 1
    smooth = pd.DataFrame(points).rolling(width, 1, center=True).median().to_numpy()
    threshold = max(degrees * pixels_per_degree, _NOISE_DISPERSION * _noise(points))
    # Towards a pole, a pixel of longitude is a smaller angle.
    narrowing = np.sin(2 * np.pi * points[:, 1] / turn) if spherical else np.ones(len(points))
    windows = list(_windows(times, smooth, narrowing, threshold, interval, shortest_ms))

    firsts, lasts = np.array(windows, int).reshape(-1, 2).T
    x, y = np.reshape([points[first : last + 1].mean(0) for first, last in windows], (-1, 2)).T
    return samples.iloc[firsts].assign(
        x=x % turn if spherical else x,
        y=y,
        duration_ms=times[lasts] - times[firsts] + interval,
        samples=lasts - firsts + 1,
    )


def _noise(points: Float[np.ndarray, "n 2"]) -> float:
    """Its standard deviation along an axis. Second differences ignore steady motion, and their
    median ignores saccades."""
    if len(points) < 3:
        return 0.0
    return float(np.median(abs(np.diff(points, 2, axis=0))) / _NORMAL_MAD / np.sqrt(6))


def _windows(
    times: np.ndarray,
    points: Float[np.ndarray, "n 2"],
    narrowing: np.ndarray,
    threshold: float,
    interval: float,
    shortest_ms: float,
) -> Iterator[tuple[int, int]]:
    """Each fixation's first and last sample."""
    gaps = np.flatnonzero(np.diff(times) > LONGEST_GAP_MS + interval)
    stretch_ends = np.append(gaps + 1, len(times))
    first = 0
    while first < len(times):
        end, size, count = stretch_ends[stretch_ends.searchsorted(first, "right")], 0, 0
        while count == size and first + size < end:
            size = max(2 * size, 64)  # Doubling keeps the work linear in the fixation's length.
            window = points[first : min(first + size, end)]
            spans = np.maximum.accumulate(window) - np.minimum.accumulate(window)
            count = int((spans[:, 0] * abs(narrowing[first]) + spans[:, 1] <= threshold).sum())
        last = first + count - 1
        if last > first and times[last] - times[first] + interval >= shortest_ms:
            yield first, last
            first = last
        first += 1
