"""Telling, clip by clip, whether gaze is timed in milliseconds from the clip's start."""

import pandas as pd

from tdattn_jax.data.fixation_detection import (
    FASTEST_SAMPLES_MS,
    SECONDS_BELOW,
    SHORTEST_MS,
    are_samples,
)
from tdattn_jax.data.trials import TRIAL

_LONGEST_PACE_MS, _LONGEST_VIEWING_MS = 1000, 600_000
"""Nobody looks at a picture for ten minutes with under one fixation a second."""
LATEST_FIRST_LOOK_MS = 60_000
"""A picture that is first looked at later than this is on a recording's clock."""
_PROMPT_MS = 1000
"""Gaze that begins this soon is on the video's clock, even if it goes on after the last frame."""


def clock_faults(rows: pd.DataFrame, media: pd.DataFrame) -> dict[str, list[str]]:
    """The clips that have each fault. `rows` are in order of time, and `media` are theirs."""
    start, duration, length_ms = rows["start_ms"], rows["duration_ms"], 1000 * media["duration_s"]
    numbers, clips = rows.groupby(["clip", *TRIAL]).ngroup(), rows["clip"]
    trials = start.groupby(numbers)

    def typical(values: pd.Series) -> pd.Series:
        return values.where(values > 0).groupby(clips).median()

    pace, lasting, video = typical(trials.diff()), typical(duration), typical(media["frames"]) > 1
    span = (trials.transform("max") - trials.transform("min")).groupby(clips).max()
    fractional = ((start % 1 > 0) | (duration % 1 > 0)).groupby(clips).any()
    sampled = are_samples(rows, numbers).groupby(clips).any()
    brief = (pace < SECONDS_BELOW) | (lasting < SECONDS_BELOW)
    in_first_thousandth = (start <= 1.1 * media["duration_s"]).groupby(clips).all()
    several = start.groupby(clips).nunique() > 5
    seconds = fractional & brief & ~sampled & ~(lasting >= SHORTEST_MS)
    seconds |= (pace < FASTEST_SAMPLES_MS) & several
    seconds |= video & several & in_first_thousandth & (pace < SHORTEST_MS)

    first = trials.transform("min").groupby(clips).median()
    late = (start > length_ms).groupby(clips).mean()
    overrun = (late > 0.9) | ((late > 0.5) & (first > _PROMPT_MS))
    faults = {
        "look like seconds": seconds,
        "look like microseconds": (
            ~video & (pace >= _LONGEST_PACE_MS) & (span > _LONGEST_VIEWING_MS) & several
        ),
        "mostly lie after the video's end, as on a recording's clock": video & overrun,
        "begin over a minute late, as on a recording's clock": (
            ~video & (first > LATEST_FIRST_LOOK_MS)
        ),
    }
    return {fault: list(found.index[found]) for fault, found in faults.items() if found.any()}
