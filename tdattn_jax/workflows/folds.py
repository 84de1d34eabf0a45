"""`tdattn train --folds K`: cross-validation, for studies too small for one test split."""

from dataclasses import replace
from pathlib import Path

from tdattn_jax.configs.loading import Request
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.splits import fold_splits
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
    folds = fold_splits(folder.clips, count, by_content=card.format > 1)
    if Run.exists(first := fold_path(path, 0)):
        request = _like_first_fold(request, Run.open(first), card)
        job = replace(job, init=job.init or card.init)

    job.devices.gather()
    if job.devices.leads and not Run.exists(first):
        init = job.init.resolve() if job.init and Run.exists(job.init) else job.init
        begun = {"config": request.config.model_dump(mode="json"), "init": init}
        write_text(mark, card.model_copy(update=begun).model_dump_json())
    try:
        for fold, splits in enumerate(folds):
            logger.info(f"Fold {fold + 1} of {count}")
            train(request, folder.with_splits(splits), fold_path(path, fold), job, fold=True)
    finally:
        if job.devices.leads and not first.exists():
            mark.unlink()


def _like_first_fold(request: Request, first: Run, card: FoldsCard) -> Request:
    """Folds that have not begun take what the command does not state from those that have."""
    if card.config:
        first = replace(first, config=type(first.config).model_validate(card.config))
    return replace(request, config=resumed(request, first))
