import dataclasses
import json
from pathlib import Path
from typing import Annotated

from typer import Option

from tdattn_jax.cli.options import DeviceCount, RunFolder, Split, TextEncoder


def evaluate(
    run: RunFolder,
    data: Annotated[Path | None, Option(help="[default: the one it was trained on]")] = None,
    split: Split = "test",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    devices: DeviceCount = None,
    text_encoder: TextEncoder = None,
) -> None:
    """Score a run's best checkpoint beside trivial baselines."""
    from tdattn_jax.core.terminal import log
    from tdattn_jax.reports.evaluation import as_text, write_report
    from tdattn_jax.runs.run import Run
    from tdattn_jax.training.devices import Devices
    from tdattn_jax.workflows import evaluate as workflow

    opened = Run.open(run)
    folder = workflow.open_data(opened, data)
    scored = workflow.evaluate(opened, folder, split, Devices.find(devices), text_encoder)
    report, page = dataclasses.asdict(scored), run / f"report-{split}.html"
    print(json.dumps(report) if as_json else as_text(report))
    write_report(page, f"{run.resolve().name} on {folder.root.resolve().name}", report)
    log(f"The full report is {page}")
