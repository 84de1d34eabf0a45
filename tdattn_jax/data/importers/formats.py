"""The importers, by the name that `tdattn import` takes."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from tdattn_jax.data.clip import Clip
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.importers import (
    cad120,
    coco,
    cvat,
    fixations,
    gazefollow,
    iqva,
    osie,
    something_else,
    taskvis,
    tia,
)
from tdattn_jax.data.importers.draft import Draft, Options
from tdattn_jax.data.trials import is_early, is_lost
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import new_folder
from tdattn_jax.system.logs import logger

Importer = Callable[[Path, Draft], None]
IMPORTERS: dict[str, Importer] = {
    module.__name__.rpartition(".")[2].replace("_", "-"): module.convert
    for module in (
        cad120, coco, cvat, fixations, gazefollow, iqva, osie, something_else, taskvis, tia
    )
}  # fmt: skip


def import_data(convert: Importer, source: Path, data: Path, options: Options) -> int:
    """Writes a new data folder whose tables point at the media in `source`. Counts its clips."""
    if not source.exists():
        raise UserError(f"{source} does not exist. Correct the path.")
    if data.resolve().is_relative_to(source.resolve()):
        raise UserError(f"{data} lies inside {source}, which is never written to. Put it outside.")
    with new_folder(data) as folder:
        with closing(Draft(folder, options)) as draft:
            convert(source, draft)
        if not draft.clips:
            draft.unreadable.raise_any()
            for line in draft.account.lines():
                logger.info(line)
            raise UserError(
                f"{source} gave no clip. Check the format's name, and that its videos, frames or "
                "pictures are there; --media names them where they lie elsewhere."
            )
        clips = DataFolder.open(folder, shown_as=data).clips
        _count_unusable_gaze(draft, clips)

    for line in draft.account.lines():
        logger.info(line)
    if draft.unreadable.messages:
        draft.unreadable.messages.append(f"The other {len(clips)} clips are in {data}.")
    draft.unreadable.raise_any()
    return len(clips)


def _count_unusable_gaze(draft: Draft, clips: Sequence[Clip]) -> None:
    """Such rows stay in `fixations.csv`, where the folder's own checks have just named them."""
    tables = (clip.tables["fixations"] for clip in clips if "fixations" in clip.tables)
    usable = sum(int((~is_lost(rows) & ~is_early(rows)).sum()) for rows in tables)
    unusable = draft.written["fixations"] - usable
    draft.account.kept -= unusable
    draft.account.drop(
        "fixations are blank, or outside the picture or its time, and are left out", unusable
    )
