"""Scale is judged clip by clip, and a file of boxes reaches the clips that it names."""

import json
from dataclasses import replace

import pytest

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.given import given_rows
from tdattn_jax.system.errors import UserError

CLIPS = "clip,media,text\na,v.mp4,\nb,v.mp4,\n"
BOXES = "clip,frame,x1,y1,x2,y2,label,attended\n"
SPREAD = "".join(f"a,{n},{15 * n},20,{15 * n + 50},90,cup,1\n" for n in range(10))


@pytest.mark.parametrize(
    "tables",
    [
        {"boxes": BOXES + SPREAD + "b,0,0.33,0.5,0.46,0.63,cup,1"},
        {"poses": "clip,frame,joint,x,y\n" + "a,0,nose,150,80\n" * 10 + "b,0,nose,0.3,0.5"},
        {"fixations": "clip,participant,x,y,start_ms\n" + "a,p,150,80,0\n" * 10 + "b,p,0.3,0.5,0"},
    ],
)
def test_one_clip_in_shares_is_refused(folder, tables):
    with pytest.raises(UserError, match=r"row 12: the coordinates of the clip 'b' lie within 0..1"):
        DataFolder.open(folder(CLIPS, **tables))


@pytest.mark.parametrize(
    ("rows", "finding"),
    [
        (
            "b,0,22,17,30,21,cup,1\nb,0,0,0,16,8,box,0",
            "'b' keep to the top-left corner: up to 30, 21",
        ),
        ("b,0,100,50,390,190,cup,1", "'b' mostly reach past the edge"),
        ("b,0,22,17,30,21,cup,1\nb,0,100,0,160,80,box,0", None),
    ],
)
def test_labels_of_another_resolution_are_reported(folder, capsys, rows, finding):
    DataFolder.open(folder(CLIPS, boxes=BOXES + SPREAD + rows))
    said = capsys.readouterr().err
    assert finding in said if finding else not said


@pytest.fixture
def clips(folder):
    opened = DataFolder.open(folder()).clips[1]
    return [replace(opened, name=n, media=opened.root / "monday" / f"{n}.mp4") for n in "ab"]


@pytest.mark.parametrize("name", ["b", "b.mp4", "B.MP4", "monday\\b.mp4"])
def test_given_boxes_may_name_a_clip_by_its_file(clips, tmp_path, name):
    (path := tmp_path / "b.csv").write_text(BOXES + SPREAD + f"{name},0,100,20,150,90,jar,")
    assert list(given_rows(clips, "boxes", path)["b"]["label"]) == ["jar"]


def test_a_clip_without_given_boxes_is_named(clips, tmp_path, capsys):
    (path := tmp_path / "b.csv").write_text(BOXES + SPREAD + "tuesday/b.mp4,0,100,20,150,90,jar,")
    assert list(given_rows(clips, "boxes", path)) == ["a"]
    assert "has no boxes for 'b'" in capsys.readouterr().err


def test_a_picture_gets_only_its_own_results_at_its_own_size(folder, tmp_path):
    results = {
        "images": [
            {"id": 1, "file_name": "other.png", "width": 50, "height": 50},
            {"id": 2, "file_name": "a.png", "width": 400, "height": 200},
        ],
        "annotations": [{"image_id": n, "bbox": [40, 20, 300, 80 * n]} for n in (1, 2)],
    }
    (path := tmp_path / "results.json").write_text(json.dumps(results))
    rows = given_rows(DataFolder.open(folder()).clips[:1], "boxes", path)["a"]
    assert rows[["x1", "y1", "x2", "y2"]].to_numpy().tolist() == [[20, 10, 170, 90]]
