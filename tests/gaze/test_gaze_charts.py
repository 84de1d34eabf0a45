"""The built-in run and the preset."""

import json

import pytest

import tdattn_jax
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.runs.logs import read_log
from tests.gaze import drawn_charts


def test_the_shipped_weights_keep_their_score_on_held_out_charts(
    tdattn, real, text_reader, tmp_path
):
    tdattn("import", "taskvis", real / "taskvis", tmp_path / "data")
    options = "--data", tmp_path / "data", "--text-reader", text_reader, "--json"
    report = json.loads(tdattn("eval", "gaze-charts", *options).out)
    print(report)
    assert report["clips"] == 12
    assert report["metrics"]["all/cc"] == pytest.approx(0, abs=0.015)
    assert report["metrics"]["task_difference_cc"] == pytest.approx(0, abs=0.02)


def test_a_question_lights_its_row_of_a_table(text_reader, tmp_path):
    table, model = drawn_charts.table(), tdattn_jax.load("gaze-charts", text_reader=text_reader)
    write_picture(tmp_path / "table.png", table.rgb)
    for country in ("Ukraine", "Japan"):
        (result,) = model.predict(tmp_path / "table.png", f"What is the rate in {country}?")
        assert result.peaks["all"][1] == pytest.approx(table.where(country)[1], abs=20)
        assert not result.groups_differ


def test_the_preset_learns_from_given_words_with_no_text_reader(tdattn, folder, tmp_path):
    root = folder(
        clips="clip,media,text,split\na,a.png,Where is Peru?,train\nb,a.png,Find Chad,train\n",
        words="clip,x1,y1,x2,y2,text\n"
        + "".join(f"{clip},20,40,50,50,Peru\n{clip},150,40,180,50,Chad\n" for clip in "ab"),
        fixations="clip,participant,x,y\na,1,35,45\nb,1,165,45\n",
    )
    settings = "data.size=[64,64]", "train.steps=20", "train.batch_size=2", "train.log_every=1"
    settings += (f"perception.text_reader={tmp_path / 'nowhere'}",)
    command = "train", "gaze-charts", "--data", root, "--run", tmp_path / "run"
    tdattn(*command, *(f"--set={setting}" for setting in settings))
    losses = [line["loss"] for line in read_log(tmp_path / "run") if "loss" in line]
    assert losses[-1] < losses[0] - 0.2
