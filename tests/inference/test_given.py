"""Boxes, poses and people that a caller brings, and the tables that come out."""

import numpy as np
import pandas as pd
import pytest

import tdattn_jax
from tdattn_jax import UserError

RGB = np.zeros((480, 640, 3), np.uint8)
BOX = [50, 60, 120, 140]


@pytest.fixture
def stream():
    return tdattn_jax.load("rules").stream(poses="none")


@pytest.mark.parametrize(
    ("rest", "label", "score"),
    [
        ([], "object", 1),
        (["cup"], "cup", 1),
        ([0.9], "object", 0.9),
        ([41], "41", 1),
        ([0.9, 41], "41", 0.9),
        ([0.9, "cup"], "cup", 0.9),
        (["cup", 0.9], "cup", 0.9),
    ],
)
def test_what_follows_a_boxs_corners(stream, rest, label, score):
    (candidate,) = stream.step(RGB, boxes=[BOX + rest]).candidates
    assert (candidate.box, candidate.label, candidate.score) == (tuple(BOX), label, score)


def test_a_detectors_array_with_the_users_own_ids(stream):
    result = stream.step(RGB, boxes=np.array([[*BOX, 0.75, 41]]), ids=np.array([7.0]))
    assert (result.object, result.label) == ("7", "41")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"boxes": [[0.1, 0.1, 0.5, 0.5]]}, "shares"),
        ({"pose": {"nose": (0.4, 0.2)}}, "shares"),
        ({"boxes": [[*BOX, 7, 0.9, 41]]}, "ids="),
        ({"boxes": [[*BOX, 41, 0.9]]}, "score 41"),
        ({"boxes": [BOX], "ids": [1, 2]}, "one id for each"),
    ],
)
def test_what_would_be_misread_is_refused(stream, given, cause):
    with pytest.raises(UserError, match=cause):
        stream.step(RGB, **given)


def test_each_given_person_gets_their_own_object_and_nobody_gets_none(stream):
    boxes = {"cup": (50, 260, 120, 340), "saw": (500, 260, 570, 340)}
    poses = {
        "ann": {"left_wrist": (125, 300), "nose": (140, 100)},
        "bo": {"left_wrist": (495, 300), "nose": (470, 100)},
    }
    people = {"ann": (100, 60, 200, 400), "bo": (420, 60, 520, 400)}
    result = stream.step(RGB, boxes=boxes, pose=poses, people=people)
    assert {each.person: each.label for each in result.people} == {"ann": "cup", "bo": "saw"}
    assert (stream.step(RGB, boxes=boxes, people={}).people, stream.step(RGB).box) == ((), None)


def test_an_episode_of_one_frame_lasts_one_frame(tdattn, folder, tmp_path):
    rows = "v,3,10,10,50,50,cup,a\nv,9,10,10,50,50,cup,a\n"
    root = folder(given=f"clip,frame,x1,y1,x2,y2,label,object\n{rows}")
    given = "--boxes", root / "given.csv", "--poses", "none"
    tdattn("predict", "rules", root / "v.mp4", *given, "--out", tmp_path / "o")
    episodes = pd.read_csv(tmp_path / "o/v/episodes.csv")
    assert episodes[["start_s", "end_s"]].to_numpy().tolist() == [[0.3, 0.4], [0.9, 1.0]]


def test_only_perception_can_be_set(tdattn, folder, tmp_path):
    model = tdattn_jax.load("rules", settings={"perception.objects": "kettle, blue mug"})
    assert model.problem.needs.perception.objects == ("kettle", "blue mug")
    command = "predict", "rules", folder() / "a.png", "--out", tmp_path / "o", "--set"
    assert "perception.people" in tdattn(*command, "perception.peple=1", status=2).err
    assert "cannot be set" in tdattn(*command, "model.width=8", status=2).err
