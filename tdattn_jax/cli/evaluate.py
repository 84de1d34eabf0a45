import dataclasses
import json
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tdattn_jax.cli import options
from tdattn_jax.cli.quiet import muted
from tdattn_jax.system.errors import UserError


def evaluate(
    run: Annotated[Path | None, Argument(help="A run folder.")] = None,
    maps: Annotated[
        Path | None, Option(metavar="DIR", help="Maps that any model saved, instead of RUN.")
    ] = None,
    against: Annotated[
        Path | None, Option(metavar="RUN|DIR", help="Test the difference from this other model.")
    ] = None,
    data: Annotated[Path | None, Option(help="[default: the one it was trained on]")] = None,
    split: Annotated[str, Option(help="train, val, test or all.")] = "test",
    boxes: Annotated[
        str | None, Option(metavar="FILE|auto", help="Choose among these, not the annotated ones.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="[default: RUN/report-<split>.html]")
    ] = None,
    devices: options.DeviceCount = None,
    coordinator: options.Coordinator = None,
    num_processes: options.HostCount = None,
    process_id: options.HostIndex = None,
    text_encoder: options.TextEncoder = None,
    detector: options.Detector = None,
    pose_model: options.PoseModel = None,
    text_reader: options.TextReader = None,
    backbone_weights: options.BackboneWeights = None,
) -> None:
    """Score a run's best checkpoint, or another model's maps, beside trivial baselines."""
    if (run is None) == (maps is None):
        raise UserError("Name what to score: either a RUN or --maps.")
    from tdattn_jax.training.hosts import join_hosts

    join_hosts(coordinator, num_processes, process_id)
    from tdattn_jax.data.folder import DataFolder
    from tdattn_jax.reports.evaluation import as_text
    from tdattn_jax.runs.run import is_run, open_runs
    from tdattn_jax.system.files import refuse_to_overwrite
    from tdattn_jax.system.logs import logger
    from tdattn_jax.training.devices import Devices
    from tdattn_jax.workflows.compare import Contender, assess, name_of
    from tdattn_jax.workflows.evaluation_page import write_page

    if report:
        refuse_to_overwrite(report)
    local = {"text_encoder": text_encoder, "detector": detector, "pose_model": pose_model}
    local |= {"text_reader": text_reader, "backbone_weights": backbone_weights}
    runs = open_runs(run, **local) if run else []
    saved = against if against and against.is_dir() and not is_run(against) else None
    others = open_runs(against, **local) if against and not saved else []
    if runs or others:
        (runs or others)[0].note_unused(boxes=boxes)
        folder = (runs or others)[0].open_data(data)
    elif data:
        folder = DataFolder.open(data)
    else:
        raise UserError("--maps needs --data, the data folder whose gaze they are scored against.")

    model: Contender = maps or runs
    found = Devices.find(devices)
    # Hosts without accelerators announce their connections on standard output.
    with found.leaving_together(), muted(1) if found.hosts > 1 else nullcontext():
        evaluation, comparison = assess(model, saved or others or None, folder, split, found, boxes)
    if not found.leads:
        return

    values = dataclasses.asdict(evaluation.report)
    values |= {"against": dataclasses.asdict(comparison)} if comparison else {}
    print(json.dumps(values) if as_json else as_text(values, evaluation.headline), flush=True)
    if page := report or (run / f"report-{split}.html" if run and not runs[0].built_in else None):
        title = f"{name_of(model)} on {folder.root.resolve().name}"
        write_page(evaluation, values, runs, page, title)
        logger.info(f"The full report is {page}")
