"""The importers, by the name that `tdattn import` takes."""

import csv
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.importers import (
    cad120,
    coco,
    cvat,
    fixations,
    iqva,
    osie,
    something_else,
    taskvis,
    tia,
)
from tdattn_jax.data.importers.draft import Draft, Options
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.files import new_folder

Importer = Callable[[Path, Draft], None]
IMPORTERS: dict[str, Importer] = {
    module.__name__.rpartition(".")[2].replace("_", "-"): module.convert
    for module in (cad120, coco, cvat, fixations, iqva, osie, something_else, taskvis, tia)
}
_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, csv.Error)


def import_data(convert: Importer, source: Path, data: Path, options: Options) -> int:
    """Writes a new data folder whose tables point at the media in `source`. Counts its clips."""
    if not source.exists():
        raise UserError(f"{source} does not exist. Correct the path.")
    if data.resolve().is_relative_to(source.resolve()):
        raise UserError(f"{data} lies inside {source}, which is never written to. Put it outside.")
    with new_folder(data) as folder:
        try:
            with closing(Draft(folder, options)) as draft:
                convert(source, draft)
        except _MALFORMED as error:
            raise UserError(
                f"{source} is not laid out as this format is published ({repr(error)[:200]}). "
                "Check the format's name, and that the download is whole."
            ) from None
        if not draft.clips:
            raise UserError(
                f"{source} gave no clip. Check the format's name, and that its videos, frames or "
                "pictures are there; --media names them where they lie elsewhere."
            )
        return len(DataFolder.open(folder, shown_as=data).clips)
