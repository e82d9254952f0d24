import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import dblquad

import densitylab as dl
from densitylab.theory.smu.mixtures import quarter_circle, staircase
from densitylab.theory.smu.smooth_mixtures import ProductDensity, RidgeDensity

TRUTHS = [
    ProductDensity(1, power=0),
    ProductDensity(2, power=0.5),
    RidgeDensity(1, power=3, reach=2),
    RidgeDensity(2, power=1),
    RidgeDensity(2, power=3, reach=3),
    RidgeDensity(3, power=2),
    RidgeDensity(3, power=3, reach=4),
]


@pytest.mark.parametrize("exponent", [1, 0.5, -1 / 3, -0.5, -1, -2])
@pytest.mark.parametrize("truth", [ProductDensity(2, power=1), RidgeDensity(2, power=2, reach=1.5)])
def test_integrals_agree_with_quadrature(truth, exponent):
    expected = dblquad(lambda y, x: truth.pdf([x, y]) ** exponent, 0.1, 0.4, 0.2, 0.7)[0]
    found = truth.integrals([[0, 0.1, 0.4], [0.2, 0.7, 1]], exponent=exponent)[1, 0]
    assert found == pytest.approx(expected, rel=1e-8)


def test_an_integral_is_infinite_where_it_diverges():
    found = RidgeDensity(2, power=1).integrals([[0, 0.5, 1], [0, 0.5]], exponent=-1)
    assert found.ravel() == pytest.approx([np.log(2) / 6, np.inf])
    assert RidgeDensity(2, power=1).integrals([[0, 0.5]] * 2, exponent=-2).item() == np.inf


@pytest.mark.parametrize("truth", TRUTHS, ids=repr)
def test_samples_fill_cells_in_proportion(truth):
    edges, n = [[0, 0.1, 0.4, 1]] * truth.dimension, 50_000
    counts, masses = np.histogramdd(truth.sample(n, rng=0), edges)[0], truth.integrals(edges)
    assert masses.sum() == pytest.approx(1)
    assert (np.abs(counts - n * masses) <= 4.5 * np.sqrt(n * masses)).all()


@pytest.mark.parametrize("truth", TRUTHS, ids=repr)
def test_distance_agrees_with_monte_carlo(truth):
    rng = np.random.default_rng(0)
    p = dl.SMUDensity(rng.uniform(0.1, 1.3, (12, truth.dimension)), rng.dirichlet(np.ones(12)))
    x = p.sample(100_000, rng=rng)
    terms = 2 - 2 * np.sqrt(truth.pdf(x) / p.pdf(x))
    assert abs(truth.hellinger_squared(p) - terms.mean()) < 4 * terms.std() / np.sqrt(len(x))


@given(st.integers(1, 4), st.integers(0, 10**6))
def test_distance_to_the_uniform_agrees_with_the_exact_one(d, seed):
    rng = np.random.default_rng(seed)
    p = dl.SMUDensity(rng.uniform(0.01, 1.5, (6, d)), rng.dirichlet(np.ones(6)))
    expected = dl.hellinger_squared(p, staircase(1, d))
    assert ProductDensity(d, power=0).hellinger_squared(p) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("truth", TRUTHS, ids=repr)
def test_mixed_differences_have_the_sign_of_a_mixture(truth):
    d = truth.dimension
    values = truth.pdf(np.stack(np.meshgrid(*[np.linspace(0, 1.2, 14)] * d), axis=-1))
    for axis in range(d):
        values = -np.diff(values, axis=axis)
    assert values.min() > -1e-12


def test_a_staircase_has_equal_drops():
    heights = staircase(4, 2).pdf([[0.1, 0.2], [0.1, 0.4], [0.7, 0.6], [0.9, 0.1]])
    assert heights == pytest.approx(np.array([4, 3, 2, 1]) * 16 / 30)


def test_the_quarter_circle_has_its_atoms_on_a_circle():
    assert np.hypot(*(quarter_circle().atoms - 5).T) == pytest.approx(5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RidgeDensity(3, power=1), "power"),
        (lambda: ProductDensity(0, power=1), "d must"),
        (lambda: TRUTHS[1].pdf([1, 2, 3]), "2 axes"),
        (lambda: TRUTHS[1].pdf([1, np.nan]), "missing"),
        (lambda: TRUTHS[1].integrals([[0, 2], [0, 1]]), "from 0 to 1"),
        (lambda: TRUTHS[1].integrals([np.linspace(0, 1, 10**4)] * 2), "limit"),
        (lambda: TRUTHS[1].hellinger_squared(staircase(1, 3)), "fit.density"),
        (lambda: TRUTHS[0].hellinger_squared(dl.SMUDensity([1e-20], [1])), "rounding"),
        (lambda: staircase(0, 2), "steps"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
