import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from densitylab import SMUDensity, hellinger_squared, smu_mle
from densitylab.theory.smu.local_supremum import supremum_lower_bound, uniform_supremum

UNIFORM = SMUDensity([1], [1])


def searched_supremum(x, t, rng):
    """Optimise heights on cells cut at every data point and between, knowing nothing of blocks."""
    edges = np.union1d(np.linspace(0, 1, 5), x)
    widths, shares = np.diff(edges), np.isin(edges[1:], x) / len(x)
    conditions = [
        {"type": "ineq", "fun": lambda s: 1 - widths @ s**2},
        {"type": "ineq", "fun": lambda s: widths @ s - 1 + t**2 / 2},
        {"type": "ineq", "fun": lambda s: -np.diff(s, append=0)},
    ]
    starts = -np.sort(-rng.uniform(0.5, 1.5, (6, len(widths))))
    runs = [
        minimize(
            lambda s: (shares - widths) @ (4 / (1 + s**2)), s, constraints=conditions, tol=1e-11
        )
        for s in starts
    ]
    return max(-run.fun for run in runs if run.success)


@pytest.mark.parametrize("t", [0.05, 0.2, 0.5, 1.0])
def test_the_enclosure_holds_the_result_of_a_direct_search(t):
    rng = np.random.default_rng(0)
    for x in ([0.1, 0.3, 0.4, 0.9], *(1 - rng.random((2, 7)))):
        lower, upper = uniform_supremum(x, t)
        assert lower - 1e-6 <= searched_supremum(x, t, rng) <= upper + 1e-6
        assert upper - lower <= (1e-6 if t <= 0.2 else 0.1 * upper)


@pytest.mark.parametrize("x", [0.01, 0.4, 0.9])
def test_one_point_in_the_whole_class_has_a_closed_form(x):
    expected = 2 * (1 - x) + 2 * (1 - x) ** 2 / (1 + x)
    assert np.array(uniform_supremum([x], 5)) == pytest.approx(expected, rel=1e-5)


@settings(max_examples=30)
@given(st.lists(st.floats(1e-9, 1), min_size=1, max_size=30))
def test_the_bounds_are_ordered_and_the_upper_one_is_above_the_walk(x):
    t = np.array([0, 0.01, 0.1, 0.4, 1, 2])
    lower, upper = uniform_supremum(x, t)
    assert lower[0] == upper[0] == 0
    assert (np.maximum.accumulate(lower) <= upper + 1e-7).all()
    assert (supremum_lower_bound(UNIFORM, smu_mle(x).density, x, t) <= upper + 1e-7).all()


def test_the_walk_agrees_with_a_sum_over_a_regular_grid():
    truth = SMUDensity([[1, 0.5], [0.5, 1]], [0.4, 0.6])
    target = SMUDensity([[0.25, 0.75], [1.5, 1]], [0.7, 0.3])
    mixed = SMUDensity([*truth.atoms, *target.atoms], [0.28, 0.42, 0.21, 0.09])
    x = np.array([[0.1, 0.2], [0.2, 0.7], [0.8, 0.3]])
    grid = (np.indices((4, 4)).reshape(2, -1).T + 0.5) / 4
    p0, p = truth.pdf(grid), mixed.pdf(grid)
    observed = np.mean(4 * truth.pdf(x) / (truth.pdf(x) + mixed.pdf(x)))
    t = np.sqrt(hellinger_squared(truth, mixed))
    expected = np.mean(4 * p0**2 / (p0 + p)) - observed
    assert expected > 0
    assert supremum_lower_bound(truth, target, x, t) == pytest.approx(expected)


def test_the_walk_to_the_mle_stays_above_the_parabola():
    truth = SMUDensity([1, 2, 4], [0.2, 0.3, 0.5])
    for seed in range(10):
        x = truth.sample(40, rng=seed)
        fit = smu_mle(x).density
        t = np.linspace(0, 1, 6) * np.sqrt(hellinger_squared(fit, truth))
        assert (supremum_lower_bound(truth, fit, x, t) >= t**2).all()


def test_the_result_has_the_shape_of_the_radii():
    assert uniform_supremum([0.5], np.full((2, 3), 0.1)).upper.shape == (2, 3)


def test_bad_input_is_refused():
    square, many = SMUDensity([[1, 1]], [1]), np.arange(1, 201)[:, None] * np.ones(3)
    large = SMUDensity(many, np.full(200, 0.005))
    for call, message in [
        (lambda: uniform_supremum([0.5, 2], 0.1), "outside"),
        (lambda: uniform_supremum([[0.5, 0.5]], 0.1), "one column"),
        (lambda: uniform_supremum([0.5], -0.1), "negative"),
        (lambda: supremum_lower_bound(UNIFORM, UNIFORM, [2], 0.1), "truth is 0"),
        (lambda: supremum_lower_bound(UNIFORM, square, [1], 0.1), "axes"),
        (lambda: supremum_lower_bound(UNIFORM, smu_mle([1]), [1], 0.1), r"fit\.density"),
        (lambda: supremum_lower_bound(large, large, many, 0.1), "limit"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
