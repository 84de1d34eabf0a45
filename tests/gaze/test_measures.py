import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdattn_jax.analysis.scanpaths import edit_distances
from tdattn_jax.configs.gaze import GazeData
from tdattn_jax.data.folder import DataFolder
from tdattn_jax.gaze import measures
from tdattn_jax.gaze.blur import FlatBlur, SphereBlur
from tdattn_jax.gaze.observed import observed
from tdattn_jax.geometry.sphere import cell_areas
from tdattn_jax.media.pictures import read_levels, write_picture


def test_the_mit_benchmarks_values(real):
    first, second, fixation, other = (
        read_levels(real / f"metrics_road/{name}.png").astype(float)
        for name in ("saliency1", "saliency2", "fixation", "other")
    )
    area, fixated = cell_areas(128, 128, False), 1.0 * (fixation > 128)
    assert measures.nss(first, fixated, area) == pytest.approx(0.94995432, abs=1e-6)
    assert measures.cc(first, second, area) == pytest.approx(0.41267651, abs=1e-6)
    assert measures.sim(first, second, area) == pytest.approx(0.42950473, abs=1e-6)
    assert measures.auc_judd(first, fixated, area) == pytest.approx(0.7629, abs=3e-3)
    assert measures.shuffled_auc(first, fixated, 1.0 * (other > 128)) == pytest.approx(
        0.7963, abs=1e-2
    )


def test_pysaliencys_values(monkeypatch):
    monkeypatch.setattr(np, "trapz", np.trapezoid, raising=False)  # Its name before NumPy 2.
    with warnings.catch_warnings(action="ignore"):
        from pysaliency import metrics, roc
    rng, area = np.random.default_rng(0), cell_areas(20, 30, False)
    first, second = rng.random((2, 20, 30)) ** 3
    fixated, other = 1.0 * (rng.random((2, 20, 30)) < second / 3)
    rows, columns = np.nonzero(fixated)
    expected = {
        measures.cc(first, second, area): metrics.CC(first, second),
        measures.sim(first, second, area): metrics.SIM(first, second),
        measures.kld(first, second, area): metrics.MIT_KLDiv(first, second),
        measures.nss(first, fixated, area): metrics.NSS(first, columns, rows).mean(),
        measures.auc_judd(first, fixated, area): roc.general_roc(
            first[fixated > 0], first[fixated == 0], 1
        )[0],
        measures.shuffled_auc(first, fixated, other): roc.general_roc(
            first[fixated > 0], first[other > 0]
        )[0],
        measures.information_gain(first, second, fixated, area): np.log2(
            first / first.sum() / (second / second.sum())
        )[rows, columns].mean(),
    }
    np.testing.assert_allclose(list(expected), list(expected.values()), atol=1e-5)


def test_group_size_alone_makes_no_difference_and_a_flat_map_scores_nothing():
    values, area = np.random.default_rng(0).random((8, 16)), cell_areas(8, 16, True)
    np.testing.assert_allclose(measures.difference(5 * values, values, area), 0, atol=1e-9)
    assert measures.cc(np.ones((8, 16), np.float32), values, area) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("shape", [(128, 256), (16, 32)])
@pytest.mark.parametrize("point", [(0.3, 0), (0.9, 1), (0.001, 0.5), (1, 0.03), (0.41, 0.62)])
def test_the_spherical_blur_is_the_great_circle_gaussian(point, shape):
    y, x = (np.indices(shape) + 0.5) / np.reshape(shape, (2, 1, 1))
    here, there = np.pi * (0.5 - y), np.pi * (0.5 - point[1])
    haversine = (
        np.sin((here - there) / 2) ** 2
        + np.cos(here) * np.cos(there) * np.sin(np.pi * (x - point[0])) ** 2
    )
    expected = np.exp(-((np.degrees(2 * np.arcsin(haversine.clip(0, 1) ** 0.5)) / 9) ** 2) / 2)
    found = SphereBlur(np.radians(9))(np.array([point]), np.ones(1), shape)
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_viewers_weigh_alike_and_a_window_selects_fixations(folder):
    table = "clip,participant,x,y,start_ms,duration_ms,correct\n" + "a,p,50.5,50.5,,,1\n" * 5
    table += "a,q,150.5,50.5,,,0\nv,p,50,50,0,100,1\nv,q,150,50,650,100,0\n"
    picture, video = (
        observed(c, GazeData()) for c in DataFolder.open(folder(fixations=table)).clips
    )
    density = picture.at(0, 0, (100, 200))["all"].density
    np.testing.assert_allclose(
        [density[50, 50], density[50, 150], density[56, 50]], [1, 1, np.exp(-0.5)], 1e-4
    )
    groups = [sorted(video.at(0, time_s, (10, 20))) for time_s in (0.29, 0.4, 0.46)]
    assert groups == [["all", "correct"], [], ["all", "incorrect"]]


def test_published_maps_are_pooled_by_the_stated_accuracy(folder):
    maps = "clip,frame,group,density\na,0,correct,0.png\na,0,Incorrect,1.png\n"
    root = folder("clip,media,text,accuracy\na,a.png,look,75%\n", maps=maps)
    for side in range(2):
        write_picture(root / f"{side}.png", np.eye(2, dtype=np.uint16)[[side]] * 40_000)
    targets = observed(DataFolder.open(root).clips[0], GazeData()).at(0, 0, (1, 2))
    np.testing.assert_allclose(targets["all"].density, [[1, 1 / 3]])


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=6), min_size=2, max_size=4))
def test_edit_distances_are_levenshteins(words):
    def edits(a, b):
        if not (a and b):
            return len(a + b)
        return min(edits(a[1:], b[1:]) + (a[0] != b[0]), 1 + edits(a[1:], b), 1 + edits(a, b[1:]))

    pairs = np.argwhere(np.ones((len(words), len(words))))
    paths = [np.outer(word, (0.25, 0)) for word in words]
    expected = [edits(words[a], words[b]) / max(len(words[a]), len(words[b])) for a, b in pairs]
    np.testing.assert_allclose(edit_distances(paths, pairs, FlatBlur(0.03, 1)), expected)
