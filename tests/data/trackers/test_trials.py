"""Nothing merges trials, people, sheets or stimuli, and the account covers each row."""

import random

import pandas as pd
import pytest

from tdattn_jax.system.errors import UserError

TOBII = (
    "Recording timestamp\tParticipant name\tRecording name\tPresented Media name\t"
    "Eye movement type\tGaze event duration\tEye movement type index\t"
    "Fixation point X\tFixation point Y\tEvent\n"
)
TIMED = "participant,stimulus,x,y,start_ms,duration_ms\n"


def tobii(recording, stimulus, times, duration, index, x, y, event=""):
    cells = f"V07\t{recording}\t{stimulus}\tFixation\t{duration}\t{index}\t{x}\t{y}\t{event}\n"
    return "".join(f"{time}\t{cells}" for time in times)


@pytest.mark.parametrize("second", ["evening", "morning"])
def test_a_second_recording_is_a_second_trial(lab, second):
    first = [(1, 50, 60), (2, 100, 120)]
    later = [(1, 300, 200), (2, 350, 250), (3, 200, 150)]
    text = TOBII
    for name, began, looks in (("morning", 2000, first), (second, 9000, later)):
        for index, x, y in looks:
            start = began + 200 * (index - 1)
            text += tobii(name, "shelf.png", (start, start + 100), 200, index, x, y)
    assert lab.trials(lab.write("export.tsv", text), "tobii") == {
        ("shelf", "V07", "1"): [(50, 60, 0, 200), (100, 120, 200, 200)],
        ("shelf", "V07", "2"): [(300, 200, 0, 200), (350, 250, 200, 200), (200, 150, 400, 200)],
    }


def test_a_fixation_is_cut_where_the_stimulus_changes(lab):
    lab.picture("cross.png")
    text = TOBII + tobii("r", "cross.png", range(1000, 1800, 100), 1000, 1, 200, 150)
    text += tobii("r", "shelf.png", (1800, 1900), 1000, 1, 200, 150)
    text += tobii("r", "shelf.png", (2000, 2100, 2200), 300, 2, 80, 70)
    assert lab.trials(lab.write("export.tsv", text), "tobii") == {
        ("cross", "V07", "1"): [(200, 150, 0, 800)],
        ("shelf", "V07", "1"): [(200, 150, 0, 200), (80, 70, 200, 300)],
    }


def test_a_start_event_divides_showings_that_follow_without_a_gap(lab):
    text = TOBII + tobii("r", "shelf.png", (0, 100, 200), 300, 1, 50, 60)
    text += tobii("r", "shelf.png", [300], 200, 2, 80, 70, "ImageStimulusStart")
    text += tobii("r", "shelf.png", [400], 200, 2, 80, 70)
    found = lab.trials(lab.write("export.tsv", text), "tobii")
    assert list(found.values()) == [[(50, 60, 0, 300)], [(80, 70, 0, 200)]]


def test_a_repeated_trial_keeps_its_number_and_its_conditions(lab):
    text = "RECORDING_SESSION_LABEL,TRIAL_INDEX,image,task,CURRENT_FIX_PUPIL,"
    text += "CURRENT_FIX_START,CURRENT_FIX_DURATION,CURRENT_FIX_X,CURRENT_FIX_Y\n"
    for trial, task, x in ((1, "find", 100), (5, "count", 300)):
        text += "".join(
            f"s1,{trial},shelf.png,{task},9{n},{300 * n},200,{x},90\n" for n in range(3)
        )
    assert lab.trials(lab.write("report.txt", text), "eyelink") == {
        ("shelf", "s1", trial): [(x, 90, start, 200) for start in (0, 300, 600)]
        for trial, x in (("1", 100), ("5", 300))
    }
    written = pd.read_csv(lab.data / "fixations.csv")
    assert (list(written)[-2:], list(written["task"])) == (
        ["trial", "task"],
        ["find"] * 3 + ["count"] * 3,
    )


def test_usual_names_of_columns_are_known(lab):
    text = "Subject,stimulus,x,y,start,duration,ACC\ns1,shelf,100,100,0,200,1\n"
    text += "s2,shelf,250,200,0,250,0\ns3,shelf,300,200,0,180,1\n"
    found = lab.trials(lab.write("gaze.csv", text))
    assert found["shelf", "s2", "1"] == [(250, 200, 0, 250)]
    assert list(pd.read_csv(lab.data / "fixations.csv")["correct"]) == [1, 0, 1]


@pytest.mark.parametrize(
    "rows",
    [
        "stimulus,x,y,VP\nshelf,10,10,a\nshelf,20,20,b\n",
        "stimulus,x,y,start_ms,VP\nshelf,10,10,0,1\nshelf,20,20,0,2\n",
        "stimulus,x,y,start_ms,duration_ms,VP\n"
        + "".join(f"shelf,{9 + t},20,{t},90,{who}\n" for who in (1, 2) for t in (who, 200)),
    ],
)
def test_people_in_a_column_of_unknown_name_are_not_made_one(lab, rows):
    with pytest.raises(UserError, match="VP"):
        lab.trials(source := lab.write("gaze.csv", rows))
    assert len({who for _, who, _ in lab.trials(source, None, "participant=VP")}) == 2


