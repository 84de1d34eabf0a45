"""Tables as labs write them, whose columns no mapping names."""

import pandas as pd
import pytest

from tdattn_jax.system.errors import UserError

REPORT = (
    "RECORDING_SESSION_LABEL,TRIAL_INDEX,image,IP_START_TIME,TRIAL_START_TIME,"
    "CURRENT_FIX_X,CURRENT_FIX_Y,CURRENT_FIX_START,CURRENT_FIX_DURATION\n"
)


def trials(lab, header, *rows, mapping=None):
    text = f"participant,stimulus,{header}\n" + "".join(f"p,shelf,{row}\n" for row in rows)
    return lab.trials(lab.write("gaze.csv", text), mapping)


def xs(found):
    return {key[1:]: [look[0] for look in looks] for key, looks in found.items()}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("x,y,Start (ms),Duration (ms)", "250,200,100,210"),
        ("X [px],Y [px],Start [s],Duration [s]", "250,200,0.1,0.21"),
        ("fix_x,fix_y,time_s,duration_ms", "250,200,0.1,210"),
        ("x_px,y_px,start_time,end_time", "250,200,100,310"),
        ("x,y,start (sec),end (sec)", "250,200,0.1,0.31"),
        ("fix_x,fix_y,fix_start,fix_duration", "250,200,100,210"),
        ("x,y,start,end,duration", "250,200,100,309,210"),
    ],
)
def test_headers_state_units_and_ends(lab, header, row):
    assert trials(lab, header, row) == {("shelf", "p", "1"): [(250, 200, 100, 210)]}


def test_answers_may_be_words(lab):
    trials(lab, "trial,x,y,correct", "1,50,200,Correct", "2,300,200,incorrect")
    assert list(pd.read_csv(lab.data / "fixations.csv")["correct"]) == [1, 0]


def test_saccades_and_blinks_are_not_fixations(lab):
    rows = ["Fixation,50,200,0,200", "Saccade,90,200,200,40", "Fixation,300,200,240,200"]
    found = trials(lab, "event,x,y,start,duration", *rows, "Blink,300,200,440,100")
    assert xs(found) == {("p", "1"): [50, 300]}


def test_valid_marks_lost_gaze_unless_it_is_a_condition(lab):
    found = trials(lab, "trial,valid,x,y", "1,1,50,200", "1,0,1,1", "1,1,300,200")
    assert xs(found) == {("p", "1"): [50, 300]}
    found = trials(lab, "trial,valid,x,y", "1,1,50,200", "2,0,300,200")
    assert xs(found) == {("p", "1"): [50], ("p", "2"): [300]}


@pytest.mark.parametrize(("column", "values"), [("Block", "1122"), ("fix_index", "1212")])
def test_showings_without_times_are_told_apart(lab, column, values):
    rows = [f"1,{value},{x},200" for value, x in zip(values, (50, 60, 300, 310), strict=True)]
    found = trials(lab, f"trial,{column},x,y", *rows)
    assert xs(found) == {("p", "1"): [50, 60], ("p", "2"): [300, 310]}


def test_fixations_in_any_order_are_one_showing(lab):
    found = trials(lab, "fix_index,x,y", "3,50,200", "1,60,200", "2,300,200")
    assert xs(found) == {("p", "1"): [50, 60, 300]}


def test_an_id_in_two_groups_is_two_people_but_groups_of_stimuli_are_not(lab):
    found = trials(lab, "group,x,y", "young,50,200", "old,300,200")
    assert xs(found) == {("young/p", "1"): [50], ("old/p", "1"): [300]}
    lab.picture("desk.png")
    text = "participant,stimulus,group,x,y\np,shelf,shop,50,200\np,desk,home,300,200\n"
    assert {key[1] for key in lab.trials(lab.write("gaze.csv", text))} == {"p"}


def test_an_interest_period_is_the_onset(lab):
    looks = ["200,150,100,300", "210,150,450,150", "50,60,650,200"]
    text = REPORT + "".join(f"s,1,shelf.png,9500,9000,{look}\n" for look in looks)
    found = lab.trials(lab.write("report.csv", text), "eyelink")
    assert found == {("shelf", "s", "1"): [(210, 150, 0, 100), (50, 60, 150, 200)]}

    both = text + "s,1,shelf.png,9000,9000,200,150,100,300\n"
    with pytest.raises(UserError, match="several interest periods"):
        lab.trials(lab.write("report.csv", both), "eyelink")


def test_opensesame_names_the_stimulus_in_a_variable(lab):
    lab.picture("desk.png")
    text = "".join(
        f"START {t} RIGHT EVENTS\nEFIX R {t + 10} {t + 209} 200 {x} 200 900\n"
        f"MSG {t + 400} var picture {name}.png\nEND {t + 500}\n"
        for t, x, name in [(1000, 50, "shelf"), (2000, 300, "desk")]
    )
    assert lab.trials(lab.write("s.asc", text), "eyelink") == {
        ("shelf", "s", "1"): [(50, 200, 10, 200)],
        ("desk", "s", "1"): [(300, 200, 10, 200)],
    }


def test_a_vendors_table_without_its_mapping_is_told_which(lab):
    text = "Recording timestamp\tFixation point X\tFixation point Y\n0\t1\t2\n"
    with pytest.raises(UserError, match="fit --mapping tobii"):
        lab.trials(lab.write("export.tsv", text))
