from pathlib import Path
from typing import Annotated

from typer import Argument

from tdattn_jax.cli.options import NewData


def import_(
    name: Annotated[str, Argument(metavar="FORMAT", help="something-else.")],
    source: Annotated[Path, Argument(help="The data set as it was downloaded.")],
    data: NewData,
) -> None:
    """Convert a public data set to a data folder."""
    from tdattn_jax.data.importers.formats import import_data

    print(f"{import_data(name, source, data)} clips in {data}")
