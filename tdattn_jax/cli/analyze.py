from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tdattn_jax.cli.options import Out, Settings
from tdattn_jax.system.errors import UserError


def analyze(
    data: Annotated[Path, Argument(help="A data folder with gaze.")],
    out: Out,
    settings: Settings = None,
    replace: Annotated[
        bool, Option("--replace", help="Replace the analysis of another data folder.")
    ] = False,
) -> None:
    """Draw observed gaze maps, and compare right with wrong answerers. Needs no training."""
    from tdattn_jax.configs.gaze import GazeConfig
    from tdattn_jax.configs.loading import load_config
    from tdattn_jax.data.folder import DataFolder
    from tdattn_jax.system.logs import logger

    if not isinstance(config := load_config("gaze", settings or ()), GazeConfig):
        raise UserError("Only gaze can be analysed. Leave out --set problem.")
    folder = DataFolder.open(data)
    from tdattn_jax.workflows import analyze as workflow

    print(workflow.as_text(workflow.analyze(folder, out, config.data, replace=replace)))
    logger.info(f"The full report is {out / 'report.html'}")
