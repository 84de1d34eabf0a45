"""Trials, raw samples and clocks in a data folder's own `fixations.csv`."""

import numpy as np
import pandas as pd
import pytest

from tdattn_jax.data.fixation_detection import detect_fixations
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.trials import fixations_of
from tdattn_jax.system.errors import UserError

HEADER = "clip,participant,x,y,start_ms,duration_ms\n"
PLACES = np.array([(40, 30), (150, 60), (90, 80), (20, 70), (170, 20)])


def samples(hertz, noise, seed=0):
    """Five fixations of 400 ms, with every tenth sample lost."""
    times = np.arange(0, 2000, 1000 / hertz)
    points = PLACES[(times // 400).astype(int)]
    points = points + np.random.default_rng(seed).normal(0, noise, points.shape)
    points[9::10] = 0
    return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "start_ms": times})


@pytest.mark.parametrize(("hertz", "noise"), [(30, 3), (60, 0), (500, 0.5), (500, 3), (2000, 1)])
def test_raw_samples_become_fixations(folder, capsys, hertz, noise):
    table = samples(hertz, noise).assign(clip="a", participant="p").to_csv(index=False)
    found = fixations_of(DataFolder.open(folder(fixations=table)).clips[0])
    np.testing.assert_allclose(found[["x", "y"]], PLACES, atol=noise + 1e-6)
    np.testing.assert_allclose(found["start_ms"], range(0, 2000, 400), atol=1000 / hertz + 1)
    np.testing.assert_allclose(found["duration_ms"], 400, atol=2000 / hertz + 5)
    said = capsys.readouterr().err
    assert f"{hertz // 5} of {2 * hertz} fixations lie at exactly 0,0" in said
    assert "I-DT" in said


def test_a_fixation_across_the_seam_of_a_sphere_is_one():
    rows = pd.DataFrame({"x": [359.9, 0.3] * 10, "y": 90.0, "start_ms": np.arange(20) * 10.0})
    found = detect_fixations(rows, 1, spherical=True)
    np.testing.assert_allclose(found[["x", "duration_ms"]], [[0.1, 200]])


def test_an_order_of_fixations_is_not_taken_for_samples(folder):
    table = HEADER + "".join(f"a,p,{20 * n},50,{n},\n" for n in range(1, 9))
    assert len(fixations_of(DataFolder.open(folder(fixations=table)).clips[0])) == 8


@pytest.mark.parametrize(
    ("clip", "scale", "began", "fault"),
    [
        ("a", 0.001, 0, "look like seconds"),
        ("v", 0.001, 0, "look like seconds"),
        ("a", 1000, 0, "look like microseconds"),
        ("a", 1, 8_345_000, "recording's clock"),
        ("v", 1, 5000, "recording's clock"),
    ],
)
def test_the_clock_is_judged_clip_by_clip(folder, clip, scale, began, fault):
    good = "v" if clip == "a" else "a"
    table = HEADER + "".join(f"{good},p{n},150,50,100,200\n" for n in range(40))
    table += "".join(f"{clip},p,90,50,{began + 250 * n * scale},{200 * scale}\n" for n in range(15))
    with pytest.raises(UserError, match=f"the clip '{clip}' .*{fault}"):
        DataFolder.open(folder(fixations=table))


def test_showings_that_are_not_told_apart_are_reported(folder, capsys):
    table = HEADER + "a,p,50,50,0,200\na,p,90,50,300,200\na,p,150,50,10,200\na,p,20,50,290,200\n"
    DataFolder.open(folder(fixations=table))
    assert "'p' on 'a', fixations overlap in time" in capsys.readouterr().err
