"""One invented study, written as each tracker's software writes it, gives the same trials."""

import json
import random
from dataclasses import dataclass

import pandas as pd
import pytest

SCREEN, CORNER, STEP = (1200, 600), (200, 0), 10
"""The 400×300 stimuli are shown at twice their size, and sampled every 10 ms."""
BLANK_MS = 500


@dataclass
class Showing:
    stimulus: str
    onset: int
    end: int
    fixations: list
    """x and y in the stimulus, start from its onset, and duration."""


def invent(seed):
    """Each person has two recordings. Stimuli recur, also back to back and between recordings."""
    rng, study = random.Random(seed), {}
    for person in ("ann", "bo"):
        for recording in (1, 2):
            clock, showings = rng.randrange(100, 900) * STEP, []
            for stimulus in rng.sample(["shelf", "shelf", "desk"], 3):
                start, fixations = 0, []
                for column in rng.sample(range(6), rng.randint(3, 5)):
                    duration = rng.randrange(12, 40) * STEP
                    place = 30 + 60 * column + rng.randrange(10), rng.randrange(30, 270)
                    fixations.append((*place, start, duration))
                    start += duration + rng.choice([30, 30, 150])  # A saccade, or a blink.
                showings.append(Showing(stimulus, clock, clock + start, fixations))
                clock += start + BLANK_MS
            study[person, recording] = showings
    return study


def on_screen(x, y):
    return CORNER[0] + 2 * x, CORNER[1] + 2 * y


def samples(showing):
    """Time from the onset, and the fixation's number and values, or None while gaze is lost."""
    for time in range(0, showing.end - showing.onset, STEP):
        during = ((n, f) for n, f in enumerate(showing.fixations) if f[2] <= time < f[2] + f[3])
        yield time, next(during, None)


def save(lab, name, rows, separator=","):
    return lab.write(name, pd.DataFrame(rows).to_csv(index=False, sep=separator))


def each_showing(study, only=None):
    for (person, recording), showings in study.items():
        for number, showing in enumerate(showings, 1):
            if only in (None, person):
                yield person, recording, number, showing


def tobii(lab, study):
    for (person, recording), showings in study.items():
        rows, index = [], 0
        for showing in showings:
            blank = [(time, None) for time in range(-BLANK_MS, 0, STEP)]
            for time, look in [*blank, *samples(showing)]:
                index += bool(look and look[1][2] == time)
                x, y = on_screen(*look[1][:2]) if look else ("", "")
                shown = (f"{showing.stimulus}.png", 800, 600, *CORNER) if time >= 0 else [""] * 5
                event = ("Fixation", look[1][3]) if look else ("EyesNotFound", 30)
                stamp = 1000 * (showing.onset + time)
                rows.append((stamp, person, f"r{recording}", *shown, *event, index, x, y))
        header = ["Recording timestamp", "Participant name", "Recording name"]
        header += [f"Presented Media {n}" for n in ("name", "width", "height")]
        header += [f"Presented Media position {axis} (DACSpx)" for axis in "XY"]
        header += ["Eye movement type", "Gaze event duration", "Eye movement type index"]
        header += ["Fixation point X", "Fixation point Y"]
        save(lab, f"{person}{recording}.tsv", pd.DataFrame(rows, columns=header), "\t")
    return ["tobii"]


def eyelink_report(lab, study):
    rows = [
        (
            person,
            number,
            f"{showing.stimulus}.png",
            eye,
            start + lag,
            ms - lag,
            *on_screen(x + lag, y),
        )
        for person, _, number, showing in each_showing(study)
        for eye, lag in (("LEFT", 4), ("RIGHT", 0))
        for x, y, start, ms in showing.fixations
    ]
    header = ["RECORDING_SESSION_LABEL", "TRIAL_INDEX", "imgfile", "EYE_USED"]
    header += [f"CURRENT_FIX_{name}" for name in ("START", "DURATION", "X", "Y")]
    save(lab, "report.xls", pd.DataFrame(rows, columns=header), "\t")
    return ["eyelink", f"screen={list(SCREEN)}"]


