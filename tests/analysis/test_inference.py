"""The tests' error rates in simulated studies, and their agreement with textbook ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmarks.analysis import DESIGNS, layout, pair_rates, trial_rates
from tdattn_jax.analysis.crossed import Design, Units, holm
from tdattn_jax.analysis.description import share_interval
from tdattn_jax.analysis.pair_tests import BETWEEN, WITHIN_FIRST, WITHIN_SECOND, PairTest


@pytest.mark.parametrize("slopes", [0, 0.5])
@pytest.mark.parametrize("design", DESIGNS)
def test_null_studies_reject_one_in_twenty_and_intervals_cover(design, slopes):
    rates = trial_rates(design, people=24, stimuli=12, slopes=slopes, layouts=10)
    assert 0.03 < rates["rejected"] < 0.07
    assert rates["covered"] > 0.92
    assert rates["found"] > (0.45 if design == "between" else 0.9)


def test_pairs_of_trials_are_not_taken_for_independent():
    """`python -m benchmarks.analysis simulate` runs enough studies for narrower bounds."""
    rates = pd.DataFrame([pair_rates(design, 16, 5, studies=40) for design in DESIGNS]).mean()
    assert 0.01 < rates[["rejected", "rejected (agreement)"]].mean() < 0.09
    assert (rates["covered"] > 0.87, rates["found"] > 0.5) == (True, True)


@pytest.mark.parametrize(
    ("design", "people", "stimuli", "test"),
    [
        ("between", 14, 1, stats.ttest_ind),
        ("within", 9, 1, stats.ttest_rel),
        ("within", 1, 9, stats.ttest_rel),
    ],
)
def test_with_one_stimulus_or_one_person_it_is_students_test(design, people, stimuli, test):
    rng = np.random.default_rng(0)
    units, sides = layout(design, people, stimuli, rng)
    values = rng.normal(size=len(sides)) + sides
    found, expected = Design(units, sides).estimate(values), test(values[sides], values[~sides])
    assert found.variance.p_value(found.difference) == pytest.approx(expected.pvalue)
    assert found.difference + found.variance.margin() == pytest.approx(
        expected.confidence_interval().high
    )


def test_a_balanced_study_has_the_variance_of_the_quasi_f_ratio():
    rng = np.random.default_rng(0)
    units, sides = layout("within", 10, 7, rng)
    slopes = rng.normal(size=10)[units.people] + rng.normal(size=7)[units.stimuli]
    values = rng.normal(size=140) + sides * slopes + 5 * units.people
    gaps = (values[sides] - values[~sides]).reshape(10, 7)
    rest = gaps - gaps.mean(0) - gaps.mean(1, keepdims=True) + gaps.mean()
    squares = 7 * gaps.mean(1).var(ddof=1) + 10 * gaps.mean(0).var(ddof=1) - (rest**2).sum() / 54
    assert Design(units, sides).estimate(values).variance.value == pytest.approx(squares / 70)


def test_hard_stimuli_and_slow_people_do_not_pass_for_an_effect_of_the_answer():
    rng = np.random.default_rng(0)
    units, _ = layout("between", 30, 20, rng)
    slowness = rng.normal(size=30)[units.people] + rng.normal(size=20)[units.stimuli]
    right = rng.logistic(size=600) > slowness
    assert slowness[right].mean() - slowness[~right].mean() < -0.8
    assert Design(units, right).estimate(slowness).difference == pytest.approx(0, abs=1e-6)


def test_one_person_in_a_condition_is_no_sample_of_people():
    units, sides = layout("between", 2, 20, np.random.default_rng(0))
    assert Design(units, sides).estimate(np.arange(40.0)).variance is None


def test_a_chain_of_people_and_stimuli_still_gives_the_difference():
    people, stimuli = np.array([[0, 1, 1, 2, 2, 3], [0, 0, 1, 1, 2, 2]])
    sides = np.arange(6) % 2 == 0
    found = Design(Units(people, stimuli, stimuli), sides).estimate(3.0 * sides + stimuli)
    assert found.difference == pytest.approx(3)


def test_the_means_of_pairs_are_the_plain_ones():
    rng, sides = np.random.default_rng(0), np.arange(9) < 3
    points = rng.normal(size=9) + sides
    gaps = abs(points[:, None] - points)
    test = PairTest([(np.arange(9), gaps)], Units(np.arange(9), *np.zeros((2, 9), int)), sides)
    found = test.contrast(BETWEEN, WITHIN_FIRST), test.contrast(BETWEEN, WITHIN_SECOND)
    assert [found[0].first, found[0].second, found[1].second] == pytest.approx(
        [gaps[:3, 3:].mean(), gaps[:3, :3].sum() / 6, gaps[3:, 3:].sum() / 30]
    )


def test_holms_adjustment_is_statsmodels():
    p_values = np.random.default_rng(0).random(30) ** 4
    np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])


def test_accuracys_interval_is_not_narrowed_by_repeating_the_same_people():
    units, right = layout("between", 10, 40, np.random.default_rng(0))
    low, high = share_interval(right.astype(float), units)
    assert (low < 0.25, high > 0.75) == (True, True)
    assert 0.6 < share_interval(np.ones(400), units)[0] < 0.9
