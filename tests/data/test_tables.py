import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.splits import fold_splits
from tdattn_jax.data.table_writing import write_table
from tdattn_jax.data.tables import Column, read_table
from tdattn_jax.gaze.overlay import COLOURS
from tdattn_jax.media.drawing import PALETTE
from tdattn_jax.media.pictures import read_picture
from tdattn_jax.system import limits
from tdattn_jax.system.errors import UserError

HEADER = "clip,frame,x1,y1,x2,y2,label,attended\n"
BOXES = HEADER + "v,0,10.5,20,30,40,thé,1\nv,0,50,20,70,40,null,0\nv,3,10,20,30,40,NA,0\n"
GAZE = "clip,participant,x,y,start_ms,correct\n"


def workbook(text):
    pd.read_csv(io.StringIO(text), na_filter=False).to_excel(
        file := io.BytesIO(), index=False, startrow=2
    )
    return file.getvalue()


SAVED = {
    "semicolons": BOXES.replace(",", ";").replace(".", ","),
    "tabs": BOXES.replace(",", "\t"),
    "byte-order mark": BOXES.encode("utf-8-sig"),
    "UTF-16": BOXES.encode("utf-16"),
    "Windows-1252": BOXES.encode("cp1252"),
    "CRLF": BOXES.replace("\n", "\r\n"),
    "header": BOXES.replace(HEADER, HEADER.title().replace(",", " , ")),
    "blank rows": BOXES.replace("\n", "\n\n,,,,,,,\n"),
    "title": "My boxes, 2026\n\n" + BOXES,
    "flags": BOXES.replace(",1\n", ",TRUE\n")
    .replace("null,0", "null,no")
    .replace("NA,0", "NA,0.0"),
    "exponents": BOXES.replace(",1\n", ",1.000e+00\n").replace("NA,0", "NA,0E+00"),
    "order": HEADER + "".join(BOXES.splitlines(True)[:0:-1]),
    "accents apart": BOXES.replace("é", "e\u0301"),
    "xlsx": workbook(BOXES),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(folder, way):
    clean = DataFolder.open(folder(boxes=BOXES)).identity
    opened = DataFolder.open(folder(boxes=SAVED[way]))
    rows = opened.clips[1].tables["boxes"]
    assert (list(rows["label"]), list(rows["x1"])) == (["thé", "null", "NA"], [10.5, 50, 10])
    assert opened.identity == clean
    assert DataFolder.open(folder(boxes=BOXES.replace("10.5", "11"))).identity != clean


def test_ids_stay_text_and_paths_take_backslashes(folder):
    clips = DataFolder.open(folder("clip,media,text\n007,.\\a.png,\nNA,v.mp4,茶\n")).clips
    assert [(clip.name, clip.text, clip.info.frames) for clip in clips] == [
        ("007", "", 1),
        ("NA", "茶", 10),
    ]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"boxes": BOXES.replace(",x2", "")}, "row 1: the header lacks the column x2"),
        ({"boxes": HEADER + "v,0,30,20,10,40,cup,1"}, r"boxes.csv, row 2: x2 \(10\) is not above"),
        ({"boxes": HEADER + "v,10,1,2,30,40,cup,1"}, "row 2: frame 10 is past the end"),
        ({"boxes": HEADER + "w,0,1,2,30,40,cup,1"}, "'w' is not in clips.csv"),
        ({"boxes": HEADER + "v,0,.1,.2,.3,.4,cup,1"}, "within 0..1"),
        (
            {"boxes": HEADER + "v,x,1,2,30,40,cup,1\nv,11,1,2,30,40,cup,1"},
            "(?s)row 2: frame is 'x'.*row 3: frame 11",
        ),
        ({"boxes": BOXES.encode() + b"\x81\xff"}, "save it as UTF-8"),
        ({"clips": "clip,media,text\na,gone.mp4,"}, "row 2: .*gone.mp4 does not exist"),
        ({"clips": "clip,media,text\na,a.png," + "x" * 2001}, "over 2000 characters"),
        ({"fixations": GAZE + "a,p,0.2,0.4,,1\n" * 20 + "a,p,1.7,0.5,,1"}, "within 0..1"),
        ({"fixations": GAZE + "a,p,-12,4,,1\na,p,8,-3,,1\n" * 3}, "look like degrees"),
        ({"fixations": GAZE + "v,p,20,40,,1"}, "start_ms is blank"),
        ({"fixations": GAZE + "v,p,20,40,905000,1"}, "from the clip's start"),
        ({"fixations": GAZE + "a,p,20,40,,1\na,p,20,40,,0"}, "both right and wrong"),
    ],
)
def test_a_mistake_is_named(folder, tables, message):
    with pytest.raises(UserError, match=message):
        DataFolder.open(folder(**tables))


def test_stray_fixations_are_counted_and_left_out(folder, capsys):
    table = GAZE + "a,p,20,40,,1\n" * 9 + "a,p,,,,1\na,p,300,40,,1\na,p,20,-1,,1"
    assert len(DataFolder.open(folder(fixations=table)).clips[0].tables["fixations"]) == 9
    said = capsys.readouterr().err
    assert "1 of 12 fixations have blank" in said
    assert "2 of 12 fixations lie off" in said


def test_an_oversized_table_is_refused_unread(folder):
    root = folder()
    with (root / "boxes.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(UserError, match="over 2 GiB"):
        DataFolder.open(root)


@given(st.text(st.sampled_from("=+-@1a,;\"é'"), min_size=1).filter(lambda text: text[0] != "'"))
def test_text_is_no_formula_and_reads_back(tmp_path_factory, text):
    write_table(path := tmp_path_factory.getbasetemp() / "t.csv", [{"n": -1.5, "label": text}])
    cells = pd.read_csv(path, dtype=str)
    assert (cells["label"][0][0] not in "=+-@", cells["n"][0]) == (True, "-1.5")
    assert list(read_table(path, [Column("n", "number"), Column("label")]).rows["label"]) == [text]


def test_splits_and_folds_keep_subjects_and_media_together(folder):
    root = folder()
    for number in range(20):
        (root / f"{number}.png").write_bytes((root / "a.png").read_bytes() + bytes([number]))
    rows = "".join(f"c{n},{n // 2}.png,,s{n // 4}\n" for n in range(40))
    clips = DataFolder.open(folder("clip,media,text,subject\n" + rows)).clips
    folds = fold_splits(clips, 3)
    for splits in [{clip.name: clip.split for clip in clips}, *folds]:
        assert len({(clip.subject, splits[clip.name]) for clip in clips}) == 10
        assert set(splits.values()) == {"train", "val", "test"}
    assert all([fold[clip.name] for fold in folds].count("test") == 1 for clip in clips)


def test_check_summarises_and_draws_the_labels_where_they_are(folder, tdattn):
    said = tdattn("check", root := folder(boxes=BOXES, fixations=GAZE + "a,p,150,25,,1"))
    assert "1 (50%)" in said.out
    boxes, gaze = (read_picture(root / f"check/{name}.png") for name in "va")
    assert (
        tuple(boxes[90, 25]) == PALETTE[0]
    )  # The attended box's left edge, at 2.4 times the size.
    assert tuple(gaze[81, 481]) == COLOURS["correct"]
