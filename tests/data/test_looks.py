import numpy as np
import pytest

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.labels import Labels
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.perception.sources import Given, Sources
from tdattn_jax.system.errors import UserError

HEADER = "clip,frame,person,x,y\n"


def test_each_person_has_their_own_opinions(folder):
    rows = "v,3,ann,150,20\nv,3,ann,160,30\nv,3,bob,10,90\nv,5,,70,80\nv,7,ann,,\n"
    boxes = "clip,frame,x1,y1,x2,y2,label,attended\nv,1,10,20,130,90,cup,1\n"
    clip = DataFolder.open(folder(looks=HEADER + rows, boxes=boxes)).clips[1]
    labels = Labels(clip)
    assert labels.looks(3, "ann").tolist() == [[150, 20], [160, 30]]
    assert labels.looks(3, "bob").tolist() == [[10, 90]]
    assert labels.looks(5, "ann").tolist() == [[70, 80]]
    assert labels.looks(3, "cy").shape == labels.looks(7, "ann").shape == (0, 2)
    assert labels.attenders == ["ann", "bob"]
    assert (labels.box_frames, labels.look_frames) == ({1}, {3, 5})
    assert labels.frames == Sources(clip).preferred_frames == {1, 3, 5}
    assert Sources(clip).at(3) == Given()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("v,10,ann,50,50", "past the end"),
        ("v,0,ann,0.4,0.6", "shares of the picture"),
        ("v,0,ann,50,120", "outside the 200×100 picture"),
        ("v,0,ann,50,", "only one of x and y"),
        ("w,0,ann,50,50", "not in clips.csv"),
    ],
)
def test_a_wrong_row_is_named(folder, row, cause):
    with pytest.raises(UserError, match=rf"looks.csv, row 2: .*{cause}"):
        DataFolder.open(folder(looks=HEADER + row))


def test_gazefollow_in_pixels(tdattn, tmp_path):
    source = tmp_path / "download" / "data_new"
    for name in ("train/0/1.jpg", "test2/0/1.jpg"):
        write_picture(source / name, np.zeros((100, 200, 3), np.uint8))
    (source / "train_annotations_release.txt").write_text(
        "train/0/1.jpg,1,0.5,-0.1,0.7,0.6,0.6,0.2,0.1,0.9,110,10,130,30,1,coco,a.jpg\n"
        "train/0/1.jpg,2,0.1,0.1,0.2,0.6,0.2,0.2,0.5,0.5,30,10,50,30,0,coco,a.jpg\n"
        "train/0/1.jpg,3,0.1,0.1,0.2,0.6,0.3,0.2,0.5,0.5,30,10,50,30,-1,coco,a.jpg\n"
        "train/0/2.jpg,4,0.1,0.1,0.2,0.6,0.3,0.2,0.5,0.5,30,10,50,30,1,coco,b.jpg\n"
    )
    (source / "test_annotations_release.txt").write_text(
        "test2/0/1.jpg,1,0.1,0.1,0.3,0.8,0.2,0.2,0.8,0.5,30,10,50,30,pascal,c.jpg\n"
        "test2/0/1.jpg,2,0.5,0.1,0.3,0.8,0.7,0.2,0.1,0.1,130,10,150,30,pascal,c.jpg\n"
        "test2/0/1.jpg,3,0.1,0.1,0.3,0.8,0.2,0.2,0.9,0.6,30,10,50,30,pascal,c.jpg\n"
    )
    tdattn("import", "gazefollow", source.parent, tmp_path / "data")
    clips = DataFolder.open(tmp_path / "data").clips
    assert [(clip.split, Labels(clip).looks(0, "1").tolist()) for clip in clips] == [
        ("test", [[160, 50], [180, 60]]),
        ("test", [[20, 10]]),
        ("train", [[20, 90]]),
    ]
    assert clips[2].tables["people"].to_numpy().tolist() == [[0, "1", 100, 0, 200, 50, 120, 20]]
