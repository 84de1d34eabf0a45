"""`tdattn eval`: a run's best checkpoint on one split, straight from the media."""

from dataclasses import replace
from pathlib import Path

from tdattn_jax.core.errors import UserError
from tdattn_jax.core.terminal import track
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.runs.checkpoints import Checkpoints
from tdattn_jax.runs.run import Run
from tdattn_jax.training.devices import Devices
from tdattn_jax.training.evaluation import Evaluator
from tdattn_jax.training.report import Report, summarise


def open_data(run: Run, data: Path | None) -> DataFolder:
    """The folder `data`, or else the one that the run was trained on."""
    trained_on = Path(run.card.data.path)
    if not (data or trained_on.is_dir()):
        raise UserError(f"{run.path} was trained on {trained_on}, which is gone. Give --data.")
    return DataFolder.open(data or trained_on, run.card.data.splits)


def evaluate(
    run: Run, folder: DataFolder, split: str, devices: Devices, text_encoder: str | None = None
) -> Report:
    problem, clips = run.problem, folder.require_split(split)
    best, scorer = Checkpoints(run.path).best(), problem.scorer(folder, clips)
    tracks = ((clip, t) for clip in track(clips, "Evaluating") for t in problem.tracks(clip))
    evaluator = Evaluator(problem, run.sentences(text_encoder), devices)
    measures = evaluator.measure(devices.replicate(best.variables), tracks, scorer)
    report = summarise(measures, clips, scorer, best.thresholds)
    context = {"split": split, "step": best.step, "synthetic": folder.synthetic}
    return replace(report, notes=context | report.notes)
