import pandas as pd
import pytest

from tdattn_jax.data.cells import Sheet
from tdattn_jax.data.checks import CLIP, LabelTable
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.given import given_rows
from tdattn_jax.data.tables import Column
from tdattn_jax.system.errors import Faults, UserError

BOX_HEADER = ["clip", "frame", "x1", "y1", "x2", "y2", "label", "attended"]
PEOPLE = "clip,frame,person,x1,y1,x2,y2,head_x,head_y\n"


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
    return path


def box(frame, label):
    return ["v", frame, 10, 20, 130, 80, label, 1]


def test_every_sheet_with_the_header_is_read_and_the_others_are_named(folder, capsys):
    path = workbook(
        folder() / "boxes.xlsx",
        Notes=[["Study of May"]],
        Monday=[BOX_HEADER, box(0, "cup")],
        Empty=[],
        Tuesday=[["A title", *[""] * 7], BOX_HEADER[::-1], box(1, "jar")[::-1]],
    )
    assert list(DataFolder.open(path.parent).clips[1].tables["boxes"]["label"]) == ["cup", "jar"]
    said = capsys.readouterr().err
    assert ("'Notes'" in said, "'Empty'" in said) == (True, False)
    assert [sheet.name for sheet in Sheet.open_all(path, BOX_HEADER)] == ["Monday", "Tuesday"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ([BOX_HEADER, box(99, "jar")], "sheet 'B', row 2: frame 99"),
        ([BOX_HEADER[:-1], box(1, "jar")[:-1]], "sheet 'B', row 1: .* lacks the column attended"),
    ],
)
def test_a_mistake_names_its_sheet(folder, second, message):
    path = workbook(folder() / "boxes.xlsx", A=[BOX_HEADER, box(0, "cup")], B=second)
    with pytest.raises(UserError, match=message):
        DataFolder.open(path.parent)


def test_further_columns_are_kept_as_text(tmp_path):
    path = workbook(
        tmp_path / "t.xlsx",
        A=[["Group", "clip", "x"], ["007", "a", 1]],
        B=[["clip", "x", "Light"], ["a", 2, "'-dim"]],
    )
    kind = LabelTable((CLIP, Column("x", "number")), lambda *_: None, keeps_others=True)
    assert kind.read(path, Faults()).rows.to_dict("list") == {
        "clip": ["a", "a"],
        "x": [1, 2],
        "Group": ["007", ""],
        "Light": ["", "-dim"],
    }


def test_further_columns_leave_the_identity_as_it_was(folder):
    plain = DataFolder.open(folder(fixations="clip,participant,x,y\na,p,120,60\n")).identity
    more = "clip,participant,trial,x,y,light\na,p,3,120,60,dim\n"
    assert DataFolder.open(folder(fixations=more)).identity == plain


def test_people_are_read_from_a_folder_or_a_file(folder):
    root = folder(people=PEOPLE + "v,0,Ann,10,20,150,90,30,25\nv,0,007,60,20,90,90,,\n")
    clips = DataFolder.open(root).clips
    assert list(clips[1].tables["people"]["person"]) == ["007", "Ann"]
    assert given_rows(clips[1:], "people", root / "people.csv")["v"].equals(
        clips[1].tables["people"]
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("v,0,a,10,20,50,90,,\nv,0,a,60,20,90,90,,", "row 3: frame 0 already has the person 'a'"),
        ("v,0,a,10,20,50,90,30,", "only one of head_x and head_y"),
        ("v,0,a,10,20,50,90,0.2,0.3", "within 0..1"),
        ("v,0,a,60,20,50,90,,", "x2 .50. is not above x1"),
    ],
)
def test_a_wrong_person_is_named(folder, rows, message):
    with pytest.raises(UserError, match=message):
        DataFolder.open(folder(people=PEOPLE + rows))
