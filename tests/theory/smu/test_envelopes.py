import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from densitylab import SMUDensity, hellinger_squared
from densitylab.theory.smu.envelopes import lower_envelope, upper_envelope


def constant(x):
    return np.full(len(x), 4.0)


def test_a_constant_truth_has_closed_forms():
    x = np.array([[1.5, 2.5], [1.1, 2.9], [2, 3]])
    below, above = (x - [1, 2]).prod(axis=1), ([3, 4] - x).prod(axis=1)
    assert upper_envelope(constant, x, 0.3, [1, 2]) == pytest.approx((2 + 0.3 / below**0.5) ** 2)
    assert lower_envelope(constant, x, 0.3, [3, 4]) == pytest.approx((2 - 0.3 / above**0.5) ** 2)


@pytest.mark.parametrize("t", [0.01, 0.1])
def test_the_grid_is_near_the_optimum_and_on_its_safe_side(t):
    def optimum(sign):
        def objective(width):
            return sign * np.sqrt(1 + 2 * sign * width) + t / np.sqrt(width)

        return minimize_scalar(objective, bounds=(1e-9, 0.5)).fun ** 2

    assert 1 - 1e-8 <= upper_envelope(lambda x: 2 - 2 * x, [0.5], t, 0)[0] / optimum(1) <= 1.001
    assert 0.999 <= lower_envelope(lambda x: 2 - 2 * x, [0.5], t, 1)[0] / optimum(-1) <= 1 + 1e-8


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 3), st.floats(0.01, 1))
def test_every_mixture_in_the_ball_lies_between_the_envelopes(seed, d, share):
    rng = np.random.default_rng(seed)
    atoms, weights = 1 - rng.random((6, d)) ** 2, rng.dirichlet(np.ones(6), 2)
    truth = SMUDensity(atoms, weights[0])
    other = SMUDensity(atoms, [1 - share, share] @ weights)
    t, x = np.sqrt(hellinger_squared(truth, other)), rng.random((30, d))
    assert (lower_envelope(truth.pdf, x, t, 1, steps=6) <= other.pdf(x) + 1e-9).all()
    assert (other.pdf(x) <= upper_envelope(truth.pdf, x, t, 0, steps=6) + 1e-9).all()


def test_an_infinite_truth_at_the_corner_does_no_harm():
    def pole(x):
        return np.divide(1, x, out=np.full(x.shape, np.inf), where=x > 0)

    assert np.isfinite(upper_envelope(pole, [0.5], 0.1, 0)).all()
    assert lower_envelope(pole, [0], 0.1, 0) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: upper_envelope(constant, [0.5], 0.1, 1), "beyond the corner"),
        (lambda: lower_envelope(constant, [0.5], 0.1, [1, 1]), "corner must be"),
        (lambda: upper_envelope(constant, np.ones((1, 6)), 0.1, 0), "limit"),
        (lambda: upper_envelope(lambda x: -x, [0.5], 0.1, 0), "nonnegative"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
