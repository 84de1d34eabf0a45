"""Edits reach the folder's tables, and nothing else in them is lost."""

import threading
from unittest import mock

import pandas as pd
import pytest

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.labels import Labels
from tdattn_jax.review.folder import Folder
from tdattn_jax.review.tables import StoredTable

HEADER = "clip,frame,x1,y1,x2,y2,label,object,attended,guess,Offset (mm)\n"
BOXES = HEADER + "".join(
    f"v,{n},{x},10.25,{x + 30},90,{label},{number},,{int(guessed)},-{n}.50\n"
    for n in range(10)
    for number, x, label, guessed in ((1, 10, "cup", n < 4), (2, 150, "jug", n >= 4))
    if (number, n) != (2, 8)
)
"""As version 0.2 drafted it, with a user's column. The jug is hidden in frame 8."""


def trained_on(root, person=""):
    """For each frame, the attended objects' ids as one text; a dot where it is unlabelled."""
    labels = Labels(DataFolder.open(root).clips[-1])
    found = (labels.attended(frame, person) for frame in range(10))
    return " ".join("." if e is None else "".join(c.id for c in e) or "-" for e in found)


def test_a_click_lasts_until_the_next_change_and_guesses_need_confirming(folder, review):
    tab = review(root := folder(boxes=BOXES))
    assert tab.episodes("guesses") == [(0, 4, ["1"]), (4, 8, ["2"]), (8, 9, []), (9, 10, ["2"])]
    assert not (root / ".review").exists()

    tab.label(6, ["2"])
    tab.label(4, [])
    tab.wait_for()
    assert trained_on(root) == ". . . . - - 2 2 . 2"
    tab.edit("accept", frame=1, person="")
    tab.edit("edge", edge=6, to=5, person="")
    tab.label(9, ["1", "2"])
    tab.wait_for()
    assert trained_on(root) == "1 1 . . - 2 2 2 . 12"
    assert review(root).episodes() == tab.episodes()

    for _ in range(5):
        tab.edit("undo")
    tab.wait_for()
    assert (root / "boxes.csv").read_text() == BOXES
    tab.edit("redo")
    tab.wait_for()
    assert trained_on(root) == ". . . . . . 2 2 . 2"


def test_a_label_ends_with_its_track_and_leaves_the_rest_to_the_guesses(folder, review):
    tab = review(folder(boxes=BOXES))
    tab.label(0, ["2"])
    tab.label(2, ["1"], gone=5)
    tab.edit("accept", frame=6, person="")
    assert tab.episodes() == [(0, 2, ["2"]), (2, 5, ["1"]), (5, 7, ["2"])]


def test_objects_are_merged_renamed_and_removed(folder, review):
    tab = review(root := folder(boxes=BOXES + "v,8,140,10,170,90,vase,7,,0,\n"))
    tab.label(0, ["1"])
    tab.label(7, ["2"])
    tab.edit("merge", object="7", into="2")
    tab.edit("rename", object="2", name='=milk, "cold"')
    tab.edit("remove", object="1")
    tab.wait_for()
    assert trained_on(root) == ". . . . . . . 2 2 2"
    assert {*DataFolder.open(root).clips[1].tables["boxes"]["label"]} == {'=milk, "cold"'}
    assert {*pd.read_csv(root / "boxes.csv")["label"]} == {'\'=milk, "cold"'}
    assert review(root).episodes("guesses") == [(4, 8, ["2"]), (8, 9, []), (9, 10, ["2"])]
    tab.edit("undo")
    tab.wait_for()
    assert trained_on(root) == "1 1 1 1 1 1 1 2 2 2"


def test_each_person_has_their_own_labels_until_two_are_merged(folder, review):
    rows = (
        f"v,{n},{name},{x},5,{x + 40},95\n" for n in range(10) for name, x in [(1, 5), (2, 155)]
    )
    root = folder(boxes=BOXES, people="clip,frame,person,x1,y1,x2,y2\n" + "".join(rows))
    tab = review(root)
    tab.label(0, ["1"], "1", until=4)
    tab.label(2, ["1"], "2")
    tab.label(6, [], "2")
    tab.wait_for()
    assert trained_on(root, "1") == "1 1 1 1 . . . . . ."
    assert trained_on(root, "2") == ". . 1 1 1 1 - - - -"
    tab.session.close()

    tab = review(root)
    tab.edit("person", person="2", into="1")
    tab.wait_for()
    clip = DataFolder.open(root).clips[1]
    assert (Labels(clip).attenders, trained_on(root, "1")) == (["1"], "1 1 1 1 1 1 - - - -")
    assert clip.tables["people"][["x1", "x2"]].to_numpy().tolist() == [[5, 195]] * 10


