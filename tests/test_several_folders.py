import json
import shutil


def test_two_folders_train_resume_and_are_scored(tdattn, tmp_path):
    a, b, run = tmp_path / "a", tmp_path / "b", tmp_path / "run"
    tdattn("synth", "gaze", a, "--clips", 4)
    tdattn("synth", "gaze", b, "--clips", 4, "--seed", 1)
    settings = ["train.steps=1", "data.size=[32,64]", "data.fps=1", "train.batch_size=2"]
    options = ["--records", tmp_path / "records", *(f"--set={each}" for each in settings)]
    records = tdattn("prepare", "gaze", "--data", a, "--data", b, *options).out.strip()
    tdattn("train", "gaze", "--data", a, "--data", b, "--run", run, *options)
    assert [str(path) for path in (tmp_path / "records").iterdir()] == [records]
    assert not (a / "records").exists()

    groups = json.loads(tdattn("eval", run, "--json").out)["groups"]
    assert set(groups["data folder"]) == {"a", "b"}
    moved = shutil.move(b, tmp_path / "moved")
    alone = json.loads(tdattn("eval", run, "--data", moved, "--json").out)
    assert abs(alone["metrics"]["all/cc"] - groups["data folder"]["b"]["all/cc"]) < 1e-5

    resume = ["train", "gaze", "--run", run, *options, "--data", moved]
    assert "already has 1 steps" in tdattn(*resume, "--data", a).err
    assert "other data" in tdattn(*resume, status=2).err
