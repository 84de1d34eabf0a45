"""`tdattn train --folds K`: cross-validation, for studies too small for one test split."""

from pathlib import Path

from tdattn_jax.configs.schema import Config
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.splits import fold_splits
from tdattn_jax.runs.run import FoldsCard, fold_path
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import require_vacant, write_text
from tdattn_jax.system.logs import logger
from tdattn_jax.workflows.train import Job, train


def train_folds(config: Config, folder: DataFolder, path: Path, job: Job, count: int) -> None:
    """Each clip is in the test split of exactly one fold."""
    mark, folds = path / "folds.json", fold_splits(folder.clips, count)
    if mark.exists() and (before := FoldsCard.read(path).folds) != count:
        raise UserError(f"{path} has {before} folds. Keep --folds {before}, or name a new --run.")
    if not mark.exists():
        require_vacant(path, "--run")
    job.devices.gather()
    if job.devices.leads:
        write_text(mark, FoldsCard(folds=count).model_dump_json())
    try:
        for fold, splits in enumerate(folds):
            logger.info(f"Fold {fold + 1} of {count}")
            train(config, folder.with_splits(splits), fold_path(path, fold), job, fold=True)
    finally:
        if job.devices.leads and not fold_path(path, 0).exists():
            mark.unlink()
