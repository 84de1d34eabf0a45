"""Cross-validation and ablations."""

import json

import numpy as np
import pandas as pd
import pytest

from tdattn_jax.configs.loading import PRESETS, flatten, load_config, updated
from tdattn_jax.runs.run import open_runs
from tdattn_jax.workflows.ablate import as_markdown, variants


@pytest.mark.parametrize("preset", PRESETS)
def test_every_variant_is_a_different_valid_config(preset):
    config = load_config(preset)
    configs = [updated(config, changes) for changes in variants(config, ()).values()]
    assert len({json.dumps(flatten(varied)) for varied in configs}) == len(configs) > 4


def test_the_table_on_a_worked_example():
    """The pooled variance is 0.0125, with 2 degrees of freedom, for which t is 4.303."""
    runs = pd.DataFrame(
        {"variant": ["full", "less"] * 2, "seed": [0, 0, 1, 1], "score": [0.8, 0.4, 0.9, 0.6]}
    )
    assert as_markdown(runs, "score").splitlines()[2:] == [
        "| full | 0.850 ± 0.340 |  |",
        "| less | 0.500 ± 0.340 | -0.350 ± 0.481 |",
    ]


def test_an_ablation_pools_its_folds_and_resumes(tdattn, gaze, tmp_path):
    command = "ablate", gaze.preset, "--data", gaze.data, "--out", tmp_path, "--devices", 2
    command += "--only", "full", "--seeds", 1, "--folds", 2
    table, run = tdattn(*command).out, tmp_path / "full/seed-0"
    assert table == (tmp_path / "table.md").read_text()
    again = tdattn(*command)
    assert (again.out, "Training" in again.err) == (table, False)

    def score(path):
        report = json.loads(tdattn("eval", path, "--json").out)
        return report["metrics"]["all/cc"], report["frames"], report["clips"]

    scores, frames, clips = np.transpose([score(fold.path) for fold in open_runs(run)])
    assert clips.sum() == 8
    pooled = pd.read_csv(tmp_path / "runs.csv")["all/cc"].item()
    assert pooled == pytest.approx(np.average(scores, weights=frames), abs=1e-3)
