from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def check(
    data: Annotated[Path, Argument(help="The data folder.")],
    out: Annotated[Path | None, Option(help="Where the pictures go. [default: DATA/check]")] = None,
) -> None:
    """Validate a data folder, summarise it, and draw its labels on sample frames."""
    from tdattn_jax.core.terminal import log
    from tdattn_jax.data.folder import DataFolder

    folder, out = DataFolder.open(data), out or data / "check"
    from tdattn_jax.workflows.check import draw_samples, summary, warnings

    print(summary(folder).to_string())
    for warning in warnings(folder):
        log(f"warning: {warning}")
    print(f"No errors. The labels of {draw_samples(folder, out)} clips are drawn in {out}")