def eyelink_asc(lab, study, events=True):
    for person in ("ann", "bo"):
        lines = ["** CONVERTED FROM x.edf", "MSG\t5 DISPLAY_COORDS 0 0 1199 599"]
        for _, recording, number, showing in each_showing(study, person):
            onset, end = (time + 100_000 * recording for time in (showing.onset, showing.end))
            lines += [
                f"MSG\t{onset - 400} TRIALID {number}",
                f"START\t{onset - 300} \tRIGHT\tEVENTS",
            ]
            lines += [f"EFIX R   {onset - 290}\t{onset - 41}\t250\t600.0\t300.0\t900"] * events
            lines += [
                f"MSG\t{onset + 7} 7 !V IMGLOAD CENTER "
                f"..\\media\\{showing.stimulus}.png 600 300 800 600"
            ]
            for time, look in samples(showing):
                x, y = on_screen(*look[1][:2]) if look else (".", ".")
                lines.append(f"{onset + time}\t  {x}\t  {y}\t  900.0\t...")
                if events and look and time + STEP == sum(look[1][2:]):
                    times = f"{onset + look[1][2]}\t{onset + time}\t{look[1][3]}"
                    lines.append(f"EFIX R   {times}\t  {x}\t  {y}\t  900")
            lines.append(f"END\t{end} \tEVENTS")
        lab.write(f"{person}.asc", "\n".join(lines))
    return ["eyelink"]


def eyelink_asc_samples(lab, study):
    return eyelink_asc(lab, study, events=False)


def gazepoint(lab, study):
    for person in ("ann", "bo"):
        rows, lasts, index = [], [], 0
        for *_, showing in each_showing(study, person):
            for time, look in samples(showing):
                if look:
                    x, y, start, ms = look[1]
                    index, so_far = index + (time == start), time + STEP - start
                    x, y = on_screen(x + (ms - so_far) / 100, y)  # Its running mean settles.
                    state = (x / SCREEN[0], y / SCREEN[1], start / 1000, so_far / 1000, index)
                rows.append((showing.stimulus, time / 1000, *state, int(bool(look))))
                lasts += [rows[-1]] * bool(look and so_far == ms)
        header = ["MEDIA_NAME", "TIME(2024/01/01 10:00:00.000)", *(f"FPOG{c}" for c in "XYSD")]
        header += ["FPOGID", "FPOGV"]
        save(lab, f"{person}_all_gaze.csv", pd.DataFrame(rows, columns=header))
        if person == "ann":
            save(lab, f"{person}_fixations.csv", pd.DataFrame(lasts, columns=header))
    return ["gazepoint", f"screen={list(SCREEN)}"]


def pupil_neon(lab, study):
    for stimulus in ("shelf", "desk"):
        rows, sections = [], []
        for person, recording, number, showing in each_showing(study):
            ids = {
                "section id": f"{person}{recording}{number}",
                "recording id": f"{person}{recording}",
            }
            began = 1_700_000_000 * 10**9 + (showing.onset + 100_000 * recording) * 10**6
            sections.append(ids | {"wearer name": person, "section start time [ns]": began})
            looks = [*showing.fixations, (0, 0, showing.end - showing.onset, 90)]
            for index, (x, y, start, ms) in enumerate(looks * (showing.stimulus == stimulus)):
                times = {"start timestamp [ns]": began + start * 10**6, "duration [ms]": ms}
                place = {"fixation x [normalized]": x / 400, "fixation y [normalized]": y / 300}
                found = {"fixation id": index, "fixation detected on surface": x > 0}
                rows.append(ids | times | found | place)
        save(lab, f"{stimulus}/fixations.csv", rows)
        save(lab, f"{stimulus}/sections.csv", sections)
        lab.write(f"{stimulus}/enrichment_info.txt", json.dumps({"name": stimulus}))
    return ["pupil-neon"]