def test_the_task_the_subject_and_sub_tasks_are_edited(folder, review):
    root = folder(
        "clip,media,text,Room\na,a.png,look,007\nv,v.mp4,watch,NA\n",
        steps="clip,start_frame,end_frame,text,by\nv,0,9,fill,me\n",
    )
    tab = review(root)
    tab.edit("describe", text=" make tea ", subject="S1")
    tab.edit("step", frame=6, text="pour")
    tab.edit("step", index=1, span=[6, 9])
    assert "end after" in tab.edit("step", index=1, span=[6, 11], refused=True)
    tab.wait_for()
    assert (root / "clips.csv").read_text() == (
        "clip,media,text,Room,subject\na,a.png,look,007,\nv,v.mp4,make tea,NA,S1\n"
    )
    assert (root / "steps.csv").read_text().splitlines()[1:] == ["v,0,5,fill,me", "v,6,8,pour,"]


def test_accepted_guesses_become_labels_only_where_they_are_confirmed(folder, review):
    boxes = BOXES.replace("attended,guess", "other,attended")
    root = folder("clip,media,text,label_source\nv,v.mp4,,model guess\n", boxes=boxes)
    tab = review(root)
    assert (tab.episodes(), len(tab.episodes("guesses"))) == ([], 4)
    tab.edit("describe", text="pour")
    tab.wait_for()
    assert DataFolder.open(root).guessed_clips == {"v"}
    tab.edit("accept", frame=2, person="")
    tab.wait_for()
    assert (trained_on(root), DataFolder.open(root).guessed_clips) == ("1 1 1" + " ." * 7, set())
    assert review(root).episodes("guesses") == tab.episodes("guesses")


def test_boxes_without_ids_are_linked_and_a_photo_takes_a_drawn_one(folder, review):
    root = folder(boxes=BOXES.replace("object", "was"))
    tab = review(root)
    tab.label(0, [tab.state["objects"][0]["id"]])
    photo = review(tab.session, "a")
    photo.edit("draw", box=[190, 80, 150, 120], name="pen", person="", attended=True)
    tab.wait_for()
    assert trained_on(root) == " ".join("1" * 10)
    (pen,) = Labels(DataFolder.open(root).clips[0]).attended(0, "")
    assert (pen.label, pen.box) == ("pen", (150, 80, 190, 100))


def test_a_redrawn_box_moves_from_here_on_and_keeps_its_other_cells(folder, review):
    poses = "clip,frame,joint,x,y\nv,0,nose,90,10\nv,0,left_wrist,120,80\n"
    tab = review(root := folder(boxes=BOXES, poses=poses))
    assert tab.get("boxes")["people"][0] == [["", 90, 10, 120, 80]]
    tab.edit("draw", frame=7, box=[100, 20, 130, 80], object="2", person="", attended=True)
    tab.wait_for()
    jug = pd.read_csv(root / "boxes.csv").query("object == 2").set_index("frame").sort_index()
    assert jug["x1"].tolist() == [150] * 7 + [100] * 3
    assert (jug["Offset (mm)"][7], {*jug["label"]}) == (-7.5, {"jug"})
    assert trained_on(root) == ". . . . . . . 2 2 2"


def test_a_folder_without_boxes_gets_its_table(folder, review):
    tab = review(root := folder())
    tab.edit("draw", frame=5, box=[100, 20, 190, 80], name="pen", person="", attended=True)
    tab.wait_for()
    assert trained_on(root) == ". . . . . 1 1 1 1 1"


def test_tables_that_undo_has_emptied_still_open(folder, review):
    tab = review(root := folder(), "a")
    tab.edit("area", name="title", points=[[10, 10], [190, 10], [99, 90]])
    tab.edit("draw", box=[100, 20, 190, 80], person="")
    tab.edit("step", text="read")
    for _ in range(3):
        tab.edit("undo")
    tab.wait_for()
    assert (root / "areas.csv").exists() and not DataFolder.open(root).clips[0].tables
    assert review(root, "a").state["areas"] == []


@pytest.mark.parametrize(
    "saved",
    [
        ("Día 1\r\n" + BOXES.replace(",", ";").replace(".25", ",25")).encode("cp1252"),
        BOXES.replace("frame", "Frame").replace("\n", "\r\n").encode("utf-8-sig"),
        BOXES.replace(",", "\t").encode("utf-16"),
    ],
)
def test_a_table_as_a_spreadsheet_saved_it_gives_the_same_and_is_kept(folder, review, saved):
    tab = review(root := folder(boxes=saved))
    tab.label(0, ["1"])
    tab.edit("undo")
    tab.wait_for()
    assert (root / "boxes.csv").read_text() == BOXES
    assert (root / ".review/originals/boxes.csv").read_bytes() == saved


