"""The importers, by the name that `tdattn import` takes."""

from collections.abc import Callable
from pathlib import Path

from tdattn_jax.core.errors import UserError, suggestion
from tdattn_jax.core.files import new_folder
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.importers import osie, something_else, taskvis

IMPORTERS: dict[str, Callable[[Path, Path], None]] = {
    "something-else": something_else.convert,
    "osie": osie.convert,
    "taskvis": taskvis.convert,
}


def import_data(name: str, source: Path, data: Path) -> int:
    """Writes a new data folder whose tables point at the media in `source`. Counts its clips."""
    if name not in IMPORTERS:
        raise UserError(f"'{name}' is no format. {suggestion(name, IMPORTERS)}")
    if not source.exists():
        raise UserError(f"{source} does not exist. Correct the path.")
    if data.resolve().is_relative_to(source.resolve()):
        raise UserError(f"{data} lies inside {source}, which is never written to. Put it outside.")
    with new_folder(data) as draft:
        try:
            IMPORTERS[name](source, draft)
        except (LookupError, TypeError, ValueError) as error:
            raise UserError(
                f"{source} is not laid out as '{name}' is published ({error!r}). "
                "Check the format's name, and that the download is whole."
            ) from None
        return len(DataFolder.open(draft).clips)
