"""Scores and choices that users rely on, which no restructuring may move."""

import json

import numpy as np
import pytest

import tdattn_jax
from tdattn_jax.runs.logs import read_log


def test_saliency_keeps_its_score_on_osie(tdattn, real, tmp_path):
    tdattn("import", "osie", real / "osie", tmp_path / "osie")
    report = json.loads(tdattn("eval", "saliency", "--data", tmp_path / "osie", "--json").out)
    assert report["clips"] == 60
    assert report["metrics"]["all/cc"] == pytest.approx(0.840, abs=0.002)
    assert report["metrics"]["all/nss"] == pytest.approx(3.33, abs=0.01)


def test_rules_chooses_the_box_at_a_wrist_and_else_the_one_that_the_task_names():
    rgb, model = np.zeros((480, 640, 3), np.uint8), tdattn_jax.load("rules")
    boxes = [(50, 260, 120, 340, "cup"), (500, 260, 570, 340, "hammer")]
    body = {"nose": (320, 60), "left_shoulder": (380, 140), "right_shoulder": (260, 140)}

    def chosen(text, **wrists):
        return model.stream(text).step(rgb, boxes=boxes, pose=body | wrists).label

    assert (chosen("", right_wrist=(125, 300)), chosen("", left_wrist=(495, 300))) == (
        "cup",
        "hammer",
    )
    assert (chosen("drink tea from a cup"), chosen("hammer a nail")) == ("cup", "hammer")


@pytest.mark.parametrize(("problem", "width"), [("objects", 64), ("gaze", 128)])
def test_each_default_preset_learns(tdattn, tmp_path, problem, width):
    tdattn("synth", problem, tmp_path / "data", "--clips", 4)
    settings = f"data.size=[64,{width}]", "train.steps=40", "train.batch_size=2"
    settings += "train.log_every=1", "train.eval_every=0", "data.clip_length=4"
    settings += ("perception.detector_size=[64,64]",) * (problem == "gaze")
    command = "train", problem, "--data", tmp_path / "data", "--run", tmp_path / "run"
    tdattn(*command, *(f"--set={setting}" for setting in settings))
    losses = [line["loss"] for line in read_log(tmp_path / "run") if "loss" in line]
    assert np.mean(losses[-5:]) < np.mean(losses[:5]) - 0.3 * abs(np.mean(losses[:5]))
