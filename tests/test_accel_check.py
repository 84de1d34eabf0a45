import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks import accel_check, agreement
from tdattn_jax.backbones import sentences
from tdattn_jax.configs.loading import PRESETS
from tdattn_jax.runs.run import BUILT_IN, Run
from tdattn_jax.system.errors import UserError

ROOT = Path(__file__).parents[1]


def test_it_passes_on_a_cpu_without_tensorflow_or_the_hub(tmp_path):
    (tmp_path / "tensorflow.py").write_text("import os\nos._exit(1)")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    ended = subprocess.run(
        [sys.executable, "-m", "benchmarks.accel_check", "--only=objects"],
        cwd=ROOT,
        env=os.environ | offline | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    passed = [line for line in ended.stdout.splitlines() if " ok " in line]
    assert len(passed) == 4
    assert "3 steps on 2 × cpu" in passed[2]


def test_a_model_that_cannot_be_downloaded_gets_seeded_weights_and_says_so(monkeypatch):
    def unreachable(*_):
        raise UserError("not cached")

    monkeypatch.setattr(sentences, "model_folder", unreachable)
    rows = list(agreement._text_encoder(""))
    assert [row.verdict for row in rows] == ["ok", "ok"]
    assert "seeded, as the hub cannot be reached" in rows[0].result


def test_it_covers_every_preset_and_every_trained_built_in_run():
    trained = {path.name for path in BUILT_IN.iterdir() if not Run.open(path).is_heuristic}
    assert {*PRESETS, *trained} < set(accel_check.models())


def test_other_outputs_than_the_cpus_fail():
    x = np.linspace(0, 1, 100, dtype=np.float32)

    def verdicts(error):
        rows = agreement.compared(lambda mode, x: x if mode.cpu else x + error, (x,), "none")
        return [row.verdict for row in rows]

    assert verdicts(0.01) == ["FAILED", "ok"]
    assert verdicts(0.1) == verdicts(np.nan) == ["FAILED", "FAILED"]


def test_a_check_that_runs_out_of_time_is_not_passed():
    (row,) = accel_check._checked("gaze", deadline=0)
    assert row.verdict == "not run"
