"""Other programs' key points become the right joints."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.importers.draft import Options
from tdattn_jax.data.importers.formats import IMPORTERS, import_data
from tdattn_jax.data.joint_layouts import as_poses
from tdattn_jax.geometry.skeleton import JOINTS
from tdattn_jax.system.errors import UserError

BODY = np.array(
    [
        [200, 40], [206, 34], [194, 34], [214, 38], [186, 38], [230, 80], [170, 80], [245, 120],
        [155, 120], [260, 150], [140, 150], [220, 160], [180, 160], [222, 210], [178, 210],
        [224, 260], [176, 260], [200, 80], [200, 160],
    ]
) / 2  # fmt: skip
"""COCO's 17, the neck and the middle of the hips."""
COCO, FEET = list(range(17)), [15, 15, 15, 16, 16, 16]
ORDERS = {
    "COCO": COCO,
    "Human3.6M": [18, 12, 14, 16, 11, 13, 15, 18, 17, 0, 1, 5, 7, 9, 6, 8, 10],
    "OpenPose COCO": [0, 17, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3],
    "COCO with a neck": [*COCO, 17],
    "COCO with feet": COCO + FEET,
    "BODY_23": [0, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3, *FEET],
    "BODY_25": [0, 17, 6, 8, 10, 5, 7, 9, 18, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3, *FEET],
    "BODY_25B": [*COCO, 17, 1, *FEET],
    "Halpe": [*COCO, 1, 17, 18, *FEET],
    "MediaPipe": [0, 0, 1, 0, 0, 2, 0, 3, 4, 0, 0, *COCO[5:11], *[0] * 6, *COCO[11:], *[0] * 4],
    "whole body": COCO + FEET + [0] * 110,
}  # fmt: skip
WRISTS = [[130, 75], [70, 75]]


def scored(points):
    return np.column_stack([points, np.full(len(points), 0.9)])


def wrists(rows):
    return rows[rows["joint"].str.endswith("wrist")][["x", "y"]].to_numpy().tolist()


def poses_from(root, content):
    (root / "poses").mkdir()
    (root / "poses" / "v.json").write_text(json.dumps(content))
    return DataFolder.open(root).clips[1].tables["poses"]


@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
@given(st.integers(0, 999))
def test_a_layout_is_known_by_the_shape_of_its_bodies(order, seed):
    rng = np.random.default_rng(seed)
    turn = np.linalg.qr(rng.normal(size=(2, 2)))[0] * rng.uniform(0.5, 8)
    bodies = (BODY + rng.normal(0, 1, (3, *BODY.shape))) @ turn
    found = as_poses([scored(body[order]) for body in bodies])
    np.testing.assert_allclose(np.array(found)[:, 5:17, :2], bodies[:, 5:17], atol=1e-3)


def test_openpose_s_body_25b_in_a_data_folder(folder):
    (place := folder() / "poses" / "v").mkdir(parents=True)
    person = {"pose_keypoints_2d": scored(BODY[ORDERS["BODY_25B"]]).ravel().tolist()}
    (place / "v_000000000003_keypoints.json").write_text(json.dumps({"people": [person]}))
    rows = DataFolder.open(place.parents[1]).clips[1].tables["poses"]
    assert (wrists(rows), set(rows["frame"])) == (WRISTS, {3})


@pytest.mark.parametrize("writer", ["demo", "inferencer"])
def test_mmpose_s_frames_count_from_where_its_writer_starts(folder, writer):
    bodies = [{"keypoints": BODY[:17].tolist(), "keypoint_scores": [0.9] * 17}]
    frames = [{"frame_id": n + (writer == "demo"), "instances": bodies} for n in range(2)]
    content = {"meta_info": {}, "instance_info": frames} if writer == "demo" else frames
    rows = poses_from(folder(), content)
    assert (wrists(rows), set(rows["frame"])) == (WRISTS * 2, {0, 1})


def test_names_count_before_the_number_of_points(folder):
    order = [6, 5, 8, 7, 10, 9]
    bodies = [{"keypoints": BODY[order].tolist(), "keypoint_scores": [0.9] * 6}]
    content = {
        "meta_info": {"keypoint_id2name": {n: JOINTS[joint] for n, joint in enumerate(order)}},
        "instance_info": [{"frame_id": 1, "instances": bodies}],
    }
    assert wrists(poses_from(folder(), content)) == WRISTS


def test_an_unknown_layout_is_refused_with_the_known_ones(folder):
    with pytest.raises(UserError, match=r"v.json.* 14 key points.*Halpe \(26\)"):
        poses_from(folder(), [{"image_id": 0, "keypoints": scored(BODY[:14]).ravel().tolist()}])


def test_halpe_in_a_coco_file(folder, tmp_path):
    points = scored(BODY[ORDERS["Halpe"]]).ravel().tolist()
    content = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [{"image_id": 1, "category_id": 1, "keypoints": points}],
    }
    (file := tmp_path / "halpe.json").write_text(json.dumps(content))
    import_data(IMPORTERS["coco"], file, tmp_path / "out", Options(folder()))
    assert wrists(DataFolder.open(tmp_path / "out").clips[0].tables["poses"]) == WRISTS
