"""The analyses of Jiang et al. (section 4) on observed gaze, with permutation tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from tdattn_jax.analysis.scanpaths import edit_distances
from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.core.statistics import interval_by
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.gaze_tables import FIXATIONS
from tdattn_jax.data.trials import conditions, fixations_of
from tdattn_jax.gaze import measures
from tdattn_jax.gaze.observed import Fixations
from tdattn_jax.geometry.sphere import cell_areas
from tdattn_jax.media.copies import content_id

PERMUTATIONS = 1999
_LIKENESS_SHAPE = (64, 128)
_TRIAL_MEASURES = ("latitude", "fixations", "viewing_ms")
Labellings = Bool[np.ndarray, "labellings trials"]
"""Who answered rightly. The first row is what happened; the others are shuffles of it."""


@dataclass(frozen=True)
class Question:
    clip: Clip
    trials: pd.DataFrame
    distances: Float[np.ndarray, "trials trials"]
    """Between scanpaths."""
    covariances: Float[np.ndarray, "trials trials"]
    """Between the trials' own maps."""

    @classmethod
    def of(cls, clip: Clip, config: GazeData) -> "Question":
        gaze = Fixations(clip, config)
        rows = [np.flatnonzero(gaze.trials == trial) for trial in np.unique(gaze.trials)]
        firsts = gaze.rows.iloc[[own[0] for own in rows]].reset_index(drop=True)
        trials = pd.DataFrame(
            {
                "clip": clip.name,
                "participant": firsts["participant"],
                "correct": firsts["correct"],
                "fixations": [len(own) for own in rows],
                "viewing_ms": [gaze.end_ms[own].max() - gaze.start_ms[own].min() for own in rows],
                "latitude": [latitudes(gaze.points[own, 1], clip).mean() for own in rows],
                "trial": firsts["trial"],
            }
        )
        further = gaze.rows[FIXATIONS.further(gaze.rows)]
        named = [name for name in conditions(further, gaze.trials) if name not in trials]
        trials = trials.join(firsts[named])

        area = cell_areas(*_LIKENESS_SHAPE, clip.spherical)
        maps = np.stack([gaze.target(own, _LIKENESS_SHAPE).density for own in rows])
        centred = ((measures.mass(maps, area) / area - 1) * np.sqrt(area)).reshape(len(rows), -1)
        distances = edit_distances([gaze.points[own] for own in rows], gaze.blur)
        return cls(clip, trials, distances, centred @ centred.T)


def latitudes(y: np.ndarray, clip: Clip) -> np.ndarray:
    """Degrees above the equator; on flat media, per cent of the height above the middle."""
    return (0.5 - y) * (180 if clip.spherical else 100)


def contrasts(questions: Sequence[Question], seed: int = 0) -> list[dict[str, Any]]:
    """Each contrast between the groups: its mean over the questions that have both sides, and how
    often shuffling correctness within each question gives one as large.
    """
    rng, found = np.random.default_rng(seed), dict[str, list[Any]]()
    for question in questions:
        answered = question.trials["correct"].notna().to_numpy()
        right = question.trials["correct"][answered].to_numpy(bool)
        if right.any() and not right.all():
            shuffles = _shuffles(right, question.trials["participant"][answered], rng)
            for name, first, second in _sides(question, answered, np.vstack([right, shuffles])):
                if np.isfinite(first - second).all():
                    entry = (content_id(question.clip.media), right, first, second)
                    found.setdefault(name, []).append(entry)
    return [_tested(name, *zip(*entries, strict=True)) for name, entries in found.items()]


def _shuffles(right: np.ndarray, participants: pd.Series, rng: np.random.Generator) -> Labellings:
    """One person's trials are not independent. So people who had equally many swap all their
    answers at once, and each person's answers are shuffled among their own trials."""
    shuffles = np.tile(right, (PERMUTATIONS, 1))
    people = list(participants.groupby(participants.to_numpy()).indices.values())
    for showings in sorted({len(trials) for trials in people}):
        alike = np.stack([trials for trials in people if len(trials) == showings])
        order = rng.permuted(np.tile(np.arange(len(alike)), (PERMUTATIONS, 1)), axis=1)
        answers = right[alike[order]]
        shuffles[:, alike] = rng.permuted(answers, axis=2) if showings > 1 else answers
    return shuffles


