import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import binom

from densitylab.theory.smu.accuracy import (
    critical_radius,
    risk_bound,
    supremum_tail_bound,
    tail_bound,
)


@given(st.floats(-20, 5), st.floats(0.25, 2))
def test_the_critical_radius_of_a_power_has_its_closed_form(log_constant, eta):
    radius = critical_radius(lambda t: np.exp(log_constant) * t ** (2 - eta))
    assert np.log(radius) == pytest.approx(log_constant / eta, abs=1e-9)


@pytest.mark.parametrize("bound", [lambda t: 0, lambda t: 2 * t**2, lambda t: t**3])
def test_a_bound_that_does_not_cross_from_above_is_refused(bound):
    with pytest.raises(ValueError, match="above t"):
        critical_radius(bound)


@pytest.mark.parametrize(("n", "eta"), [(10, 1), (1000, 0.3)])
def test_the_risk_bound_is_what_integrating_the_tail_gives(n, eta):
    second_moment = quad(lambda x: 2 * x * tail_bound(x, n, eta=eta), 0, np.inf)[0]
    assert risk_bound(0.1, n, eta=eta) == pytest.approx(2 * 0.1**2 + 2 * second_moment)


@given(st.floats(0.01, 1), st.floats(0.001, 1), st.floats(0.05, 1))
def test_bousquets_bound_at_the_parabola_implies_the_tail_bound(radius, x, eta):
    t = radius + x
    mean = radius**eta * t ** (2 - eta)
    assert supremum_tail_bound(t**2 - mean, t, 50, mean) <= tail_bound(x, 50, eta=eta)


def test_bousquets_bound_is_bernsteins_form_for_a_quarter_of_the_supremum():
    n, t, mean, u = 70, 0.3, 0.05, 0.2
    variance, total = n * t**2 / 2 + 2 * n * mean / 4, n * u / 4
    expected = np.exp(-(total**2) / (2 * (variance + total / 3)))
    assert supremum_tail_bound(u, t, n, mean) == pytest.approx(expected)


def test_the_tail_bound_covers_a_coin():
    n, k = 400, np.arange(401)
    error = np.sqrt(np.abs(2 - np.sqrt(2 * k / n) - np.sqrt(2 - 2 * k / n)))
    x = np.linspace(0, 0.6, 13)
    tails = (error >= 0.085 + x[:, None]) @ binom.pmf(k, n, 0.5)
    assert (tails <= tail_bound(x, n)).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tail_bound(-1, 10), "negative"),
        (lambda: tail_bound(1, 0), "n must be positive"),
        (lambda: tail_bound(np.nan, 10), "missing"),
        (lambda: risk_bound(1, 10, eta=2), "above 1"),
        (lambda: risk_bound("a", 10), "text"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
