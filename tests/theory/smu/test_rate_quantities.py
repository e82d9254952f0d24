from itertools import pairwise
from math import e, inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import densitylab as dl
from densitylab.theory.smu.histogram_risk import histogram_risk, tuned_histogram_risk
from densitylab.theory.smu.level_partition import level_partition, most_intervals
from densitylab.theory.smu.mixtures import staircase
from densitylab.theory.smu.rate_bounds import adaptive_bound, cube_root_bound
from densitylab.theory.smu.smooth_mixtures import ProductDensity, RidgeDensity
from densitylab.theory.smu.unevenness import unevenness

SQUARE = [[0, 1], [0, 1]]


@given(st.integers(1, 4), st.floats(0, 0.6), st.floats(1.01, 1.6))
def test_unevenness_of_a_product_has_a_closed_form(d, power, q):
    expected = ((1 + power) * (1 - power * q) ** (-1 / q)) ** (d / 4)
    assert unevenness(ProductDensity(d, power=power), [[0, 1]] * d, q=q) == pytest.approx(expected)


@pytest.mark.parametrize("q", [1.5, 4, inf])
@pytest.mark.parametrize("scale", [1, 1e-5, 300])
def test_unevenness_of_steps_agrees_with_a_sum_by_hand_in_any_units(q, scale):
    p = dl.SMUDensity(np.array([[0.5, 0.5], [1, 1]]) * [scale, 1], [0.25, 0.75])
    norm = 1 / 0.75 if q == inf else (0.25 * 1.75**-q + 0.75 * 0.75**-q) ** (1 / q)
    assert unevenness(p, [[0, scale], [0, 1]], q=q) ** 4 == pytest.approx(norm * 1.75**2)


@pytest.mark.parametrize("q", [2, inf])
def test_unevenness_ignores_jumps_on_the_boundary_and_is_infinite_past_the_support(q):
    assert unevenness(dl.SMUDensity([0.5, 1], [0.999, 0.001]), [[0.5, 1]], q=q) == 1
    assert unevenness(staircase(2, 1), [[0, 2]], q=q) == inf
    assert unevenness(ProductDensity(1, power=0), [[0, 2]], q=q) == inf
    assert unevenness(RidgeDensity(2, power=1), SQUARE, q=q) == inf


@given(st.integers(0, 10**6), st.floats(1e-12, 0.9))
def test_a_partition_meets_the_lemma_on_random_steps(seed, delta):
    rng = np.random.default_rng(seed)
    weights = 10 ** rng.uniform(-12, 0, 8)
    p = dl.SMUDensity(rng.uniform(0, 3, 8), weights / weights.sum())
    heights, atoms = p.weights / p.atoms[:, 0], p.atoms[:, 0]
    points = level_partition(lambda x: heights @ (x < atoms), delta, end=3)
    assert len(points) - 1 <= most_intervals(p.pdf(0), delta)
    assert 1 - p.cdf(points[-1]) <= 3 * delta + 1e-14
    for left, right in pairwise(points):
        assert (heights @ (left < atoms)) ** 2 <= 4 * p.pdf(0) * p.pdf(right)


def test_the_triangle_is_cut_where_its_height_has_squared():
    points = level_partition(lambda x: 2 * (1 - x), 1e-6)
    assert 1 - points == pytest.approx(4.0 ** (1 - 2 ** np.arange(5)), rel=1e-6)
    assert most_intervals(2, 1e-6) == 4
    assert most_intervals(0.1, 0.5) == len(level_partition(lambda x: 0.1, 0.5, end=10)) - 1 == 0


def test_bounds_agree_with_values_by_hand():
    found = cube_root_bound(e**3, 2, rectangles=5, unevenness=e**2)
    assert found == pytest.approx(25 * e**4 * 4 * 3**6 / e**2 + 5 * e**5)
    assert adaptive_bound([e**2], 2, rectangles=3) == pytest.approx([3 * 2**8 / e**2])


@pytest.mark.parametrize("n", [1, 30, 10**5])
def test_histogram_risk_agrees_with_binomial_sums(n):
    truth, edges, counts = RidgeDensity(2, power=1), [np.linspace(0, 1, 4)] * 2, np.arange(n + 1)
    masses, roots = (truth.integrals(edges, exponent=s).ravel() for s in (1, 0.5))
    means = binom.pmf(counts, n, masses[:, None]) @ np.sqrt(counts * 9 / n)
    assert histogram_risk(truth, n, 3) == pytest.approx(2 - 2 * means @ roots, abs=1e-11)


def test_tuning_finds_the_best_of_many_histograms():
    truth = RidgeDensity(1, power=3, reach=2)
    best = min(histogram_risk(truth, 5000, bins) for bins in range(1, 150))
    assert tuned_histogram_risk(truth, 5000) == best


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: unevenness(staircase(1, 2), SQUARE, q=1), "exceed 1"),
        (lambda: unevenness(staircase(1, 2), [[0, 1], [1, 1]]), "low < high"),
        (lambda: unevenness(staircase(2000, 2), SQUARE, q=2), "limit"),
        (lambda: level_partition(lambda x: 1, 0), "delta"),
        (lambda: level_partition(lambda x: inf, 0.1), "pdf"),
        (lambda: cube_root_bound(1, 2), "below 2"),
        (lambda: cube_root_bound(10, 2, unevenness=inf), "unevenness"),
        (lambda: histogram_risk(ProductDensity(3, power=1), 10, 100), "limit"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
