"""`tdattn eval`: a run's best checkpoint on one split, straight from the media."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tdattn_jax.core.types import Arrays
from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.inference.model import Model
from tdattn_jax.inference.sources import with_sources
from tdattn_jax.objects.rules import Rules, with_rules
from tdattn_jax.problem import Examples
from tdattn_jax.runs.run import Run, with_split
from tdattn_jax.runs.seen import held_out, seen_by
from tdattn_jax.system.errors import Faults, UserError
from tdattn_jax.system.logs import logger
from tdattn_jax.system.terminal import with_progress
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.evaluation import Evaluator, measure_frames
from tdattn_jax.training.report import Report, own_scores, summarise


@dataclass(frozen=True)
class Evaluation:
    report: Report
    headline: str
    scores: pd.DataFrame
    """A column for each metric, indexed by the clip's name and the frame."""
    clips: list[Clip]
    models: dict[str, tuple[Clip, Model[Any]]]
    """By the clip's name. Saved maps have none."""


def evaluate(
    runs: Sequence[Run],
    folder: DataFolder,
    split: str,
    devices: Devices,
    boxes: str | None = None,
    baselines: bool = True,
) -> Evaluation:
    """Several runs are the folds of a cross-validation, whose frames are pooled."""
    all_measures, all_scores, models = [], [], dict[str, tuple[Clip, Model[Any]]]()
    scored, left_out = held_out_clips(runs, folder, split)
    for run, unseen in scored:
        model, problem = Model.of(run), run.problem
        # A data folder's media are readable, so no clip is left out.
        clips = with_sources(unseen, Faults(), boxes=boxes)
        scorer = run.parts.scorer(problem, folder, clips, baselines)
        sequences = _sequences(run, devices.own(clips), baselines)
        if run.is_heuristic:
            answers = (
                (clip, example, Arrays()) for clip, examples in sequences for example in examples
            )
            measures = measure_frames(answers, scorer, devices)
        else:
            evaluator = Evaluator(problem, run.sentences, devices)
            measures = evaluator.measure(model.variables, sequences, scorer)
        all_measures.append(measures)
        all_scores.append(scorer.scores(measures, model.thresholds))
        models |= {clip.name: (clip, model) for clip in clips}
    measures, scores = pd.concat(all_measures), pd.concat(all_scores)
    notes = {"split": split, "synthetic": folder.synthetic} | scorer.notes(measures)
    notes |= {"folds": len(runs)} if len(runs) > 1 else {"step": model.step}
    if left_out:
        notes["left_out_as_seen"] = len(left_out)
        logger.info(
            f"note: {len(left_out)} {split} clips, such as '{left_out[0]}', are left out of the "
            "scores: the run or its --init has trained or validated on their media."
        )
    if guessed := len(folder.guessed_clips & models.keys()):
        notes["labels"] = f"a model's guesses in {guessed} of {len(models)} clips"
        logger.warning(
            f"the labels of {guessed} of these {len(models)} clips are a model's guesses, which "
            "nobody has checked. The scores show agreement with that model, not accuracy."
        )
    thresholds = model.thresholds if len(runs) == 1 else {}
    clips = [clip for clip, _ in models.values()]
    report = summarise(scores, measures, clips, notes, thresholds, problem.headline)
    return Evaluation(report, problem.headline, by_frame(scores, measures), clips, models)


def by_frame(scores: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    return own_scores(scores).set_index(measures["_frame"], append=True)


def held_out_clips(
    runs: Sequence[Run], folder: DataFolder, split: str
) -> tuple[list[tuple[Run, list[Clip]]], list[str]]:
    """Each run that has clips whose media it has not seen, with those; and the others' names."""
    scored, left_out = [], set[str]()
    for run in with_split(runs, folder, split):
        divided = run.divide(folder)
        clips = divided.require_split(split)
        if unseen := held_out(seen_by(run, divided), clips):
            scored.append((run, unseen))
        left_out |= {clip.name for clip in clips} - {clip.name for clip in unseen}
    if not scored:
        raise UserError(
            f"No {split} clip of {folder.place} is held out: {runs[0].path.name} or its --init has "
            f"trained or validated on the media of all {len(left_out)}, such as "
            f"'{min(left_out)}'. Evaluate on other media, or train without them."
        )
    return scored, sorted(left_out)


def _sequences(run: Run, clips: Sequence[Clip], baselines: bool) -> Iterator[tuple[Clip, Examples]]:
    """Where a model chooses among candidates, `rules` chooses beside it."""
    problem = run.problem
    rules = Rules(problem.needs, run.sentences.encoder)
    compared = problem.needs.perception and (baselines or run.is_heuristic)
    for clip in with_progress(clips, "Evaluating"):
        for examples in problem.sequences(clip):
            yield clip, with_rules(rules, examples) if compared else examples
