from typing import Annotated

from typer import Option

from tdattn_jax.cli.options import Data, DeviceCount, Out, Preset, RecordsRoot, Settings


def ablate(
    preset: Preset,
    data: Data,
    out: Out,
    seeds: Annotated[int, Option(min=1, help="Runs of each variant.")] = 3,
    only: Annotated[list[str] | None, Option(metavar="NAME", help="Only this variant.")] = None,
    folds: Annotated[int | None, Option(min=2, help="Cross-validate each run.")] = None,
    records: RecordsRoot = None,
    devices: DeviceCount = None,
    settings: Settings = None,
) -> None:
    """Train and score the papers' ablations, and ours. The same command again resumes."""
    from tdattn_jax.configs.loading import load_config
    from tdattn_jax.data.folder import DataFolder

    config, folder = load_config(preset, settings or ()), DataFolder.open(data)
    from tdattn_jax.system.signals import stop_on_signals
    from tdattn_jax.training.devices import Devices
    from tdattn_jax.workflows import ablate as workflow
    from tdattn_jax.workflows.train import Job

    job = Job(Devices.find(devices), records, while_training=stop_on_signals)
    print(workflow.ablate(config, folder, out, job, seeds, only or (), folds), end="")
