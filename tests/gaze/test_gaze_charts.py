"""The built-in run."""

import json

import pytest

import tdattn_jax
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.media.pictures import write_picture
from tests.gaze import drawn_charts


def test_the_shipped_weights_keep_their_score_on_held_out_charts(
    tdattn, real, text_reader, tmp_path
):
    tdattn("import", "taskvis", real / "taskvis", tmp_path / "data")
    options = "--data", tmp_path / "data", "--text-reader", text_reader, "--json"
    report = json.loads(tdattn("eval", "gaze-charts", *options).out)
    assert report["clips"] == 12
    assert report["metrics"]["all/cc"] == pytest.approx(0.641, abs=0.01)
    assert report["metrics"]["task_difference_cc"] == pytest.approx(0.393, abs=0.015)


def test_a_question_lights_its_row_of_a_table(text_reader, tmp_path):
    table, model = drawn_charts.table(), tdattn_jax.load("gaze-charts", text_reader=text_reader)
    write_picture(tmp_path / "table.png", table.rgb)
    for country in ("Ukraine", "Japan"):
        (result,) = model.predict(tmp_path / "table.png", f"What is the rate in {country}?")
        assert result.peaks["all"][1] == pytest.approx(table.where(country)[1], abs=20)
        assert not result.groups_differ


def test_given_words_stand_in_for_the_text_reader(folder, tmp_path):
    root = folder(
        clips="clip,media,text\nPeru,a.png,Where is Peru?\nChad,a.png,Where is Chad?\n",
        words="clip,x1,y1,x2,y2,text\n"
        + "".join(f"{c},20,40,50,50,Peru\n{c},150,40,180,50,Chad\n" for c in ("Peru", "Chad")),
    )
    model = tdattn_jax.load("gaze-charts", text_reader=str(tmp_path / "nowhere"))
    peaks = [next(model.watch(clip))[1].peaks["all"][0] for clip in DataFolder.open(root).clips]
    assert peaks == pytest.approx([165, 35], abs=15)