def pupil_core(lab, study):
    for person, recording, number, showing in each_showing(study):
        rows = [
            {
                "world_timestamp": (showing.onset + time) / 1000 - 500,
                "fixation_id": look[0],
                "start_timestamp": (showing.onset + look[1][2]) / 1000 - 500,
                "duration": look[1][3],
                "norm_pos_x": look[1][0] / 400,
                "norm_pos_y": 1 - look[1][1] / 300,
            }
            for time, look in samples(showing)
            if look and time % 30 == 0
        ]
        folder = f"{person}/exports/0{recording}{number}/surfaces"
        save(lab, f"{folder}/fixations_on_surface_{showing.stimulus}.csv", rows)
    return ["pupil-core"]


def smi(lab, study, events=True):
    for (person, recording), showings in study.items():
        lines = [f"## Subject:\t{person}", "## Calibration Area:\t1200\t600", ""]
        if events:
            lines += ["Table Header for Fixations:"]
            lines += ["Event Type\tTrial\tNumber\tStart\tEnd\tDuration\tLocation X\tLocation Y", ""]
        else:
            lines += ["Time\tType\tTrial\tL POR X [px]\tL POR Y [px]\tR POR X [px]\tR POR Y [px]"]
        for showing in showings:
            onset, message = 1000 * showing.onset, f"# Message: {showing.stimulus}.png"
            lines.append(
                f"UserEvent\t1\t1\t{onset}\t{message}" if events else f"{onset}\tMSG\t1\t{message}"
            )
            for x, y, start, ms in showing.fixations * events:
                for eye, lag in (("L", 0), ("R", 4)):
                    times = [
                        onset + 1000 * (start + lag),
                        onset + 1000 * (start + ms),
                        1000 * (ms - lag),
                    ]
                    cells = [f"Fixation {eye}", 1, 1, *times, *on_screen(x + lag, y)]
                    lines.append("\t".join(map(str, cells)))
            for time, look in () if events else samples(showing):
                x, y = on_screen(*look[1][:2]) if look else (0, 0)
                eyes = (x - 3, y, x + 3, y) if look and time % 50 else (0, 0, x, y)
                lines.append("\t".join(map(str, [onset + 1000 * time, "SMP", 1, *eyes])))
        lab.write(f"{person}-{recording} {'Events' if events else 'Samples'}.txt", "\n".join(lines))
    return ["smi"]


def smi_samples(lab, study):
    return smi(lab, study, events=False)


def workbook(lab, study):
    """A sheet for each person, with no column for them or for the trial."""
    lab.exports.mkdir()
    with pd.ExcelWriter(lab.exports / "gaze.xlsx") as book:
        for person in ("ann", "bo"):
            looks = [(s.stimulus, *f) for *_, s in each_showing(study, person) for f in s.fixations]
            header = ["Stimulus", "X", "Y", "Start", "Duration"]
            pd.DataFrame(looks, columns=header).to_excel(book, sheet_name=person, index=False)
    return []


def plain_samples(lab, study):
    rows = [
        (person, showing.stimulus, time, *(look[1][:2] if look else (0, 0)))
        for person, *_, showing in each_showing(study)
        for time, look in samples(showing)
    ]
    save(lab, "gaze.csv", pd.DataFrame(rows, columns=["subject", "stimulus", "time", "x", "y"]))
    return []


WRITERS = [
    tobii, eyelink_report, eyelink_asc, eyelink_asc_samples, gazepoint, pupil_neon, pupil_core,
    smi, smi_samples, workbook, plain_samples,
]  # fmt: skip


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("writer", WRITERS)
def test_every_format_gives_the_invented_trials(lab, writer, seed):
    lab.picture("desk.png")
    study = invent(seed)
    found = lab.trials(lab.exports, *writer(lab, study))
    expected = [(s.stimulus, person, s.fixations) for person, *_, s in each_showing(study)]
    assert sorted((clip, who, looks) for (clip, who, _), looks in found.items()) == sorted(expected)
