"""`tdattn eval`: a run's best checkpoint on one split, straight from the media."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdattn_jax.core.terminal import track
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.inference.model import Model
from tdattn_jax.inference.sources import with_candidates
from tdattn_jax.reports.evaluation import Example, write_report
from tdattn_jax.runs.logs import read_log
from tdattn_jax.runs.run import Run
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.evaluation import Evaluator
from tdattn_jax.training.report import Report, summarise

_EXAMPLES = 3
_EXAMPLE_WITHIN = 40
"""Examples come from a clip's first labelled frames, which are quick to reach."""


@dataclass(frozen=True)
class Evaluation:
    report: Report
    headline: pd.DataFrame
    """Each labelled frame's `score` and `frame`, indexed by its clip's name."""
    models: dict[str, tuple[Clip, Model]]
    """By the clip's name."""


def evaluate(
    runs: Sequence[Run], folder: DataFolder, split: str, devices: Devices, boxes: str | None = None
) -> Evaluation:
    """Several runs are the folds of a cross-validation, whose frames are pooled."""
    all_measures, all_scores, models = [], [], dict[str, tuple[Clip, Model]]()
    for run in runs:
        model, problem = Model.of(run), run.problem
        clips = with_candidates(run.divide(folder).require_split(split), boxes)
        scorer = problem.scorer(folder, clips)
        tracks = ((clip, t) for clip in track(clips, "Evaluating") for t in problem.tracks(clip))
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


def write_page(evaluation: Evaluation, runs: Sequence[Run], path: Path, title: str) -> None:
    name, by_clip = runs[0].problem.headline, evaluation.headline.dropna().groupby(level=0)
    ranked = list(by_clip["score"].mean().sort_values(kind="stable").index)
    count = min(_EXAMPLES, len(ranked) // 2) or 1

    def example(clip_name: str, best: bool) -> Example:
        clip, model = evaluation.models[clip_name]
        rows = by_clip.get_group(clip_name).sort_values("frame")[:_EXAMPLE_WITHIN]
        score, frame = rows.sort_values("score", kind="stable").iloc[-1 if best else 0]
        end, recalls = max(frame, rows["frame"].iloc[:12].max()), list[Any]()
        for seen, result in itertools.takewhile(
            lambda pair: pair[1].frame <= end, model.watch(clip)
        ):
            recalls.append(getattr(result, "recall", None))
            if result.frame <= frame or len(recalls) == 1:
                overlay, shown = model.problem.draw(seen, result), result.frame
        labels = model.problem.draw_labels(clip, [shown])
        recall = None if recalls[0] is None else np.stack(recalls)
        caption = (
            f"{clip.name}, frame {shown}: {name} {score:.2f}. Predicted above, observed below."
        )
        return Example(caption, overlay, labels[0] if labels else None, recall)

    examples = {
        "The best examples": [example(clip, best=True) for clip in ranked[::-1][:count]],
        "The worst examples": [example(clip, best=False) for clip in ranked[:count]],
    }
    logs = [read_log(run.path) for run in runs]
    write_report(path, title, dataclasses.asdict(evaluation.report), name, logs, examples)
