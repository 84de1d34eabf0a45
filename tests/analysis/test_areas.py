import itertools
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from tdattn_jax.analysis.areas import measure_areas
from tdattn_jax.analysis.study import Study
from tdattn_jax.analysis.viewing import Viewing
from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.configs.objects import Perception
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.media.pictures import resize
from tdattn_jax.media.video import VideoWriter
from tdattn_jax.perception import pipeline
from tdattn_jax.scene.candidates import Candidate
from tdattn_jax.system.errors import UserError
from tdattn_jax.workflows import found_areas

AREAS = """clip,area,x1,y1,x2,y2,points,start_ms,end_ms
a,key,0,0,50,50,,,
a,key,40,0,100,20,,,
a,roof,,,,,100 100 200 100 200 0,,
a,hint,150,70,190,90,,700,1000
a,hint,150,70,190,90,,900,1100
a,never,0,90,10,100,,,
"""
FIXATIONS = """clip,participant,x,y,start_ms,duration_ms
a,p,110,30,0,100
a,p,45,10,120,200
a,p,90,10,340,150
a,p,160,80,600,300
a,p,170,75,920,250
a,p,60,60,1200,100
a,p,20,20,1320,80
a,q,20,20,5,400
"""


def study_of(root):
    return Study.of(DataFolder.open(root).clips, Viewing(GazeData()))


def measured(root):
    study = study_of(root)
    return measure_areas(study, found_areas.with_found(study, None).rows)


def test_a_worked_example(tdattn, folder, tmp_path):
    """The first fixation is in the box around the roof, but not in the roof. The second is in both
    of the key's boxes. The hint shows from 700 to 1,100 ms, inside the roof."""
    tdattn("analyze", folder(areas=AREAS, fixations=FIXATIONS), "--out", tmp_path / "out")
    table = pd.read_csv(tmp_path / "out/area_trials.csv").set_index(["participant", "area"])
    columns = ["dwell_ms", "first_fixation_ms", "fixations", "visits"]
    expected = {
        ("p", "key"): [200 + 150 + 80, 120, 3, 2],
        ("p", "roof"): [300 + 250, 600, 2, 1],
        ("p", "hint"): [200 + 180, 600, 2, 1],
        ("p", "never"): [0, np.nan, 0, 0],
        ("q", "key"): [400, 5, 1, 1],
        ("q", "roof"): [0, np.nan, 0, 0],
    }
    np.testing.assert_array_equal(table.loc[list(expected), columns], list(expected.values()))
    assert (len(table), set(table["task"])) == (8, {"look"})

    steps = pd.read_csv(tmp_path / "out/transitions.csv")
    assert steps[["participant", "from_area", "to_area", "transitions"]].to_numpy().tolist() == [
        ["p", "hint", "key", 1],
        ["p", "key", "hint", 1],
    ]
    trial = pd.read_csv(tmp_path / "out/trials.csv").iloc[0]
    saccades = np.hypot([65, 45, 70, 10, 110, 40], [20, 0, 70, 5, 15, 40])
    assert trial[["fixation_duration_ms", "saccade_amplitude_px", "transitions"]].tolist() == (
        pytest.approx([1180 / 7, saccades.mean(), 2], abs=1e-3)
    )


def test_dwell_in_moving_boxes_is_a_count_of_milliseconds(folder):
    rng = np.random.default_rng(0)
    corners, begins = rng.integers(0, (120, 50), (12, 2)), rng.integers(0, 800, 12)
    boxes = np.column_stack([corners, corners + np.array([70, 45]), begins, begins + 300])
    looks = [
        (p, *rng.integers(2, (200, 100)), t, 140) for p in range(6) for t in range(0, 900, 150)
    ]
    gaze = measured(
        folder(
            areas="clip,area,x1,y1,x2,y2,start_ms,end_ms\n"
            + "".join(f"v,ball,{','.join(map(str, box))}\n" for box in boxes),
            fixations="clip,participant,x,y,start_ms,duration_ms\n"
            + "".join(f"v,{','.join(map(str, look))}\n" for look in looks),
        )
    )
    expected = np.zeros(6)
    for (person, x, y, start, _), offset in itertools.product(looks, range(140)):
        now = np.array([x, y, start + offset])
        expected[person] += (
            ((boxes[:, [0, 1, 4]] <= now) & (now < boxes[:, [2, 3, 5]])).all(1).any()
        )
    assert expected.all()
    np.testing.assert_array_equal(gaze.trials["dwell_ms"], expected)


