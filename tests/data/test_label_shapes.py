"""CVAT's and COCO's labels land where they were drawn."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from tdattn_jax.data import cvat
from tdattn_jax.data.coco import upright_box
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.importers.draft import Options
from tdattn_jax.data.importers.formats import IMPORTERS, import_data
from tdattn_jax.geometry.shapes import around_turned
from tdattn_jax.media.frames import probe
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.system.errors import UserError

CORNERS = ["x1", "y1", "x2", "y2"]
ATTENDED = '<attribute name="attended">true</attribute>'
MUG = """<track label="mug"><box frame="0" xtl="10" ytl="10" xbr="60" ybr="70">
<attribute name="attended">false</attribute></box></track>"""
CUBOID = " ".join(
    f'x{corner}{face}="{x + 20 * face}" y{corner}{face}="{y - 10 * face}"'
    for face in (1, 2)
    for corner, x, y in [("tl", 100, 100), ("bl", 100, 150), ("tr", 160, 100), ("br", 160, 150)]
)


@pytest.fixture
def source(tmp_path):
    for frame in range(3):
        write_picture(tmp_path / f"source/bench/{frame}.png", np.zeros((300, 400, 3), np.uint8))
    return tmp_path / "source"


def imported(name, file, out="data", **options):
    import_data(IMPORTERS[name], file, data := file.parent.with_name(out), Options(**options))
    return DataFolder.open(data)


def from_cvat(source, tracks, size=(400, 300)):
    (source / "annotations.xml").write_text(
        "<annotations><meta><task><name>bench</name><original_size>"
        "<width>{}</width><height>{}</height></original_size></task></meta>".format(*size)
        + f"{tracks}</annotations>"
    )
    return imported("cvat", source / "annotations.xml", fps=10).clips[0].tables


def from_coco(source, annotations, images=({"file_name": "bench/0.png"},), category=None):
    content = {
        "images": [image | {"id": n} for n, image in enumerate(images)],
        "categories": [{"id": 1, "name": "thing"} | (category or {})],
        "annotations": [{"image_id": 0, "category_id": 1} | entry for entry in annotations],
    }
    (source / "coco.json").write_text(json.dumps(content))
    return {clip.name: clip.tables for clip in imported("coco", source / "coco.json").clips}


def track(tag, geometry, inside=""):
    return f'<track label="it"><{tag} frame="0" {geometry}>{inside}{ATTENDED}</{tag}></track>'


def attended(tables):
    return tables["boxes"].query("attended == 1")[CORNERS].to_numpy().tolist()


@pytest.mark.parametrize(
    ("drawn", "box"),
    [
        (
            track("box", 'xtl="100" ytl="140" xbr="300" ybr="160" rotation="90.00"'),
            [190, 50, 210, 250],
        ),
        (track("polygon", 'points="200,100;280,120;240,200"'), [200, 100, 280, 200]),
        (track("polyline", 'points="20,90;80,30"'), [20, 30, 80, 90]),
        (track("points", 'points="20,90;80,30;50,95"'), [20, 30, 80, 95]),
        (track("ellipse", 'cx="200" cy="150" rx="70" ry="10" rotation="45"'), [150, 100, 250, 200]),
        (track("cuboid", CUBOID), [120, 80, 200, 140]),
        (
            track("mask", 'rle="5, 2, 2, 2, 1" left="100" top="50" width="4" height="3"'),
            [101, 51, 103, 53],
        ),
        (
            track(
                "skeleton",
                "",
                '<points label="tip" points="5,6"/><points label="grip" points="50,70"/>'
                '<points label="end" outside="1" points="300,200"/>',
            ),
            [5, 6, 50, 70],
        ),
    ],
)
def test_every_cvat_shape_becomes_the_upright_box_around_it(source, drawn, box):
    assert attended(from_cvat(source, MUG + drawn)) == [box]


def test_a_box_turns_the_shorter_way_between_its_keys(source):
    sides = 'xtl="100" ytl="140" xbr="300" ybr="160"'
    keys = f'<box frame="0" {sides} rotation="315">{ATTENDED}</box>'
    keys += f'<box frame="2" {sides} rotation="45"/>'
    assert attended(from_cvat(source, f'<track label="ruler">{keys}</track>'))[1] == [
        100,
        140,
        300,
        160,
    ]


def test_a_person_s_skeleton_in_cvat_becomes_a_pose(source):
    joints = {"Nose": "200,40", "left_wrist": "260,150", "RWrist": "140,150"}
    points = "".join(f'<points label="{name}" points="{at}"/>' for name, at in joints.items())
    person = f'<track label="person"><skeleton frame="0">{points}</skeleton></track>'
    tables = from_cvat(source, MUG + person)
    assert list(tables["boxes"]["label"]) == ["mug"]
    assert tables["poses"].set_index("joint")["x"].to_dict() == {
        "left_wrist": 260,
        "nose": 200,
        "right_wrist": 140,
    }


@pytest.mark.parametrize(
    "lost",
    [track("points", 'points="20,90"'), track("box", 'xtl="500" ytl="10" xbr="600" ybr="70"')],
)
def test_a_lost_attended_shape_leaves_its_frame_unlabelled(source, lost):
    assert from_cvat(source, MUG + lost)["boxes"]["attended"].isna().tolist() == [True]


def test_an_unknown_shape_is_refused(source):
    with pytest.raises(UserError, match=r"annotations.xml.*<blob>"):
        from_cvat(source, MUG + track("blob", ""))


def test_cvat_s_labels_follow_a_resized_video(source):
    polygon = track("polygon", 'points="200,100;280,120;240,200"')
    with pytest.raises(UserError, match="cropped or stretched"):
        from_cvat(source, polygon, (800, 300))
    assert attended(from_cvat(source, polygon, (800, 600))) == [[100, 50, 140, 100]]


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        ({"bbox": [100, 140, 200, 20], "attributes": {"rotation": 90.0}}, [190, 50, 210, 250]),
        (
            {"segmentation": [[200, 100, 280, 120, 240, 200], [9, 9, 9, 20, 20, 9]]},
            [9, 9, 280, 200],
        ),
        (
            {"bbox": [], "segmentation": {"size": [300, 400], "counts": [3020, 5, 295, 5]}},
            [10, 20, 12, 25],
        ),
        (
            {"bbox": [10, 20, 30, 40], "rotation": 30, "segmentation": [[10, 30, 25, 20, 40, 60]]},
            [10, 20, 40, 60],
        ),
        (
            {"bbox": [10, 20, 30, 40], "keypoints": [20, 30, 2, 22, 28, 2] + [0] * 45},
            [10, 20, 40, 60],
        ),
    ],
)
def test_every_coco_shape_becomes_the_upright_box_around_it(source, shape, box):
    assert attended(from_coco(source, [shape | {"Attended": True}])["0"]) == [box]


def test_a_packed_mask():
    # As pycocotools encodes rows 20 to 59 of column 10, and rows 25 to 34 of columns 11 and 12.
    mask = {"size": [300, 400], "counts": "\\n2X1Y8ROi00[[a3"}
    assert upright_box({"segmentation": mask}) == (10, 20, 13, 60)


def test_a_coco_object_without_a_shape_leaves_its_frame_unlabelled(source):
    tables = from_coco(source, [{"bbox": [10, 20, 300, 240], "attended": 0}, {"attended": 1}])["0"]
    assert tables["boxes"]["attended"].isna().tolist() == [True]


def test_a_shrunk_picture_is_scaled_and_a_turned_one_is_ambiguous(source, capsys):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (400, 300)).save(source / "turned.jpg", exif=exif)
    images = [
        {"file_name": "turned.jpg", "width": 400, "height": 300},
        {"file_name": "bench/0.png", "width": 800, "height": 600},
    ]
    boxes = [{"image_id": n, "bbox": [40, 20, 100, 60], "attended": 1} for n in (0, 1)]
    with pytest.raises(UserError, match=r"turned one way or the other.*ambiguous"):
        from_coco(source, boxes[:1], images[:1])
    clips = from_coco(source, boxes, images)
    assert {name: attended(tables) for name, tables in clips.items()} == {"0": [[20, 10, 70, 40]]}
    assert "turned.jpg: its labels were drawn on 400×300" in capsys.readouterr().err


@given(st.floats(-360, 360), st.integers(1, 99), st.integers(1, 99), st.booleans())
def test_a_turned_shape_touches_each_side_of_its_box(degrees, across, down, ellipse):
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 2000))
    unit = circle if ellipse else np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
    outline = (across * unit.real + 1j * down * unit.imag) * np.exp(1j * np.radians(degrees))
    np.testing.assert_allclose(
        around_turned((-across, -down, across, down), degrees, ellipse),
        [outline.real.min(), outline.imag.min(), outline.real.max(), outline.imag.max()],
        atol=0.01,
    )


def test_accepted_guesses_are_recorded_until_they_are_corrected(source):
    media, xml = source / "bench", source / "bench.xml"
    tracks = [cvat.Track("cup", [cvat.Key(0, (10.0, 20.0, 300.0, 240.0), 1)])]
    cvat.write_draft(xml, "bench", media, probe(media, 10), tracks)
    assert not imported("cvat", xml, "left", fps=10).guessed_clips
    accepted = imported("cvat", xml, "accepted", fps=10, accept_guesses=True)
    assert accepted.guessed_clips == {"bench"}

    xml.write_text(xml.read_text().replace('xtl="10.00"', 'xtl="30.00"'))
    corrected = imported("cvat", xml, "corrected", media=accepted.root, accept_guesses=True)
    assert (corrected.guessed_clips, attended(corrected.clips[0].tables)[0][0]) == (set(), 30)


def test_a_draft_keeps_only_the_key_frames_that_bend_or_change_the_attention():
    xs = [10 * n if n <= 10 else 200 - 10 * n for n in range(21)]
    keys = [cvat.Key(n, (x, 0, x + 20, 20), n >= 15, "2" * (n >= 15)) for n, x in enumerate(xs)]
    thinned = cvat.Track("cup", [*keys, cvat.Key(21, None)]).thinned()
    assert [key.frame for key in thinned.keys] == [0, 10, 15, 20, 21]
    assert list(thinned.filled(30)) == keys


def test_two_people_can_attend_to_one_track_in_cvat(source):
    media, xml = source / "bench", source / "bench.xml"
    (source / "clips.csv").write_text("clip,media,text,fps\nbench,bench,,10\n")
    (source / "people.csv").write_text(
        "clip,frame,person,x1,y1,x2,y2\nbench,0,1,0,0,99,299\nbench,0,2,300,0,399,299\n"
    )
    tracks = [cvat.Track("cup", [cvat.Key(0, (10.0, 20.0, 300.0, 240.0), 1, "1")])]
    cvat.write_draft(xml, "bench", media, probe(media, 10), tracks)
    xml.write_text(xml.read_text().replace('"person">1<', '"person">1,2<'))
    rows = imported("cvat", xml).clips[0].tables["boxes"]
    assert rows[["person", "attended"]].to_numpy().tolist() == [["1", 1], ["2", 1]]
