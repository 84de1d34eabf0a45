"""`import videos` takes what is known of the scene, as `predict` does."""

import pandas as pd

from tdattn_jax.data.folder import DataFolder


def test_given_people_each_get_their_own_guesses(tdattn, folder, tmp_path):
    cups = (f"{n},{x},40,{x + 30},70,cup\n" for n in range(10) for x in (20, 150))
    people = (
        f"{n},{who},{x},5,{x + 70},95\n" for n in range(10) for who, x in [("A", 1), ("B", 129)]
    )
    joints = (
        f"{n},right_wrist,{x},55,{who}\n" for n in range(10) for who, x in [("A", 35), ("B", 165)]
    )
    root = folder(
        boxes="frame,x1,y1,x2,y2,label\n" + "".join(cups),
        people="frame,person,x1,y1,x2,y2\n" + "".join(people),
        poses="frame,joint,x,y,person\n" + "".join(joints),
    )
    given = [word for n in ("boxes", "people", "poses") for word in (f"--{n}", root / f"{n}.csv")]
    command = "import", "videos", root / "v.mp4", tmp_path / "draft", *given, "--model", "rules"
    assert "perception.people" in tdattn(*command, "--set", "perception.peple=2", status=2).err
    tdattn(*command, "--set", "perception.people=2")

    (clip,) = DataFolder.open(tmp_path / "draft").clips
    last = pd.read_csv(tmp_path / "draft/guesses.csv").query("end_frame == 9")
    places = clip.tables["boxes"].groupby("object")["x1"].first()
    assert {row.person: places[str(int(row.object))] for row in last.itertuples()} == {
        "A": 20,
        "B": 150,
    }
    assert [len(clip.tables[name]) for name in ("people", "poses")] == [20, 20]
    assert "only for" in tdattn("import", "cvat", root, tmp_path / "x", *given, status=2).err
