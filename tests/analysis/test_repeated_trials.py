import pandas as pd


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
