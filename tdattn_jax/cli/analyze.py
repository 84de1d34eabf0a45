import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tdattn_jax.cli import options
from tdattn_jax.system.errors import UserError


def analyze(
    data: Annotated[Path, Argument(help="A data folder with gaze.")],
    out: options.Out,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="Compare the values of this column: task, correct, or one of clips.csv or "
            "fixations.csv. Give it again for several. [default: correct and task]",
        ),
    ] = None,
    objects: Annotated[
        str | None,
        Option(metavar="NAMES", help='Make areas of these things, as in "kettle, blue mug".'),
    ] = None,
    words: Annotated[bool, Option("--words", help="Make areas of the stimuli's words.")] = False,
    blur: Annotated[
        float | None, Option(metavar="DEGREES", min=0.05, max=45, help="The sigma of the maps.")
    ] = None,
    pixels_per_degree: Annotated[
        float | None,
        Option(min=0.1, max=1e4, help="The stimulus's pixels in a degree of visual angle."),
    ] = None,
    few_figures: Annotated[
        bool, Option("--few-figures", help="Draw only the figures that the report shows.")
    ] = False,
    settings: options.Settings = None,
    detector: options.Detector = None,
    text_reader: options.TextReader = None,
    replace: Annotated[
        bool, Option("--replace", help="Replace the analysis of another data folder.")
    ] = False,
) -> None:
    """Compare gaze between conditions, in maps, measures and areas. Needs no training."""
    # The matrices are small, so further threads would only spin on the cores that draw the figures.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from tdattn_jax.configs.gaze import GazeConfig
    from tdattn_jax.configs.loading import load_config, updated
    from tdattn_jax.configs.objects import ObjectsConfig
    from tdattn_jax.data.folder import DataFolder
    from tdattn_jax.system.logs import logger

    if not isinstance(config := load_config("gaze", settings or ()), GazeConfig):
        raise UserError("Only gaze can be analysed. Leave out --set problem.")
    finder = None
    if objects is not None:
        keys = {"objects": objects, "detector": detector or config.perception.detector}
        named = updated(ObjectsConfig(), {f"perception.{k}": v for k, v in keys.items()})
        if not (finder := named.perception).objects:
            raise UserError('--objects names nothing. Write names, as in "kettle, blue mug".')
    reader = (text_reader or config.perception.text_reader) if words or text_reader else None

    folder = DataFolder.open(data)
    from tdattn_jax.analysis.viewing import Viewing
    from tdattn_jax.workflows import analyze as workflow

    viewing = Viewing(config.data, blur, pixels_per_degree)
    request = workflow.Request(viewing, by or (), finder, reader, few_figures)
    print(workflow.as_text(workflow.analyze(folder, out, request, replace)))
    logger.info(f"The full report is {out / 'report.html'}")
