import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from densitylab.theory.smu.entropy import (
    entropy_bound,
    entropy_integral,
    entropy_integral_bound,
    log_power_integral,
    maximal_inequality,
)


@given(st.floats(1e-6, 1), st.floats(0.01, 100), st.floats(0, 8))
def test_the_closed_form_agrees_with_quadrature(share, scale, power):
    def integrand(y):  # size = s exp(-y)
        return (y - np.log(share)) ** (power / 2) * np.sqrt(share) * scale * np.exp(-y / 2)

    expected = quad(integrand, 0, np.inf)[0]
    assert log_power_integral(share * scale, scale, power) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("d", [1, 2, 3, 5])
@pytest.mark.parametrize("delta", [1e-4, 0.3, 2, 5])
def test_the_closed_bound_is_within_root_two_of_the_integral(d, delta):
    integral = entropy_integral(lambda size: entropy_bound(size, d, scale=2), delta)
    assert integral <= entropy_integral_bound(delta, d, scale=2) <= np.sqrt(2) * integral
    roots = quad(
        lambda u: 2 * u * np.sqrt(entropy_bound(u**2, d, scale=2)), 0, min(delta, 2) ** 0.5
    )
    assert entropy_integral_bound(delta, d, scale=2) == pytest.approx(delta + roots[0])


def test_one_bracket_gives_delta():
    assert entropy_integral(lambda size: 0, 0.3) == pytest.approx(0.3)


@pytest.mark.parametrize("power", [2, 2.5, 3])
def test_a_divergent_integral_is_refused(power):
    with pytest.raises(ValueError, match="does not settle"):
        entropy_integral(lambda size: size**-power, 1)


@given(st.integers(1, 6), st.floats(0.01, 100))
def test_the_entropy_bound_decreases_to_one_and_then_vanishes(d, scale):
    values = entropy_bound(scale * np.array([1 / np.e, 0.9, 1, 1.01]), d, scale=scale)
    assert values[0] == pytest.approx(np.e * 4 ** (d - 1))
    assert values[0] > values[1] > values[2] == 1
    assert values[3] == 0


@given(st.floats(0.1, 10))
def test_the_maximal_inequality_scales_with_the_functions(factor):
    printed = 0.7 / 5 * (1 + 2 * 0.7 / (0.3**2 * 5))
    scaled = maximal_inequality(0.7 * factor, 0.3 * factor, 25, height=2 * factor)
    assert scaled == pytest.approx(factor * printed)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: entropy_bound(0, 1), "size must be positive"),
        (lambda: entropy_bound(0.5, 1.5), "whole number"),
        (lambda: log_power_integral(2, 1, 2), "at most scale"),
        (lambda: maximal_inequality(1, 0, 10), "delta must be positive"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
