"""What release 0.2.0 stored keeps opening. Its own code makes the data folder and the run."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tdattn_jax.configs.loading import flatten, read_toml
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.media.pictures import read_levels
from tdattn_jax.runs.logs import read_log
from tdattn_jax.runs.run import Run

RELEASE = "226188a"
ROOT = Path(__file__).parents[2]
SETTINGS = (
    "data.size=[64,64]", "data.clip_length=2", "model.width=16", "train.batch_size=2",
    "train.optimizer=adam", "train.steps=2", "train.log_every=1", "perception.detect_every_s=1",
)  # fmt: skip
TRAIN = ["train", "objects", "--data", "data", "--run", "run", "--devices", "1"]
TRAIN += [word for setting in SETTINGS for word in ("--set", setting)]
PREDICT = ["predict", "run", "--data", "data", "--maps", "--no-overlay", "--out"]
IN_ONE_PROCESS = """
import json, os, sys, tdattn_jax
from tdattn_jax.cli.main import app
assert tdattn_jax.__file__.startswith(os.environ["PYTHONPATH"]), tdattn_jax.__file__
for command in json.loads(sys.argv[1]):
    app(command, standalone_mode=False)
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Its source."""
    found = subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT, capture_output=True)
    if found.returncode:
        pytest.skip(f"this copy lacks the history, with the commit {RELEASE}")
    source = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    return source


def test_a_released_run_gives_the_same_maps_and_resumes(tdattn, released, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = [["synth", "objects", "data", "--clips", "2"], TRAIN, [*PREDICT, "then"]]
    subprocess.run(
        [sys.executable, "-c", IN_ONE_PROCESS, json.dumps(commands)],
        env=os.environ | {"PYTHONPATH": str(released)},
        check=True,
    )
    before, settings = Run.open(Path("run")), read_toml(Path("run/config.toml"))
    assert before.card.format == 1
    assert DataFolder.open(Path("data")).identity == before.card.data.identity

    monkeypatch.setenv("TDATTN_PRECISION", "bfloat16")  # As on a processor that has it.
    tdattn(*PREDICT, "now", "--boxes", "none")
    then, now = (sorted(Path(out).glob("*/maps/**/*.png")) for out in ("then", "now"))
    assert [path.parts[1:] for path in now] == [path.parts[1:] for path in then]
    assert max(np.ptp(read_levels(path)) for path in then) > 100  # Of 65535: they are not flat.
    for old, new in zip(then, now, strict=True):
        np.testing.assert_allclose(read_levels(new), read_levels(old), atol=2)

    assert "steps 3 to 3" in tdattn(*TRAIN, "--set", "train.steps=3").err
    assert [line["step"] for line in read_log(Path("run")) if "loss" in line] == [1, 2, 3]
    after = Run.open(Path("run"))
    assert (after.card.format, after.card.data) == (2, before.card.data)
    assert flatten(after.config) == flatten(before.config) | {"train.steps": 3}
    assert settings["model"].items() <= read_toml(Path("run/config.toml"))["model"].items()
    assert "already has 3 steps" in tdattn(*TRAIN).err


def test_the_released_manuals_training_example_runs(released, capsys):
    (block,) = re.findall(
        r"```python\n(.*?)```", (released / "docs/architecture.md").read_text(), re.S
    )
    exec(block, {})
    assert capsys.readouterr().out.startswith("(1, 8, ")
