import numpy as np
import pandas as pd

from tdattn_jax.analysis import contrasts
from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.data.folder import DataFolder


def test_analyze_counts_fixations_of_trials_and_keeps_conditions(tdattn, folder, tmp_path):
    table = "clip,participant,trial,x,y,start_ms,correct,task\n"
    for trial, correct, task, xs in ((1, 0, "find", [40, 150]), (2, 1, "count", [90, 20, 170])):
        for time in range(0, 400 * len(xs), 4):
            x, y = (xs[time // 400], 25) if time % 40 != 20 else (0, 0)
            table += f"a,p,{trial},{x},{y},{time},{correct},{task}\n"
    tdattn("analyze", folder(fixations=table), "--out", tmp_path / "out")
    trials = pd.read_csv(tmp_path / "out/trials.csv")
    shown = ["trial", "correct", "task", "fixations", "viewing_ms", "latitude"]
    assert trials[shown].to_numpy().tolist() == [
        [1, 0, "find", 2, 800, 25],
        [2, 1, "count", 3, 1200, 25],
    ]


def test_one_persons_showings_are_not_taken_for_many_people(folder):
    """Two people, one always right and one always wrong, can show no significant difference."""
    rng, table = np.random.default_rng(0), "clip,participant,trial,x,y,correct\n"
    for correct, y in enumerate((20, 80)):
        table += "".join(f"a,p{correct},{n},100,{y + rng.normal()},{correct}\n" for n in range(8))
    question = contrasts.Question.of(DataFolder.open(folder(fixations=table)).clips[0], GazeData())
    found = {row["contrast"]: row for row in contrasts.contrasts([question])}
    latitude = found["latitude: correct − incorrect"]
    assert (round(latitude["difference"] / 10), latitude["p_value"] > 0.4) == (-6, True)
