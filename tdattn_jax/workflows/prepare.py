"""Checking a data folder against a config, and writing its records."""

import typing
from pathlib import Path

from tdattn_jax.configs.schema import Config
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.problem import Problem
from tdattn_jax.runs.problems import PROBLEMS
from tdattn_jax.system.cores import job_cores

if typing.TYPE_CHECKING:
    from tdattn_jax.input_pipeline.records import Records


def fit_problem(config: Config, folder: DataFolder) -> Problem:
    return PROBLEMS[config.problem].problem.fit(config, folder)


def prepare(
    problem: Problem,
    folder: DataFolder,
    root: Path | None = None,
    workers: int | None = None,
    part: tuple[int, int] = (0, 1),
) -> "Records":
    # TensorFlow takes seconds to import: mistakes in the tables are reported before it.
    from tdattn_jax.input_pipeline.records import Records

    records = Records(problem, folder, root)
    records.write(workers or job_cores(), part)
    return records
