import shutil

from tdattn_jax.runs.run import Run


def test_two_folders_train_and_resume(tdattn, objects, tmp_path):
    a, b, run = tmp_path / "a", tmp_path / "b", tmp_path / "run"
    tdattn("synth", "objects", a, "--clips", 3, "--seed", 1)
    tdattn("synth", "objects", b, "--clips", 3, "--seed", 2)
    options = [objects.preset, "--records", tmp_path / "records", "--set=train.steps=1"]
    records = tdattn("prepare", *options, "--data", a, "--data", b).out.strip()
    tdattn("train", *options, "--data", a, "--data", b, "--run", run)
    assert [str(path) for path in (tmp_path / "records").iterdir()] == [records]
    assert not (a / "records").exists()

    trained = Run.open(run)
    assert [clip.name[:2] for clip in trained.open_data().clips] == ["a/"] * 3 + ["b/"] * 3
    assert len(trained.card.seen) == 6 - len(trained.open_data().split("test"))

    resume = ["train", *options, "--run", run, "--data", shutil.move(b, tmp_path / "moved")]
    assert "already has 1 steps" in tdattn(*resume, "--data", a).err
    assert "other data" in tdattn(*resume, status=2).err
