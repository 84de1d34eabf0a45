"""Each vendor's files, as their software writes them."""

import json
import random

import numpy as np
import pytest

from tdattn_jax.system.errors import UserError

REPORT = "RECORDING_SESSION_LABEL\timage\tCURRENT_FIX_START\tCURRENT_FIX_DURATION\t"
REPORT += "CURRENT_FIX_X\tCURRENT_FIX_Y"
CORE = "start_timestamp,duration,norm_pos_x,norm_pos_y\n-497.0,200,0.25,0.75\n-496.0,300,0.5,0.25\n"
ASC = """** CONVERTED FROM V07.edf
MSG\t5000 TRIALID 1
START\t5000 \tRIGHT\tEVENTS
{}
EFIX R   5010\t5209\t200\t  50.0\t  60.0\t    900
EFIX R   5260\t5409\t150\t 200.0\t 100.0\t    910
END\t5500 \tEVENTS
MSG\t5501 !V TRIAL_VAR image shelf.png
"""
SMI = """Table Header for Fixations:
Event Type,Start,Duration,Location X,Location Y

Table Header for Saccades:
Event Type,Start,Duration,Start Loc.X,Start Loc.Y,End Loc.X,End Loc.Y

Fixation R,1000000,200000,50,60
Saccade R,1200000,40000,50,60,200,100
Fixation R,1240000,150000,200,100
"""
GAZEPOINT = """MEDIA_NAME,FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV
shelf,0.90,0.90,0.0,0.00,1,0
shelf,0.20,0.20,0.1,0.05,2,1
shelf,0.25,0.30,0.1,0.30,2,1
shelf,0.27,0.32,0.1,0.30,2,0
shelf,0.70,0.50,0.5,0.05,3,1
shelf,0.75,0.60,0.5,0.40,3,1
"""
NEON = """recording id,start timestamp [ns],duration [ms],\
fixation x [normalized],fixation y [normalized]
V07,1700000000100000000,200,0.25,0.5
V07,1700000000350000000,150,0.75,0.2
"""
BEGAZE = "Trial\tStimulus\tParticipant\tCategory\tEye L/R\tEvent Start Trial Time [ms]\t"
BEGAZE += "Event Duration [ms]\tFixation Position X [px]\tFixation Position Y [px]\n"
BEGAZE += "Trial001\tshelf.png\tP1\tFixation\tRight\t8.5\t200\t50\t60\n"
BEGAZE += "Trial001\tshelf.png\tP1\tSaccade\tRight\t208.5\t30\t-\t-\n"
NO_START = "RECORDING_SESSION_LABEL\timage\tCURRENT_FIX_X\tCURRENT_FIX_Y\tCURRENT_FIX_DURATION\n"
NO_START += "V07\tshelf.png\t50.5\t60\t210\nV07\tshelf.png\t200\t100\t180\n"
FILES = {
    "V07_all_gaze.csv": ("gazepoint", GAZEPOINT, [(100, 90, 100, 300), (300, 180, 500, 400)]),
    "shelf.csv": ("pupil-neon", NEON, [(100, 150, 0, 200), (300, 60, 250, 150)]),
    "shelf.txt": ("smi", SMI, [(50, 60, 0, 200), (200, 100, 240, 150)]),
    "statistics.txt": ("smi", BEGAZE, [(50, 60, 8.5, 200)]),
    "V07.asc": ("eyelink", ASC.format(""), [(50, 60, 10, 200), (200, 100, 260, 150)]),
    "report.tsv": ("eyelink", NO_START, [(50.5, 60, None, 210), (200, 100, None, 180)]),
}


def only(trials):
    (looks,) = trials.values()
    return looks


@pytest.mark.parametrize("name", FILES)
def test_a_small_file(lab, name):
    mapping, text, expected = FILES[name]
    assert only(lab.trials(lab.write(name, text), mapping)) == expected


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(lab, name):
    (mapping, text, _), rng, refused = FILES[name], random.Random(0), 0
    for _ in range(8):
        at, junk = rng.randrange(len(text)), rng.choice(["", "x", "\n", "-", "1e999", "\t"])
        try:
            lab.trials(
                lab.write(name, text[:at] + junk + text[at + rng.choice([1, 999]) :]), mapping
            )
        except UserError:
            refused += 1
            assert not lab.data.exists()
    assert refused


def test_gazepoint_on_the_clock_of_its_api(lab):
    lab.picture("desk.png")
    text = "MEDIA_NAME,TIME,FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV\n"
    text += "shelf,9.0,0,0,0,0,1,0\nshelf,9.2,.25,.3,9.1,.1,2,1\nshelf,9.4,.25,.3,9.1,.3,2,1\n"
    text += "desk,9.5,.25,.3,9.1,.4,2,1\ndesk,9.6,.25,.3,9.1,.5,2,1\ndesk,9.9,.5,.5,9.7,.2,3,1\n"
    assert lab.trials(lab.write("V07_all_gaze.csv", text), "gazepoint") == {
        ("shelf", "V07", "1"): [(100, 90, 100, 300)],
        ("desk", "V07", "1"): [(100, 90, 0, 100), (200, 150, 200, 200)],
    }


def test_pupil_core_needs_the_videos_start(lab):
    lab.video(lab.media / "world.mp4")
    source, expected = lab.write("world.csv", CORE), [(16, 12, 3000, 200), (32, 36, 4000, 300)]
    with pytest.raises(UserError, match="--set onset"):
        lab.trials(source, "pupil-core")
    assert only(lab.trials(source, "pupil-core", "onset=-500.0")) == expected