def _sides(
    question: Question, answered: np.ndarray, labellings: Labellings
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each contrast's name and its two sides, for every labelling."""
    right, wrong, among = labellings.astype(float), 1.0 - labellings, np.ix_(answered, answered)
    for name in _TRIAL_MEASURES:
        values = question.trials[name][answered].to_numpy()
        yield (
            f"{name}: correct − incorrect",
            right @ values / right.sum(1),
            wrong @ values / wrong.sum(1),
        )

    def total(matrix: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return ((first @ matrix) * second).sum(1)

    pairs = {"within correct": (right, right), "within incorrect": (wrong, wrong)}
    pairs["between"] = (right, wrong)
    # People repeat their own scanpaths, so only pairs of different people count.
    people = question.trials["participant"][answered].to_numpy()
    distinct = (people[:, None] != people).astype(float)
    distances = question.distances[among] * distinct
    with np.errstate(invalid="ignore"):  # A group of one has no pairs.
        edr = {n: total(distances, *p) / total(distinct, *p) for n, p in pairs.items()}
    for first, second in (
        ("within incorrect", "within correct"),
        ("between", "within correct"),
        ("between", "within incorrect"),
    ):
        yield f"edr: {first} − {second}", edr[first], edr[second]

    own, other, shared = (total(question.covariances[among], *pair) for pair in pairs.values())
    likeness = shared / np.sqrt(own * other)
    yield "map cc of the groups: observed − shuffled", likeness, np.full_like(own, likeness.mean())


def _tested(name: str, media: Any, answers: Any, first: Any, second: Any) -> dict[str, Any]:
    gaps = np.subtract(first, second)
    statistic = gaps.mean(0)
    departure = abs(statistic - statistic.mean())
    return {
        "contrast": name,
        "first": float(np.mean(first, 0)[0]),
        "second": float(np.mean(second, 0)[0]),
        "difference": float(statistic[0]),
        "interval": interval_by(pd.Series(gaps[:, 0]), media),
        "p_value": float((departure >= departure[0] - 1e-12).mean()),
        "questions": len(gaps),
        "correct": int(sum(right.sum() for right in answers)),
        "incorrect": int(sum((~right).sum() for right in answers)),
    }


def accuracy(trials: pd.DataFrame, clips: Sequence[Clip]) -> list[dict[str, Any]]:
    """The share of right answers: overall, and by each group column."""
    answered = trials.dropna(subset="correct").reset_index()
    media = answered["clip"].map({clip.name: content_id(clip.media) for clip in clips})
    columns = pd.DataFrame([{"overall": "all", **clip.groups} for clip in clips])
    columns = columns.set_axis([clip.name for clip in clips]).loc[answered["clip"]]
    return [
        {
            "column": column,
            "value": value,
            "accuracy": float(rows.mean()),
            "interval": interval_by(rows, media[rows.index]),
            "trials": len(rows),
        }
        for column, values in columns.items()
        for value, rows in answered["correct"].groupby(values.to_numpy())
    ]


def latitude_bias(clips: Sequence[Clip]) -> tuple[dict[str, Any], pd.DataFrame]:
    """The ranges that hold 80% and 95% of the fixations, and each group's histogram."""
    tables = [(clip, fixations_of(clip)) for clip in clips]
    values = np.concatenate([latitudes(t["y"].to_numpy() / c.info.height, c) for c, t in tables])
    correct = np.concatenate([table["correct"] for _, table in tables])
    edges = latitudes(np.linspace(1, 0, 37), clips[0])
    groups = {"correct": correct == 1, "incorrect": correct == 0, "all": np.isfinite(values)}
    counts = {n: np.histogram(values[g], edges)[0] / g.sum() for n, g in groups.items() if g.any()}
    shares = pd.DataFrame(counts, index=(edges[1:] + edges[:-1]) / 2)
    spherical = clips[0].spherical
    summary = {
        "unit": "degrees above the equator" if spherical else "% of the height above the middle",
        "central_80": np.percentile(values, [10, 90]).tolist(),
        "central_95": np.percentile(values, [2.5, 97.5]).tolist(),
        "groups_correlation": shares.corr().iat[0, 1] if len(counts) == 3 else None,
    }
    return summary, shares