@pytest.mark.parametrize("text", ['"Cup" is where?', '"find it', ' "find"', '"a, ""b"""'])
def test_quotes_in_another_clips_text_survive_a_rewrite(folder, review, text):
    root = folder(clips=f"clip,media,text\nv,v.mp4,x\na,a.png,{text}\nb,a.png,y\n")
    before = {clip.name: clip.text for clip in DataFolder.open(root).clips}
    (tab := review(root)).edit("describe", text="pour")
    tab.wait_for()
    assert {clip.name: clip.text for clip in DataFolder.open(root).clips} == before | {"v": "pour"}


def test_columns_without_a_heading_of_their_own_are_kept(folder, review):
    clips = ",clip,media,text,note,note,\n1,v,v.mp4,{},dim,late,again\n2,a,a.png,y,,,\n"
    (tab := review(root := folder(clips=clips.format("x")))).edit("describe", text="pour")
    tab.wait_for()
    assert (root / "clips.csv").read_text() == clips.format("pour")


def test_a_workbook_is_shown_but_never_rewritten(folder, review):
    root = folder(boxes=BOXES)
    pd.read_csv(root / "boxes.csv").to_excel(root / "boxes.xlsx", index=False)
    (root / "boxes.csv").unlink()
    assert "Save it as boxes.csv" in review(root).label(0, ["1"], refused=True)


def test_two_tabs_lose_nothing_and_a_second_server_is_told(folder, review):
    first = review(root := folder(boxes=BOXES))
    second = review(first.session)
    first.label(0, ["1"])
    first.edit("step", text="fill")
    assert "another tab" in second.edit("step", index=0, remove=True, refused=True)
    second.label(5, ["2"])
    first.wait_for()
    assert trained_on(root) == "1 1 1 1 1 2 2 2 . 2"
    assert "Another 'tdattn review'" in review(root).label(0, [], refused=True)


def test_a_table_that_was_changed_outside_is_read_again(folder, review):
    tab = review(root := folder(boxes=BOXES))
    tab.label(0, ["1"])
    tab.wait_for()
    theirs = (root / "boxes.csv").read_text().replace("cup,1,1,1,-0.50", "mug,1,0,1,-0.500")
    (root / "boxes.csv").write_text(theirs)
    assert "read again" in tab.label(5, ["2"], refused=True)
    assert (root / "boxes.csv").read_text() == theirs
    tab.look()
    assert tab.episodes() == [(0, 1, []), (1, 10, ["1"])]


@pytest.mark.parametrize("keep", [True, False])
def test_a_change_from_outside_during_a_write_is_not_overwritten(folder, review, keep):
    tab, theirs = review(root := folder(boxes=BOXES)), BOXES.replace("jug", "pitcher")
    edited, write = threading.Event(), Folder.write
    with mock.patch.object(Folder, "write", lambda *a: edited.wait() and write(*a)):
        tab.label(0, ["1"])
        (root / "boxes.csv").write_text(theirs)
        edited.set()
        assert "boxes.csv" in tab.wait_for("conflict")["conflict"]
    tab.session.close()

    tab = review(root)  # The question outlives the server.
    assert tab.status["conflict"] and (root / "boxes.csv").read_text() == theirs
    tab.http.post("/api/resolve", json={"keep": keep})
    tab.wait_for()
    assert trained_on(root) == " ".join(("1" if keep else ".") * 10)
    assert "pitcher" in (root / "boxes.csv").read_text()


@pytest.mark.parametrize("failing", ["guesses", "boxes", "episodes", "steps", "clips"])
def test_a_server_that_ends_between_two_tables_loses_nothing(folder, review, failing):
    tab, write = review(root := folder(boxes=BOXES)), StoredTable.write

    def until_failing(table, *more):
        if table.name == failing:
            raise OSError("No space left on device")
        write(table, *more)

    with mock.patch.object(StoredTable, "write", until_failing):
        tab.label(0, ["2"])
        tab.edit("remove", object="2")
        tab.edit("undo")
        tab.edit("remove", object="1")
        tab.edit("step", text="fill")
        tab.edit("describe", text="pour")
        assert "No space" in tab.wait_for("writeError")["writeError"]
        tab.session.close()
    with (root / ".review/journal.jsonl").open("a") as journal:
        journal.write('\n{"clip": "v", "cha')

    again = review(root)
    again.wait_for()
    assert trained_on(root) == "2 2 2 2 2 2 2 2 . 2"
    kept = ["text", "people", "objects", "steps"]
    assert [review(root).state[name] for name in kept] == [tab.state[name] for name in kept]
    assert not (root / ".review/journal.jsonl").exists()


def test_unlabelled_drafts_leave_the_labelled_clip_in_training(folder):
    names = ["a", "v"]
    for labelled in names:
        rows = (f"{n},0,10,10,190,90,cup,{1 if n == labelled else ''}\n" for n in names)
        boxes = "clip,frame,x1,y1,x2,y2,label,attended\n" + "".join(rows)
        root = folder("clip,media,text\na,a.png,\nv,v.mp4,\n", boxes=boxes)
        assert labelled in [clip.name for clip in DataFolder.open(root).split("train")]