def test_gaze_without_times_has_counts_and_no_dwell(folder):
    fixations = "clip,participant,x,y\na,p,20,20\na,p,150,20\na,p,25,20\n"
    row = measured(folder(areas=AREAS[: AREAS.index("a,roof")], fixations=fixations)).trials.iloc[0]
    assert (row["fixations"], row["visits"], np.isnan(row["dwell_ms"])) == (2, 2, True)
    with pytest.raises(UserError, match="The area 'hint' of 'a' has times"):
        measured(folder(areas=AREAS))


def test_areas_as_r_saves_them_give_the_same(folder):
    clean = measured(root := folder(areas=AREAS, fixations=FIXATIONS)).trials
    pd.read_csv(root / "areas.csv").to_csv(root / "areas.csv", na_rep="NA")
    pd.testing.assert_frame_equal(measured(root).trials, clean)


def test_words_become_areas(folder):
    root = folder(
        clips="clip,media,text\na,a.png,How many apples in 2005?\n",
        words="clip,x1,y1,x2,y2,text\na,10,10,60,20,Apples:\na,100,10,130,20,2005\na,10,70,30,80,in\n",
        fixations="clip,participant,x,y,duration_ms\na,p,63,23,100\na,p,20,75,20\na,p,110,15,3\n",
    )
    areas = found_areas.with_found(
        study := study_of(root), found_areas.find_areas(study, None, "not loaded")
    )
    dwell = measure_areas(study, areas.rows).trials.set_index("area")["dwell_ms"]
    assert dwell.to_dict() == {
        "any word": 123,
        "word: 2005": 3,
        "word: apples": 100,
        "word: in": 20,
        "words of the task": 103,
    }
    assert areas.untested == {"word: 2005", "word: apples", "word: in"}


def test_a_named_object_is_followed_through_a_video(folder, monkeypatch):
    """The detector is stood in for; the real one is tested with the scenes."""

    def detect(rgb, model, size, names, **_):
        rows, columns = np.nonzero(rgb[..., 0] > rgb[..., 2].astype(int) + 60)
        box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        return [Candidate(box, names[0], 0.9, embedding=np.ones(1))]

    monkeypatch.setattr(pipeline, "detect", detect)
    looks = [
        f"v,{p},{40 + 40 * t * (p == 'follows') / 5},50,{100 * t},90"
        for p in ("follows", "stays")
        for t in range(10)
    ]
    root = folder(fixations="\n".join(["clip,participant,x,y,start_ms,duration_ms", *looks]))
    rng = np.random.default_rng(0)
    wall, ball = (
        resize(rng.integers(0, 90, (n // 4, n // 2, 1), np.uint8), n, m)
        for n, m in ((100, 200), (40, 40))
    )
    with closing(VideoWriter(root / "v.mp4", 10)) as video:
        for frame in range(10):
            pixels = np.dstack([wall] * 3)
            pixels[30:70, 20 + 8 * frame : 60 + 8 * frame] = np.dstack([ball + 160, ball, ball])
            video.write(pixels, frame / 10)

    study, named = study_of(root), Perception(objects="red ball, kettle")
    found = found_areas.find_areas(study, named, None)
    gaze = measure_areas(study, found_areas.with_found(study, found).rows)
    assert gaze.trials[["area", "dwell_ms"]].to_numpy().tolist() == [
        ["red ball", 900],
        ["red ball", 270],
    ]
    assert list(found_areas.notes(study, found, named, False))[1:] == [
        "No “kettle” was found in “v”."
    ]
