from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, stats

from densitylab.checks import close
from densitylab.l2.kernel import kernel_of_order
from densitylab.simulate import mean_of
from densitylab.theory.l2.decoupled import pair_statistics
from densitylab.theory.l2.moments import moments, partner_mean, smooth
from densitylab.theory.l2.rational_kernel import squared_bias

EDGES, HEIGHTS = np.array([0, 0.25, 0.5, 1.5]), np.array([2, 1, 0.25])


def steps(x):
    return np.r_[0, HEIGHTS, 0][np.searchsorted(EDGES, x)]


def step_cdf(x):
    return np.interp(x, EDGES, [0, 0.5, 0.75, 1])


def draw(rng, *shape):
    return np.interp(rng.random(shape), [0, 0.5, 0.75, 1], EDGES)


def scores(gaps, h, order):
    return kernel_of_order(order).t(gaps[..., None] / h) / h


@pytest.mark.parametrize("order", [1, 2, 5])
@pytest.mark.parametrize("h", [Fraction(1, 1000), Fraction(3, 10), Fraction(4)])
def test_bias_and_mean_agree_with_rational_arithmetic(order, h):
    exact = squared_bias([*map(Fraction, HEIGHTS)], [[*map(Fraction, EDGES)]], [h], order=order)
    found = moments(steps, EDGES, float(h), order=order)
    assert found.squared_bias == pytest.approx(float(exact), rel=1e-10)
    assert found.mean == pytest.approx(HEIGHTS**2 @ np.diff(EDGES) - float(exact), rel=1e-10)


@pytest.mark.parametrize(("order", "m", "h"), [(1, 1, 0.3), (2, 3, 0.3), (3, 6, 0.05)])
def test_variance_and_error_agree_with_simulation(order, m, h):
    x, y = draw(np.random.default_rng(0), 2, 60_000, m)
    pairs = scores(x[:, :, None] - y[:, None], h, order)
    n, found = pairs.mean(axis=(1, 2)), moments(steps, EDGES, h, order=order)
    assert close(mean_of((n - found.mean) ** 2), found.variance(m))
    assert close(mean_of((n - HEIGHTS**2 @ np.diff(EDGES)) ** 2), found.mean_squared_error(m))
    assert close(mean_of(np.abs(pairs).mean(axis=(1, 2))), found.absolute_mean)


@pytest.mark.parametrize("h", [0.013, 0.07, 0.4])
def test_the_two_suprema_agree_with_a_search(h):
    found, k = moments(steps, EDGES, h), np.arange(-10, 200)
    boxes = step_cdf((k + 2) * 2 * h) - step_cdf((k - 1) * 2 * h)
    assert found.box_height == pytest.approx(boxes.max() / h, rel=1e-12)
    u, y = np.linspace(-2, 2, 801), np.linspace(-0.5, 2, 2001)[:, None]
    averages = np.diff(step_cdf(y + h * u)) @ np.abs(scores(h * (u[1:] + u[:-1]) / 2, h, 2))
    assert found.largest_average == pytest.approx(averages.max(), rel=1e-3)


@pytest.mark.parametrize("h", [1e-5, 1e-12, 1e-40])
def test_tiny_bandwidths_reach_the_limits_for_the_normal_density(h):
    found = moments(stats.norm.pdf, np.linspace(-8, 8, 17), h)
    square, cube = 1 / (2 * np.sqrt(np.pi)), 1 / (2 * np.pi * np.sqrt(3))
    assert found.mean == pytest.approx(square, rel=1e-8)
    assert found.point_variance == pytest.approx(cube - square**2, rel=1e-6)
    assert h * found.pair_variance == pytest.approx(15 / 4 * square, rel=1e-5)
    assert found.box_height == pytest.approx(6 * stats.norm.pdf(0), rel=1e-6)


@pytest.mark.parametrize("x", [-0.2, 0.1, 0.5, 1.6])
def test_convolutions_agree_with_adaptive_quadrature(x):
    def convolved(kernel):
        points = np.r_[EDGES, x + 0.15 * np.arange(-6, 7)]
        return integrate.quad(lambda y: kernel(x - y) * steps(y), -2, 3, points=points)[0]

    single = convolved(lambda gap: kernel_of_order(3).k(gap / 0.3) / 0.3)
    double = convolved(lambda gap: scores(np.array(gap), 0.3, 3))
    assert smooth(steps, EDGES, 0.3, x, order=3) == pytest.approx(single)
    assert partner_mean(steps, EDGES, 0.3, x, order=3) == pytest.approx(double)


@pytest.mark.parametrize("seed", range(5))
def test_pair_statistics_agree_with_all_pairs(seed):
    rng = np.random.default_rng(seed)
    x, y, hs, order = rng.normal(size=30), rng.normal(size=41), rng.random(3), seed + 1
    pairs = np.array([scores(np.subtract.outer(x, y), h, order) for h in hs])
    n, j = pair_statistics(x, y, hs, order=order)
    assert n == pytest.approx(pairs.mean(axis=(1, 2)))
    assert j == pytest.approx(np.abs(pairs).mean(axis=(1, 2)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: moments(steps, [0, 0.25], 0.01), "integrates to"),
        (lambda: moments(steps, [1, 0], 0.1), "increasing"),
        (lambda: moments(steps, EDGES, 0), "bandwidth"),
        (lambda: moments(steps, np.linspace(0, 1.5, 3001), 1), "limit"),
        (lambda: moments(steps, EDGES, 0.1).variance(0), "m must"),
        (lambda: smooth(steps, EDGES, 0.1, np.nan), "missing"),
        (lambda: pair_statistics(np.ones((3, 2)), [1], 1), "one column"),
        (lambda: pair_statistics([1], [1], [1, -1]), "bandwidth"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
