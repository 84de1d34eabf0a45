import json
from dataclasses import replace

import numpy as np
import pandas as pd

from tdattn_jax.analysis import contrasts
from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.data.folder import DataFolder


def test_analyze_finds_the_simulated_difference(tdattn, gaze, tmp_path):
    tdattn("analyze", gaze.data, "--out", tmp_path)
    found = json.loads((tmp_path / "analysis.json").read_text())
    contrasts = {row["contrast"]: row for row in found["contrasts"]}
    between = contrasts["edr: between − within correct"]
    assert (between["difference"] > 0.3, between["p_value"] < 0.01) == (True, True)
    assert (between["correct"], between["incorrect"], found["accuracy"][0]["accuracy"]) == (
        72,
        48,
        0.6,
    )
    maps = np.load(tmp_path / "clip0000/maps.npz")
    np.testing.assert_allclose(maps["difference"], maps["correct"] - maps["incorrect"])
    assert (tmp_path / "clip0000/maps.pdf").read_bytes().startswith(b"%PDF")
    assert len(pd.read_csv(tmp_path / "trials.csv")) == 8 * 15


def test_shuffled_answers_are_significant_as_often_as_chance(tdattn, real, tmp_path, monkeypatch):
    monkeypatch.setattr(contrasts, "PERMUTATIONS", 99)
    tdattn("import", "taskvis", real / "taskvis", tmp_path / "d")
    clips = DataFolder.open(tmp_path / "d").clips
    assert sum(len(clip.tables["fixations"]) for clip in clips) == len(
        pd.read_csv(real / "taskvis/tidy/fixations.csv")
    )
    questions = [contrasts.Question.of(clip, GazeData()) for clip in clips[:24]]
    rng = np.random.default_rng(0)
    p_values = [
        row["p_value"]
        for seed in range(60)
        for row in contrasts.contrasts(
            [
                replace(q, trials=q.trials.assign(correct=rng.permutation(q.trials["correct"])))
                for q in questions
            ],
            seed,
        )
    ]
    assert 0.015 < np.mean(np.array(p_values) <= 0.05) < 0.09
