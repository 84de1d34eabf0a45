import re
from typing import Annotated

from typer import Option

from tdattn_jax.cli.options import Preset, RecordsRoot, Settings, SeveralData
from tdattn_jax.system.errors import UserError


def prepare(
    preset: Preset,
    data: SeveralData,
    records: RecordsRoot = None,
    workers: Annotated[int | None, Option(min=1, help="Threads. [default: one a core]")] = None,
    shard: Annotated[str, Option(metavar="I/N", help="Write only part I of N, from 0.")] = "0/1",
    settings: Settings = None,
) -> None:
    """Write the data's TFRecords. `train` does this itself when it has to."""
    from tdattn_jax.configs.loading import load_config
    from tdattn_jax.data.combined import open_folders

    part = re.fullmatch(r"(\d+)/(\d+)", shard)
    if not part or int(part[1]) >= int(part[2]):
        raise UserError(
            f"--shard {shard} is not a part. Count from 0: four machines take 0/4 to 3/4."
        )
    config, folder = load_config(preset, settings or ()), open_folders(data)
    from tdattn_jax.workflows import prepare as workflow

    problem = workflow.fit_problem(config, folder)
    written = workflow.prepare(problem, folder, records, workers, (int(part[1]), int(part[2])))
    written.describe()
    print(written.path)