def test_pupil_core_recordings_go_in_whole(lab):
    for day, began in (("monday", -500.0), ("friday", -499.0)):
        recording = lab.write(f"{day}/000/exports/000/fixations.csv", CORE).parents[2]
        lab.write(f"{day}/000/exports/000/export_info.csv", "key,value\nPlayer Version,3.5\n")
        lab.video(recording / "world.mp4")
        np.save(recording / "world_timestamps.npy", began + np.arange(12) / 2)
    assert lab.trials(lab.exports, "pupil-core", media=None) == {
        ("monday-000-world", "monday/000", "1"): [(16, 12, 3000, 200), (32, 36, 4000, 300)],
        ("friday-000-world", "friday/000", "1"): [(16, 12, 2000, 200), (32, 36, 3000, 300)],
    }


def test_a_neon_recording_goes_in_whole(lab):
    header = "section id,recording id,fixation id,start timestamp [ns],duration [ms],"
    header += "fixation x [px],fixation y [px]\n"
    lab.write("walk/fixations.csv", header + "s,r,1,1700000002000000000,200,16,12\n")
    lab.write("walk/gaze.csv", "recording id,timestamp [ns],gaze x [px],gaze y [px]\nr,5,1,1\n")
    lab.write("walk/world_timestamps.csv", "section id,timestamp [ns]\ns,1700000000500000000\n")
    lab.write("walk/info.json", json.dumps({"wearer_name": "Ann"}))
    lab.video(lab.exports / "walk/ab12_0.0-6.0.mp4")
    assert lab.trials(lab.exports, "pupil-neon", media=None) == {
        ("walk-ab12_0.0-6.0", "Ann", "s"): [(16, 12, 1500, 200)]
    }


@pytest.mark.parametrize(
    ("message", "settings"),
    [
        ("MSG\t5250 SYNCTIME", []),
        ("MSG\t5262 12 Scene_on", ["onset=scene_on"]),
        ("MSG\t5250 !V IMGLOAD TOP_LEFT pics/shelf.png 0 0", []),
        ("MSG\t5250 !V IMGLOAD FILL ../../runtime/images/123.png", []),
        ("MSG\t5001 !V IMGLOAD FILL cross.png\nMSG\t5250 !V IMGLOAD FILL shelf.png", []),
    ],
)
def test_asc_gaze_from_before_the_picture_is_left_out(lab, message, settings):
    source = lab.write("V07.asc", ASC.format(message))
    assert only(lab.trials(source, "eyelink", *settings)) == [(200, 100, 10, 150)]


def test_a_reports_gaze_from_before_the_picture_is_left_out(lab):
    looks = ("0\t400\t200\t150", "450\t150\t210\t150", "650\t200\t50\t60")
    text = REPORT + "\tshown\n" + "".join(f"s\tshelf.png\t{look}\t500\n" for look in looks)
    found = lab.trials(lab.write("r.txt", text), "eyelink", "onset=shown")
    assert only(found) == [(210, 150, 0, 100), (50, 60, 150, 200)]


def test_each_fixation_of_two_eyes_counts_once(lab):
    looks = ["0\t210\t50\t60\tLEFT", "4\t200\t52\t61\tRIGHT", "300\t400\t90\t60\tLEFT"]
    looks += ["302\t390\t92\t61\tRIGHT", "800\t15\t150\t60\tRIGHT"]
    text = REPORT + "\tEYE_USED\n" + "".join(f"s\tshelf.png\t{look}\n" for look in looks)
    assert [look[0] for look in only(lab.trials(lab.write("r.txt", text), "eyelink"))] == [
        50,
        90,
        150,
    ]
    with pytest.raises(UserError, match=r"eye=COLUMN.*side"):
        lab.trials(lab.write("r.txt", text.replace("EYE_USED", "side")), "eyelink")


@pytest.mark.parametrize("size", [(2400, 1350), (1280, 1024), (800, 600), (1920, 1080)])
def test_the_screen_is_asked_for_unless_the_picture_filled_it(lab, size):
    lab.picture("a.png", *size)
    points = np.random.default_rng(0).normal((960, 540), (120, 80), (40, 2)).round()
    rows = (f"s\ta.png\t{300 * n}\t200\t{x}\t{y}\n" for n, (x, y) in enumerate(points))
    source = lab.write("r.txt", REPORT + "\n" + "".join(rows))
    if size == (1920, 1080):
        assert only(lab.trials(source, "eyelink"))[0][:2] == tuple(points[0])
    else:
        with pytest.raises(UserError, match="screen="):
            lab.trials(source, "eyelink")
        found = only(lab.trials(source, "eyelink", "screen=[1920,1080]", "place=centre"))
        assert found[0][:2] == tuple(points[0] - (960, 540) + np.divide(size, 2))


def test_samples_as_json_in_a_cell_are_refused_by_name(lab):
    text = 'stimulus,webgazer_data\nshelf.png,"[{""x"":50,""y"":60,""t"":30}]"\n'
    with pytest.raises(UserError, match="'webgazer_data' holds samples as JSON in a cell"):
        lab.trials(lab.write("V07.csv", text))


def test_gazepoint_asks_for_the_screen_of_a_picture_between_bars(lab):
    rows = (f"shelf,{0.2 + n / 100},0.5,{n / 4},0.2,{n},1\n" for n in range(60))
    source = lab.write("V07_fixations.csv", GAZEPOINT.partition("\n")[0] + "\n" + "".join(rows))
    with pytest.raises(UserError, match="screen="):
        lab.trials(source, "gazepoint")
    assert only(lab.trials(source, "gazepoint", "screen=[1600,900]"))[0] == (40, 150, 0, 200)
