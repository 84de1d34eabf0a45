from pathlib import Path
from typing import Annotated

from typer import Option

from tdattn_jax.cli.options import (
    Coordinator,
    DeviceCount,
    HostCount,
    HostIndex,
    Preset,
    RecordsRoot,
    Settings,
    SeveralData,
)


def train(
    preset: Preset,
    data: SeveralData,
    run: Annotated[Path, Option(help="The run folder to make or resume.")],
    init: Annotated[
        Path | None, Option(help="Adapt this run: start from its network and weights.")
    ] = None,
    folds: Annotated[int | None, Option(min=2, help="Cross-validate, with this many runs.")] = None,
    records: RecordsRoot = None,
    devices: DeviceCount = None,
    settings: Settings = None,
    profile: Annotated[bool, Option("--profile", help="Trace a few steps.")] = False,
    coordinator: Coordinator = None,
    num_processes: HostCount = None,
    process_id: HostIndex = None,
) -> None:
    """Train a model. The same command again resumes it."""
    from tdattn_jax.configs.loading import load_request

    request = load_request(preset, settings or ())
    from tdattn_jax.data.combined import open_folders

    folder = open_folders(data)
    from tdattn_jax.training.devices import Devices
    from tdattn_jax.training.hosts import join_hosts

    join_hosts(coordinator, num_processes, process_id)
    from tdattn_jax.system.signals import stop_on_signals
    from tdattn_jax.workflows import train as workflow
    from tdattn_jax.workflows.folds import train_folds

    job = workflow.Job(
        Devices.find(devices), records, init, profile, while_training=stop_on_signals
    )
    with job.devices.leaving_together():
        if folds:
            train_folds(request, folder, run, job, folds)
        else:
            workflow.train(request, folder, run, job)
    print(run)
