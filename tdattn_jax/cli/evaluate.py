import dataclasses
import json
from pathlib import Path
from typing import Annotated

from typer import Option

from tdattn_jax.cli import options


def evaluate(
    run: options.RunFolder,
    data: Annotated[Path | None, Option(help="[default: the one it was trained on]")] = None,
    split: options.Split = "test",
    boxes: Annotated[
        str | None, Option(metavar="FILE|auto", help="Choose among these, not the annotated ones.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="[default: RUN/report-<split>.html]")
    ] = None,
    devices: options.DeviceCount = None,
    text_encoder: options.TextEncoder = None,
    detector: options.Detector = None,
    pose_model: options.PoseModel = None,
    text_reader: options.TextReader = None,
    backbone_weights: options.BackboneWeights = None,
) -> None:
    """Score a run's best checkpoint beside trivial baselines."""
    from tdattn_jax.reports.evaluation import as_text
    from tdattn_jax.runs.run import open_runs
    from tdattn_jax.system.files import refuse_to_overwrite
    from tdattn_jax.system.logs import logger
    from tdattn_jax.training.devices import Devices
    from tdattn_jax.workflows import evaluate as workflow
    from tdattn_jax.workflows.evaluation_page import write_page

    if report:
        refuse_to_overwrite(report)
    local = {"text_encoder": text_encoder, "detector": detector, "pose_model": pose_model}
    runs = open_runs(run, **local, text_reader=text_reader, backbone_weights=backbone_weights)
    runs[0].note_unused(boxes=boxes)
    folder = runs[0].open_data(data)
    evaluation = workflow.evaluate(runs, folder, split, Devices.find(devices), boxes)
    values = dataclasses.asdict(evaluation.report)
    print(json.dumps(values) if as_json else as_text(values), flush=True)
    if page := report or (None if runs[0].built_in else run / f"report-{split}.html"):
        title = f"{run.resolve().name} on {folder.root.resolve().name}"
        write_page(evaluation, runs, page, title)
        logger.info(f"The full report is {page}")
