"""`tdattn train --folds K`: cross-validation, for studies too small for one test split."""

from dataclasses import replace
from pathlib import Path

from tdattn_jax.configs.loading import Request, flatten
from tdattn_jax.data.combined import CombinedFolder
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.splits import fold_splits, related
from tdattn_jax.runs.migration import FORMAT
from tdattn_jax.runs.run import FoldsCard, Run, fold_path
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import require_vacant, write_text
from tdattn_jax.system.logs import logger
from tdattn_jax.workflows.resume import resumed
from tdattn_jax.workflows.train import Job, train


def train_folds(request: Request, folder: DataFolder, path: Path, job: Job, count: int) -> None:
    """Each clip is in the test split of exactly one fold."""
    mark = path / "folds.json"
    if mark.exists():
        card = FoldsCard.read(path)
    else:
        require_vacant(path, "--run")
        card = FoldsCard(format=FORMAT, folds=count)
    if card.folds != count:
        raise UserError(
            f"{path} has {card.folds} folds. Keep --folds {card.folds}, or name a new --run."
        )
    if Run.exists(first := fold_path(path, 0)):
        request = _like_first_fold(request, begun := Run.open(first), card)
        settled = flatten(request.config) if card.stated is None else card.stated
        job = replace(job, init=job.init or card.init, settled=frozenset(settled))
        folder = begun.card.data.named(folder)
    folds = _folds(folder, count, by_content=card.format > 1)

    job.devices.gather()
    if job.devices.leads and not Run.exists(first):
        init = job.init.resolve() if job.init and Run.exists(job.init) else job.init
        stated = None if request.stated is None else sorted(request.stated)
        start = {"config": request.config.model_dump(mode="json"), "init": init, "stated": stated}
        write_text(mark, card.model_copy(update=start).model_dump_json())
    try:
        for fold, splits in enumerate(folds):
            logger.info(f"Fold {fold + 1} of {count}")
            train(request, folder.with_splits(splits), fold_path(path, fold), job, fold=True)
    finally:
        if job.devices.leads and not first.exists():
            mark.unlink()


def _folds(folder: DataFolder, count: int, by_content: bool) -> list[dict[str, str]]:
    """Beside other folders, a folder of a model's guesses only trains: it is never scored."""
    if not isinstance(folder, CombinedFolder):
        return fold_splits(folder.clips, count, by_content)
    clips = [*folder.clips, *folder.left_out]
    guessed = {p.root for p in folder.parts.values() if len(p.guessed_clips) == len(p.clips)}
    scored = [clip for clip in clips if clip.root not in guessed] or clips
    sets = related(clips)
    return [
        splits
        | {
            name: "train"
            for names in sets
            if all(splits.get(name, "train") == "train" for name in names)
            for name in names
        }
        for splits in fold_splits(scored, count)
    ]


def _like_first_fold(request: Request, first: Run, card: FoldsCard) -> Request:
    """Folds that have not begun take what the command does not state from those that have."""
    if card.config:
        first = replace(first, config=type(first.config).model_validate(card.config))
    return replace(request, config=resumed(request, first))
