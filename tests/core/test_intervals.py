import numpy as np
import pytest
from scipy import stats

from benchmarks.intervals import KINDS, STIMULI, simulate
from tdattn_jax.core.intervals import SHARE, Units, holm, mean_interval, paired_test


@pytest.mark.parametrize("stimuli", STIMULI)
@pytest.mark.parametrize(
    "kind", ["CC, 2 to 4 tasks a picture", "KLD, skewed", "Accuracy 0.5, videos"]
)
def test_intervals_cover_and_tests_keep_their_level(kind, stimuli):
    rates = simulate(KINDS[kind], stimuli, 600)
    assert min(rates["mean covered"], rates["difference covered"]) >= 0.92
    assert 0.02 <= rates["null rejected"] <= 0.075  # 600 studies measure it to about 0.02.
    assert rates["effect found"] > (0.75 if stimuli > 4 else 0.25)


@pytest.mark.parametrize(("right", "count"), [(0, 4), (3, 4), (4, 4), (9, 10), (41, 60)])
def test_one_answer_for_each_stimulus_gives_clopper_and_pearsons_interval(right, count):
    found = mean_interval(Units.of(np.arange(count) < right, range(count)), SHARE)
    np.testing.assert_allclose(found, stats.binomtest(right, count).proportion_ci(), atol=1e-6)


def test_stimuli_of_one_size_give_students_test_however_often_their_frames_repeat():
    differences = np.random.default_rng(0).normal(0.5, 1, 7)
    expected = stats.ttest_1samp(differences, 0)
    for frames in (1, 30):
        found = paired_test(Units.of(differences.repeat(frames), np.arange(7).repeat(frames)))
        assert found.p_value == pytest.approx(expected.pvalue)
        assert found.interval[0] == pytest.approx(expected.confidence_interval().low)


def test_agreement_on_a_few_answers_proves_nothing():
    same, all_better = (paired_test(Units.of([gap] * 4, range(4)), SHARE) for gap in (0, 1))
    assert (same.p_value, same.interval) == (1, (-1, 1))
    assert all_better.p_value > 0.125  # The chance that four tosses of a coin agree.
    assert paired_test(Units.of([0.3, np.nan], [0, 1]))[1:] == (None, None)


def test_holms_worked_example():
    np.testing.assert_allclose(holm([0.04, 0.01, 0.03, 0.005]), [0.06, 0.03, 0.06, 0.02])
