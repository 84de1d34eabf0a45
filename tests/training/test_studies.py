"""Cross-validation and ablations."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tdattn_jax.configs.loading import PRESETS, Request, flatten, load_config, updated
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.runs.run import open_runs
from tdattn_jax.system.errors import Stopped
from tdattn_jax.training.devices import Devices
from tdattn_jax.workflows.ablate import as_markdown, variants
from tdattn_jax.workflows.train import Job, train


@pytest.mark.parametrize("preset", PRESETS)
def test_every_variant_is_a_different_valid_config(preset):
    config = load_config(preset)
    configs = [updated(config, changes) for changes in variants(config, ()).values()]
    assert len({json.dumps(flatten(varied)) for varied in configs}) == len(configs) > 2


def test_the_table_on_a_worked_example():
    """The pooled variance is 0.0125, with 2 degrees of freedom, for which t is 4.303."""
    runs = pd.DataFrame(
        {"variant": ["full", "less"] * 2, "seed": [0, 0, 1, 1], "score": [0.8, 0.4, 0.9, 0.6]}
    )
    # The three stimuli have standard errors of 0.1 / √3, but 0.2 / √3 in `less`, and the same t.
    spread = pd.DataFrame({"stimulus": [*"abc"], "offset": [-0.1, 0, 0.1], "frames": 5})
    stimuli = runs.merge(spread, "cross")
    stimuli["score"] += stimuli["offset"] * np.where(stimuli["variant"] == "less", 2, 1)
    assert as_markdown(runs, stimuli, "score").splitlines()[2:] == [
        "| full | 0.850 ± 0.340 |  | 0.429 to 1.271 |  |",
        "| less | 0.500 ± 0.340 | -0.350 ± 0.481 | -0.102 to 1.102 | -0.891 to 0.191 |",
    ]


@pytest.mark.slow
def test_an_ablation_pools_its_folds_and_resumes(tdattn, gaze, tmp_path):
    command = "ablate", gaze.preset, "--data", gaze.data, "--out", tmp_path, "--devices", 2
    command += "--only", "full", "--seeds", 1, "--folds", 2
    table, run = tdattn(*command).out, tmp_path / "full/seed-0"
    assert table == (tmp_path / "table.md").read_text()
    again = tdattn(*command)
    assert (again.out, "Training" in again.err) == (table, False)

    (tmp_path / "table.md").write_text("mine")
    assert "your own work" in tdattn(*command, status=2).err

    def score(path):
        report = json.loads(tdattn("eval", path, "--json").out)
        return report["metrics"]["all/cc"], report["frames"], report["clips"]

    scores, frames, clips = np.transpose([score(fold.path) for fold in open_runs(run)])
    assert clips.sum() == 8
    pooled = pd.read_csv(tmp_path / "runs.csv")["all/cc"].item()
    assert pooled == pytest.approx(np.average(scores, weights=frames), abs=1e-3)


def test_a_signal_at_the_end_of_one_run_stops_the_next(gaze, tmp_path):
    (job := Job(Devices.find())).stop.set()
    with pytest.raises(Stopped):
        train(Request(load_config(gaze.preset)), DataFolder.open(gaze.data), tmp_path / "run", job)


def test_starting_from_a_run_keeps_its_training_clips_out_of_the_test(tdattn, gaze, tmp_path):
    data = shutil.copytree(gaze.data, tmp_path / "data", ignore=shutil.ignore_patterns("records"))
    clips = pd.read_csv(data / "clips.csv", dtype=str).drop(columns="split")
    clips.to_csv(data / "clips.csv", index=False)
    unguided = {clip.name: clip.split for clip in DataFolder.open(data).clips}
    swap = {"train": "test", "test": "train", "val": "val"}
    before = {name: swap[side] for name, side in unguided.items()}
    card = shutil.copytree(gaze.run, tmp_path / "old") / "run.json"
    values = json.loads(card.read_text())
    values["data"] |= {"path": str(data.resolve()), "splits": before}
    del values["seen"]
    card.write_text(json.dumps(values))
    command = replace(gaze, data=data).command(tmp_path / "new", "--devices", 2)
    rate = load_config(gaze.preset).train.learning_rate  # The same step needs no new compilation.
    tdattn(*command, "--init", card.parent, "--set", f"train.learning_rate={rate}")
    assert open_runs(tmp_path / "new")[0].card.data.splits == before
    assert "already has" in tdattn(*command).err
    clips.assign(split=clips["clip"].map(unguided)).to_csv(data / "clips.csv", index=False)
    assert "is held out" in tdattn("eval", tmp_path / "new", "--json", status=2).err


def test_a_run_of_other_defaults_resumes_but_joins_no_ablation(tdattn, gaze, tmp_path):
    config = shutil.copytree(gaze.run, tmp_path / "out/full/seed-0") / "config.toml"
    config.write_text(config.read_text().replace("by_people = false", "by_people = true"))
    command = gaze.command(config.parent)
    assert "already has" in tdattn(*command).err
    refusal = "loss.by_people = True, not False"
    assert refusal in tdattn(*command, "--set", "loss.by_people=false", status=2).err
    ablate = "ablate", gaze.preset, "--data", gaze.data, "--out", tmp_path / "out"
    (tmp_path / "out/.tdattn.json").write_text("{}")
    assert refusal in tdattn(*ablate, status=2).err
