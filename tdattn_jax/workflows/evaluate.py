"""`tdattn eval`: a run's best checkpoint on one split, straight from the media."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.inference.model import Model
from tdattn_jax.inference.sources import with_candidates
from tdattn_jax.runs.run import Run
from tdattn_jax.system.terminal import with_progress
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.evaluation import Evaluator
from tdattn_jax.training.report import Report, summarise


@dataclass(frozen=True)
class Evaluation:
    report: Report
    headline: pd.DataFrame
    """Each labelled frame's `score` and `frame`, indexed by its clip's name."""
    models: dict[str, tuple[Clip, Model]]
    """By the clip's name."""


def evaluate(
    runs: Sequence[Run],
    folder: DataFolder,
    split: str,
    devices: Devices,
    boxes: str | None = None,
    baselines: bool = True,
) -> Evaluation:
    """Several runs are the folds of a cross-validation, whose frames are pooled."""
    all_measures, all_scores, models = [], [], dict[str, tuple[Clip, Model]]()
    for run in runs:
        model = Model.of(run)
        problem = run.problem if baselines else replace(run.problem, encoder=None)
        clips = with_candidates((divided := run.divide(folder)).require_split(split), boxes)
        run.warn_if_seen(divided, split)
        scorer = problem.scorer(folder, clips)
        tracks = (
            (clip, t) for clip in with_progress(clips, "Evaluating") for t in problem.tracks(clip)
        )
        measures = Evaluator(problem, run.sentences, devices).measure(
            model.variables, tracks, scorer
        )
        all_measures.append(measures)
        all_scores.append(scorer.scores(measures, model.thresholds))
        models |= {clip.name: (clip, model) for clip in clips}
    measures, scores = pd.concat(all_measures), pd.concat(all_scores)
    notes = {"split": split, "synthetic": folder.synthetic} | scorer.notes(measures)
    notes |= {"folds": len(runs)} if len(runs) > 1 else {"step": model.step}
    thresholds = model.thresholds if len(runs) == 1 else {}
    clips = [clip for clip, _ in models.values()]
    report = summarise(scores, measures, clips, notes, thresholds, problem.headline)
    headline = pd.DataFrame({"score": scores[problem.headline], "frame": measures["_frame"]})
    return Evaluation(report, headline, models)
