import numpy as np
import pandas as pd
import pytest
import scipy.sparse.csgraph  # noqa: F401  The reference uses it without importing it.
from multimatch_gaze import docomparison

from tdattn_jax.analysis.multimatch import multimatch


def reference(paths, pairs, size):
    named = [np.rec.fromarrays(path.T, names="start_x,start_y,duration") for path in paths]
    return [docomparison(named[first], named[second], size) for first, second in pairs]


def test_random_scanpaths_have_the_reference_packages_similarities():
    rng = np.random.default_rng(0)
    paths = [rng.uniform(50, (800, 600, 700), (n, 3)) for n in (1, 2, 3, 3, 4, 7, 8, 8, 13, 30)]
    pairs = np.argwhere(np.ones((10, 10)))
    found = multimatch(paths, pairs, (800, 600))
    np.testing.assert_allclose(found, reference(paths, pairs, (800, 600)), atol=1e-9)
    assert np.isfinite(found).all(1).sum() == 64


def test_without_durations_the_other_similarities_remain():
    path = np.array([[0, 0, np.nan], [30, 0, np.nan], [30, 40, np.nan]])
    found = multimatch([path, path + 0], np.array([[0, 1]]), (30, 40))[0]
    assert found == pytest.approx([1, 1, 1, 1, np.nan], nan_ok=True)


def test_real_scanpaths_have_the_reference_packages_similarities(real):
    rows = pd.read_csv(real / "taskvis/tidy/fixations.csv", nrows=600)
    trials = rows.groupby(["question_id", "participant"])[["x", "y", "duration_ms"]]
    paths = [own.to_numpy(float)[:40] for _, own in trials][:6]
    pairs = np.transpose(np.triu_indices(len(paths), 1))
    np.testing.assert_allclose(
        multimatch(paths, pairs, (1000, 800)), reference(paths, pairs, (1000, 800)), atol=1e-9
    )
