import json

import numpy as np
import pandas as pd
import pytest

import tdattn_jax
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.given import given_rows
from tdattn_jax.media.frames import Frame
from tdattn_jax.media.pictures import read_picture
from tdattn_jax.perception.people import PeopleTracker
from tdattn_jax.system.errors import UserError


def people_in(files, tracker):
    for index, file in enumerate(files):
        yield file, tracker(Frame(index, index / 6, lambda file=file: read_picture(file)), None)


def test_both_cooks_are_followed_with_their_heads_in_the_given_boxes(real):
    root, hits = real / "videos/attention_target", []
    heads = [pd.read_csv(root / f"person{n}.txt", header=None, index_col=0) for n in (1, 2)]
    for file, people in people_in(sorted(root.glob("frames/*")), PeopleTracker("blazepose", 4)):
        boxes = np.array([table.loc[file.name] for table in heads])
        for each in (person for person in people if person.head):
            hits.append(
                (each.name, *((boxes[:, :2] < each.head) & (each.head < boxes[:, 2:])).all(1))
            )
    assert sorted(hit[1:] for hit in set(hits)) == [(False, True), (True, False)]
    assert len(hits) >= 40


def test_hands_alone_are_a_person_without_a_body(real):
    photos = [p for p in real.glob("winograd/WinogradImages/*/*") if int(p.stem.split("_")[0]) < 12]
    found = [next(people_in([photo], PeopleTracker("blazepose", 4)))[1] for photo in photos]
    assert (len(photos), sum(each.pose.any() for people in found for each in people)) == (14, 0)
    assert sum(bool(people) for people in found) >= 8


def test_a_missing_model_names_its_option(tmp_path):
    black = np.zeros((31, 45, 3), np.uint8)
    with pytest.raises(UserError, match="--pose-model"):
        tdattn_jax.load("rules", pose_model=str(tmp_path)).stream(boxes="none").step(black)


def test_openpose_and_coco_results_are_tables(folder, tmp_path):
    clip = DataFolder.open(folder()).clips[1]
    bodies = [[x, 10, 0.9, x, 30, 0.9] + [0] * 18 + [x, 60, 1] + [0] * 48 for x in (20, 150)]
    (tmp_path / "pose").mkdir()
    for frame in range(2):
        people = [{"pose_keypoints_2d": body} for body in bodies[:: 1 - 2 * frame]]
        (tmp_path / f"pose/v_{frame:012d}_keypoints.json").write_text(
            json.dumps({"people": people})
        )
    rows = given_rows([clip], "poses", tmp_path / "pose")["v"]
    assert rows.groupby("person")["x"].nunique().tolist() == [1, 1]
    assert set(rows["joint"]) == {"nose", "neck"}
    (tmp_path / "b.json").write_text(
        '[{"image_id": 3, "category_id": 47, "bbox": [1, 2, 30, 40], "score": 0.8}]'
    )
    rows = given_rows([clip], "boxes", tmp_path / "b.json")["v"]
    assert rows[["frame", "x2", "y2", "label", "score"]].to_numpy().tolist() == [
        [3, 31, 42, "cup", 0.8]
    ]
