from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def check(
    data: Annotated[Path, Argument(help="The data folder.")],
    out: Annotated[Path | None, Option(help="Where the pictures go. [default: DATA/check]")] = None,
    replace: Annotated[
        bool, Option("--replace", help="Replace the pictures of another data folder.")
    ] = False,
) -> None:
    """Validate a data folder, summarise it, and draw its labels on sample frames."""
    from tdattn_jax.data.folder import DataFolder
    from tdattn_jax.system.logs import logger

    folder, out = DataFolder.open(data), out or data / "check"
    from tdattn_jax.workflows.check import draw_samples, summary, warnings

    print(summary(folder).to_string())
    for warning in warnings(folder):
        logger.warning(f"{warning}")
    print(f"No errors. The labels of {draw_samples(folder, out, replace)} clips are drawn in {out}")
