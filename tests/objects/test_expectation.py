import jax
import numpy as np
import pytest
from scipy.stats import multivariate_t

from tdattn_jax.objects.expectation import Expectation

WORDS = 3


@pytest.fixture(scope="module")
def density():
    """Of boxes, each with its words' fits, under seeded weights that are far from their start."""
    rng = np.random.default_rng(0)
    text, body = rng.normal(size=(1, 1, 8)), rng.normal(size=(1, 1, 2))
    example = np.ones((1, 1, 1, WORDS)), np.ones((1, 1, 1, 4))
    variables = jax.jit(Expectation().init)(jax.random.key(0), text, body, *example)
    variables = jax.tree.map(lambda x: x + rng.normal(0, 0.05, x.shape), variables)
    apply = jax.jit(Expectation().apply)

    def of(fits, layout):
        fits = np.broadcast_to(fits, (len(layout), WORDS))
        return np.exp(apply(variables, text, body, fits[None, None], layout[None, None]))[0, 0]

    return of


def test_it_is_a_density_over_words_and_places(density):
    """By importance sampling. It leaves out the constant of Student's distribution."""
    proposal = multivariate_t(np.zeros(4), np.eye(4), df=4, seed=0)
    layout = proposal.rvs(20_000)
    constant = multivariate_t(np.zeros(4), np.eye(4), df=6).pdf(np.zeros(4))
    masses = [
        constant * (density(fits, layout) / proposal.pdf(layout)).mean() for fits in np.eye(3)
    ]
    assert sum(masses) == pytest.approx(1, abs=0.03)
    assert min(masses) > 0.01
