from pathlib import Path
from typing import Annotated

from typer import Option

from tdattn_jax.cli.options import Data, DeviceCount, Preset, RecordsRoot, Settings


def train(
    preset: Preset,
    data: Data,
    run: Annotated[Path, Option(help="The run folder to make or resume.")],
    records: RecordsRoot = None,
    devices: DeviceCount = None,
    settings: Settings = None,
) -> None:
    """Train a model. The same command again resumes it."""
    from tdattn_jax.configs.loading import load_config

    config = load_config(preset, settings or ())
    from tdattn_jax.training.devices import Devices
    from tdattn_jax.workflows import train as workflow

    print(workflow.train(config, data, run, Devices.find(devices), records).path)
