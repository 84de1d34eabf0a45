import json

import numpy as np
import pandas as pd
import pytest

from tdattn_jax.analysis.description import accuracy
from tdattn_jax.analysis.factors import choose_factors
from tdattn_jax.analysis.findings import Areas, Findings
from tdattn_jax.analysis.study import Study
from tdattn_jax.analysis.tables import tables
from tdattn_jax.analysis.viewing import Viewing
from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.table_writing import write_table
from tdattn_jax.media.pictures import write_picture
from tdattn_jax.reports.analysis_limits import limits
from tdattn_jax.reports.analysis_wording import answer
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.processes import workers
from tdattn_jax.workflows.found_areas import with_found


def study_of(root, **viewing):
    return Study.of(DataFolder.open(root).clips, Viewing(GazeData(), **viewing))


@pytest.fixture
def two_tasks(folder):
    """Those who find dwell in the legend, and those who count do not. One person is a child."""

    def write(people=12, stimuli=4, name=lambda person: f"p{person}"):
        rng, clips, rows = np.random.default_rng(0), ["clip,media,text,colour,unset"], []
        for stimulus, task in np.ndindex(stimuli, 2):
            write_picture(folder() / f"{stimulus}.png", np.full((100, 200, 3), stimulus, np.uint8))
            clip = f"{stimulus}.{task}"
            clips.append(f"{clip},{stimulus}.png,{('count', 'find')[task]},red,")
            for person, order in np.ndindex(people // 2, 5):
                x, y = rng.normal((40 + 120 * task * (order > 0), 50), 8)
                who, times = (
                    2 * person + (task + stimulus) % 2,
                    (300 * order, rng.integers(200, 280)),
                )
                rows.append(
                    (
                        clip,
                        name(who),
                        x,
                        y,
                        *times,
                        ("Adult", "adult")[order % 2] if who else "<i>child",
                        order,
                    )
                )
        columns = ["clip", "participant", "x", "y", "start_ms", "duration_ms", "age", "index"]
        areas = "".join(f"{row.split(',')[0]},legend,120,0,200,100\n" for row in clips[1:])
        return folder(
            clips="\n".join(clips),
            fixations=pd.DataFrame(rows, columns=columns).to_csv(index=False),
            areas="clip,area,x1,y1,x2,y2\n" + areas,
        )

    return write


def test_tasks_are_compared_without_being_asked(tdattn, two_tasks, tmp_path):
    out, degrees = tmp_path / "out", ["--blur", 1, "--pixels-per-degree", 10]
    printed = tdattn("analyze", two_tasks(), "--out", out, *degrees).out
    found = json.loads((out / "analysis.json").read_text())
    contrasts = {row["contrast"]: row for row in found["contrasts"]}
    dwell, areas = contrasts["dwell in legend: find − count"], pd.read_csv(out / "area_trials.csv")
    means = areas.groupby("task")["dwell_ms"].mean()
    assert [dwell["first"], dwell["second"]] == pytest.approx([means["find"], means["count"]])
    assert (dwell["people"], dwell["stimuli"], dwell["within"]) == (12, 4, ["people", "stimuli"])
    assert dwell["p_value"] < dwell["p_adjusted"] < 0.01
    assert contrasts["map cc of find and count: observed − shuffled"]["p_value"] < 0.01
    assert contrasts["fixation_duration_ms: find − count"]["p_adjusted"] > 0.05
    assert "Gaze differed by task" in printed
    assert "σ = 1° (5% of the width)" in found["methods"]
    assert "saccade_amplitude_deg" in pd.read_csv(out / "trials.csv")

    maps = np.load(out / "by-task/0.npz")
    np.testing.assert_allclose(maps["find − count"], maps["find"] - maps["count"])
    rows = maps["count"].sum(1)
    trials = pd.read_csv(tmp_path / "data/fixations.csv", dtype={"clip": str}).query(
        "clip == '0.0'"
    )
    assert np.sqrt(np.cov(np.arange(100), aweights=rows, ddof=0)) == pytest.approx(
        np.hypot(trials["y"].std(ddof=0), 10), rel=0.02
    )
    for stem in ("by-task/0", "by-task-differences", "scanpaths/0", "0.1/maps", "latitude"):
        assert (out / f"{stem}.pdf").read_bytes().startswith(b"%PDF")
        assert (out / f"{stem}.png").exists()


def test_one_viewer_makes_no_difference_map_and_no_test(tdattn, two_tasks, tmp_path):
    out = tmp_path / "out"
    tdattn("analyze", two_tasks(8, 1), "--out", out, "--by", "AGE")
    contrasts = json.loads((out / "analysis.json").read_text())["contrasts"]
    assert {(row["p_value"], row["interval"]) for row in contrasts} == {(1, None)}
    assert set(np.load(out / "by-age/0.0.npz")) == {"%3Ci%3Echild", "Adult"}
    page = (out / "report.html").read_text()
    assert ("could not be tested" in page, "<i>child" in page) == (True, False)


def test_right_and_wrong_answerers_keep_their_names(tdattn, tmp_path):
    tdattn("synth", "gaze", tmp_path / "d", "--clips", 6)
    tdattn("analyze", tmp_path / "d", "--out", tmp_path / "o", "--by", "correct", "--few-figures")
    found = json.loads((tmp_path / "o/analysis.json").read_text())
    contrasts = {row["contrast"]: row for row in found["contrasts"]}
    assert contrasts.keys() >= {
        *(f"{name}: correct − incorrect" for name in ("latitude", "fixations", "viewing_ms")),
        "edr: within incorrect − within correct",
        "edr: between − within incorrect",
        "map cc of the groups: observed − shuffled",
    }
    between = contrasts["edr: between − within correct"]
    assert (between["difference"] > 0.3, between["p_value"] < 0.01) == (True, True)
    assert (between["correct"], between["incorrect"], between["questions"]) == (54, 36, 6)
    assert found["accuracy"][0]["accuracy"] == 0.6
    maps = np.load(tmp_path / "o/clip0000/maps.npz")
    np.testing.assert_allclose(maps["difference"], maps["correct"] - maps["incorrect"])


def test_a_column_that_cannot_be_compared_is_named(two_tasks):
    study = study_of(two_tasks(4, 1))
    for column, message in {
        "color": "named 'color'. Did you mean 'colour'",
        "colour": "'colour' has only the value 'red'",
        "unset": "'unset' has no value",
        "correct": "'correct' has no value",
        "index": "--by index: .* changes within a trial",
    }.items():
        with pytest.raises(UserError, match=message):
            choose_factors(study, [column], [])


def findings_by(root, column):
    study = study_of(root)
    return Findings.of(study, choose_factors(study, [column], []), with_found(study, None))


def test_an_area_of_one_condition_is_named(two_tasks):
    with ((root := two_tasks(4, 2)) / "areas.csv").open("a") as areas:
        areas.write("0.1,title,0,0,100,50\n")
    (note,) = (each for each in limits(findings_by(root, "task")) if "only one value" in each)
    assert "“title” (only for “find”)" in note and "legend" not in note


def test_one_person_who_saw_every_stimulus_is_no_group(two_tasks):
    rows = pd.read_csv((root := two_tasks(6, 3)) / "fixations.csv", dtype=str)
    rows["dose"] = np.where(rows["participant"] == "p0", "-0.5", "+1")
    rows.to_csv(root / "fixations.csv", index=False)
    findings = findings_by(root, "dose")
    assert findings.contrasts and not any(each.interval for each in findings.contrasts)

    write_table(root / "trials.csv", dict(tables(findings, False))["trials.csv"].to_dict("records"))
    assert set(pd.read_csv(root / "trials.csv")["dose"]) == {-0.5, 1}


def test_a_condition_without_gaze_is_named(folder):
    clips, notes = "clip,media,text\na,a.png,look\nb,a.png,find\nc,a.png,count\n", []
    fixations = "clip,participant,x,y\na,p,20,20\n"
    with pytest.raises(UserError, match="The clips of 'count', 'find' have no fixations"):
        choose_factors(study_of(folder(clips, fixations=fixations)), ["task"], notes)
    choose_factors(study_of(folder(clips, fixations=fixations + "b,q,9,9\n")), ["task"], notes)
    assert notes == ["In the column 'task', 'count' has no fixations and is left out."]


def test_pooled_viewers_are_tested_over_stimuli_only(two_tasks):
    root = two_tasks(name=lambda _: "all")
    pd.read_csv(root / "fixations.csv", dtype=str).iloc[:, :4].to_csv(
        root / "fixations.csv", index=False
    )
    study = study_of(root)
    findings = Findings.of(study, choose_factors(study, [], []), Areas())
    assert {(c.measure.name, c.holds_for) for c in findings.contrasts} == {
        (name, ("stimuli",)) for name in ("latitude", "rightward", "spread", "eccentricity")
    }
    assert 0 < findings.map_correlations["task"]["find", "count"] < 0.4
    assert next(limits(findings)).startswith("The viewers are pooled")


def test_degrees_need_a_scale(two_tasks):
    with pytest.raises(UserError, match="Give --pixels-per-degree"):
        study_of(two_tasks(4, 1), blur_degrees=1)


def test_workers_finish_their_jobs_and_pass_on_errors(tmp_path):
    with workers(True, "") as submit:
        for number in range(12):
            submit((tmp_path / str(number)).touch)
    assert len(list(tmp_path.iterdir())) == 12
    with pytest.raises(ValueError, match="invalid literal"), workers(True, "") as submit:
        submit(int, "x")


@pytest.mark.parametrize("seed", range(3))
def test_a_ragged_study_gives_finite_answers(folder, seed):
    """Missing trials and times, repeated showings, single fixations and identical ones."""
    rng, rows = np.random.default_rng(seed), []
    clips, people, places = rng.integers((1, 1, 1), (5, 9, 40))
    for clip, person, trial in np.ndindex(clips, people, 2):
        if not rows or rng.random() < (0.7, 0.15)[trial]:
            right, timed = rng.choice(["1", "0", ""], p=(0.5, 0.4, 0.1)), seed % 3 and clip != 3
            for order in range(rng.integers(1, 5)):
                times = (300 * order, 200) if timed else ("", "")
                rows.append(
                    (clip, person, trial, right, *(20 + 2 * rng.integers(places, size=2)), *times)
                )
    columns = ["clip", "participant", "trial", "correct", "x", "y", "start_ms", "duration_ms"]
    write_picture(folder() / "b.png", np.zeros((120, 150, 3), np.uint8))
    root = folder(
        clips="clip,media,text\n0,a.png,find\n1,a.png,\n2,b.png,find\n3,b.png,\n",
        fixations=pd.DataFrame(rows, columns=columns).to_csv(index=False),
        areas="clip,area,x1,y1,x2,y2\n0,key,0,0,40,50\n1,key,0,0,40,50\n2,far,100,0,140,9\n",
    )
    study = study_of(root)
    findings = Findings.of(study, choose_factors(study, [], []), with_found(study, None))
    answers = [vars(answer(findings, factor)) for factor in findings.factors]
    contrasts = [each.to_dict() for each in findings.contrasts]
    json.dumps([contrasts, answers, accuracy(study), list(limits(findings))], allow_nan=False)
    for row in contrasts:
        low, high = row["interval"] or (-np.inf, np.inf)
        assert (
            low <= row["difference"] <= high,
            0 <= row["p_value"] <= row["p_adjusted"] <= 1,
        ) == (True, True)
    assert len(dict(tables(findings, False))["trials.csv"]) == len({row[:3] for row in rows})


def test_published_maps_are_drawn_and_not_tested(tdattn, folder, tmp_path):
    for group, column in (("correct", 40), ("incorrect", 150)):
        levels = np.zeros((100, 200), np.uint8)
        levels[40:60, column : column + 20] = 255
        write_picture(folder() / f"{group}.png", levels)
    rows = "".join(f"a,0,{group},{group}.png\n" for group in ("correct", "incorrect"))
    root, out = folder(maps="clip,frame,group,density\n" + rows), tmp_path / "out"
    assert "no difference can be tested" in tdattn("analyze", root, "--out", out).out
    assert np.load(out / "a/maps.npz")["difference"][:, :100].sum() == pytest.approx(1)
    assert "has no fixations" in tdattn("analyze", root, "--out", out, "--by", "task", status=2).err