def test_every_sheet_is_read(lab):
    with pd.ExcelWriter(file := lab.root / "gaze.xlsx") as book:
        pd.DataFrame({"About": ["A study"]}).to_excel(book, sheet_name="Notes")
        for n in range(3):
            row = {"participant": f"P{n}", "stimulus": "shelf.png", "x": 100 + n, "y": 200}
            pd.DataFrame([row]).to_excel(book, sheet_name=f"S{n}", index=False)
    assert lab.trials(file) == {
        ("shelf", f"P{n}", "1"): [(100 + n, 200, None, None)] for n in range(3)
    }


def test_a_missing_stimulus_borrows_no_namesake(lab, capsys):
    lab.picture("indoor/01.png")
    text = "participant,stimulus,x,y\np,indoor/01.png,100,100\n"
    text += "p,outdoor/01.png,70,50\np,01.mp4,40,50\n"
    assert lab.trials(lab.write("gaze.csv", text)) == {("01", "p", "1"): [(100, 100, None, None)]}
    assert "Rows: 3 read, 1 kept, 2 dropped." in capsys.readouterr().err


@pytest.mark.parametrize("rows", ["x,y\n50,60\n", "stimulus,x,y\nslide 3,50,60\n"])
def test_one_media_file_is_the_stimulus_of_every_row(lab, rows):
    found = lab.trials(lab.write("ann.csv", rows), media=lab.media / "shelf.png")
    assert found == {("shelf", "ann", "1"): [(50, 60, None, None)]}


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_does_not_invent_trials(lab, seed):
    lab.picture("desk.png")
    rows = [
        f"{who},{stimulus},{50 + 9 * n},60,{300 * n},250\n"
        for who in "pq"
        for stimulus in ("shelf", "desk")
        for n in range(8)
    ]
    ordered = lab.trials(lab.write("a.csv", TIMED + "".join(rows)))
    random.Random(seed).shuffle(rows)
    assert (len(ordered), lab.trials(lab.write("b.csv", TIMED + "".join(rows)))) == (4, ordered)


def test_answers_tell_showings_apart(lab):
    source = lab.write("gaze.csv", TIMED + "p,shelf,50,60,0,200\np,shelf,70,60,300,200\n" * 2)
    answers = lab.write(
        "a.csv", "subject,stimulus,trial,correct\np,shelf.png,1,no\np,shelf,2,yes\n"
    )
    lab.trials(source, answers=answers)
    assert list(pd.read_csv(lab.data / "fixations.csv")["correct"]) == [0, 0, 1, 1]


def test_the_account_covers_every_row_and_column(lab, capsys):
    text = "participant,stimulus,x,y,start_ms,duration_ms,pupil\np,shelf,9,9,-300,200,1\n"
    text += "p,shelf,50,60,0,200,2\np,shelf,50,60,100,200,3\np,shelf,0,0,300,200,4\n"
    text += "p,shelf,900,60,600,200,5\np,,1,1,900,200,6\np,shelf,70,80,1200,200,7\n"
    lab.trials(lab.write("gaze.csv", text))
    said = capsys.readouterr().err
    assert "Rows: 7 read, 2 kept, 1 merged into those, 4 dropped." in said
    for reason in ("have no stimulus", "are lost gaze", "come before the stimulus's onset"):
        assert f"1 rows {reason}" in said
    assert "Columns not used: pupil." in said


def test_rows_of_other_events_do_not_divide_a_fixation(lab):
    """The export also begins in the middle of its first fixation."""
    text = TOBII + tobii("r", "shelf.png", (0, 20), 300, 1, 50, 60)
    text += tobii("r", "shelf.png", range(40, 100, 20), 120, 2, 80, 70)
    text += tobii("r", "", [90], 120, 2, 80, 70, "MouseEvent")
    text += tobii("r", "shelf.png", range(100, 160, 20), 120, 2, 80, 70)
    found = lab.trials(lab.write("export.tsv", text), "tobii")
    assert list(found.values()) == [[(50, 60, 0, 40), (80, 70, 40, 120)]]


@pytest.mark.parametrize("steps", [[0.05], [0.3, 0.45, 0.7, 0.2, 0.55]])
def test_a_long_trial_in_seconds_is_not_taken_for_fast_samples(lab, steps):
    times = pd.Series(steps * (1500 // len(steps))).cumsum()
    table = pd.DataFrame({"stimulus": "shelf", "x": 200, "y": 150, "time": times})
    with pytest.raises(UserError, match="look like seconds"):
        lab.trials(lab.write("ann.csv", table.to_csv(index=False)))
