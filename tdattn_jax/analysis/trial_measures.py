"""What is measured of each trial."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tdattn_jax.analysis.study import Study
from tdattn_jax.geometry import sphere


@dataclass(frozen=True)
class Measure:
    name: str
    """What its contrasts' names start with."""
    label: str
    """For a reader."""
    unit: str = ""
    area: str = ""


def trial_measures(study: Study) -> dict[Measure, pd.Series]:
    """By the trial's number. A measure is NaN where the table lacks what it needs."""
    rows, spherical = study.fixations, study.spherical
    trial = rows["number"]
    clips = [study.clips[name] for name in study.trials["clip"]]
    scales = {name: study.viewing.scale(clip) for name, clip in study.clips.items()}
    scale = study.trials["clip"].map(scales)
    sizes = np.array([(clip.info.width, clip.info.height) for clip in clips], float)

    def mean(values: np.ndarray | pd.Series) -> pd.Series:
        return pd.Series(values).groupby(trial).mean()

    if spherical:
        places = sphere.directions(study.points)
        middles, to_unit, unit = np.array([-1.0, 0, 0]), 1.0, "°"
    else:
        places = rows[["x", "y"]].to_numpy()
        middles, to_unit, unit = sizes[trial] / 2, 100 / sizes[:, 0], "% of the width"
    apart = _degrees_apart if spherical else _pixels_apart
    own_centres = pd.DataFrame(places).groupby(trial).transform("mean").to_numpy()
    amplitude = mean(apart(places, pd.DataFrame(places).groupby(trial).shift().to_numpy()))

    ends = rows["start_ms"] + rows["duration_ms"].fillna(0)
    viewing = ends.groupby(trial).max() - rows["start_ms"].groupby(trial).min()
    measures = {
        Measure("fixations", "number of fixations"): trial.groupby(trial).size(),
        Measure("viewing_ms", "viewing time", "ms"): viewing,
        Measure("latitude", "height of gaze", "°" if spherical else "% of the height"): mean(
            latitudes(study.points[:, 1], spherical)
        ),
        Measure("fixation_duration_ms", "fixation duration", "ms"): mean(rows["duration_ms"]),
    }
    if not study.pooled:  # Pooled fixations follow each other in no order.
        if spherical or scale.notna().all():
            in_degrees = amplitude if spherical else amplitude / scale
            measures[Measure("saccade_amplitude_deg", "saccade amplitude", "°")] = in_degrees
        else:
            measures[Measure("saccade_amplitude_px", "saccade amplitude", "px")] = amplitude
    if not spherical:
        measures[Measure("rightward", "rightward position of gaze", unit)] = mean(
            100 * (study.points[:, 0] - 0.5)
        )
    measures[Measure("spread", "spread of gaze", unit)] = to_unit * mean(apart(places, own_centres))
    measures[Measure("eccentricity", "distance of gaze from the centre", unit)] = to_unit * mean(
        apart(places, middles)
    )
    return measures


def latitudes(y: np.ndarray, spherical: bool) -> np.ndarray:
    """Degrees above the equator; on flat media, per cent of the height above the middle."""
    return (0.5 - y) * (180 if spherical else 100)


def _pixels_apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.linalg.norm(first - second, axis=-1)


def _degrees_apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    sines = np.linalg.norm(np.cross(first, second), axis=-1)
    return np.degrees(np.arctan2(sines, np.vecdot(first, second)))
