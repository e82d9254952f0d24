from fractions import Fraction
from math import inf, log

import numpy as np
import pytest
from scipy.optimize import linprog

from densitylab.theory.l2.rates import Smoothness


def random_class(rng):
    d = rng.integers(1, 5)
    choices = [[1, 1.25, 1.5, 2], [2, 3, 7.5, inf]][rng.integers(2)]
    return rng.integers(1, 40, d) / 10, rng.choice(choices, d)


@pytest.mark.parametrize("d", [1, 2, 5])
@pytest.mark.parametrize("r", [Fraction(1), Fraction(3, 2), Fraction(2), Fraction(7)])
def test_isotropic_exponents_are_those_of_3_23(d, r):
    for beta in (Fraction(k, 6) for k in range(1, 40)):
        cost = d * (r - 1) if r >= 2 else d
        expected = min(beta * r / (beta * r + cost), Fraction(1, 2))
        assert Smoothness(beta, r, dimension=d).exponent == expected


def test_the_exponent_and_bandwidth_solve_the_linear_program_of_bias_against_noise():
    rng = np.random.default_rng(0)
    for _ in range(100):
        beta, r = random_class(rng)
        d, powers = len(beta), beta / np.where(r >= 2, 1 - 1 / r, 1 / r)
        # With h_j = mu**x_j, maximise z: each bias, and mu**2 / V, is at most mu**(2z).
        rows = np.column_stack([np.vstack([-np.diag(powers), np.ones(d)]), np.full(d + 1, 2)])
        best = linprog([0] * d + [-1], rows, [0] * d + [2]).x
        found = Smoothness(beta, r)
        assert float(found.balance_exponent) == pytest.approx(best[-1])
        assert float(found.exponent) == pytest.approx(min(best[-1], 0.5))
        assert found.bandwidth(0.01) == pytest.approx(0.01 ** best[:-1])


@pytest.mark.parametrize(
    ("beta", "r", "regime"),
    [(0.66, 3, "dense"), (2 / 3, 3, "parametric"), (0.66, 1.5, "sparse"), (1, inf, "parametric")],
)
def test_the_border_is_parametric_despite_rounding(beta, r, regime):
    assert Smoothness(beta, r).regime == regime


def test_mixed_classes_have_an_exponent_but_no_upper_bound():
    mixed = Smoothness([1, 0.5], [1, inf])
    assert mixed.mixed
    assert (mixed.regime, mixed.exponent) == ("dense", Fraction(1, 3))
    with pytest.raises(ValueError, match="every r_j"):
        mixed.rate(100)


def test_the_normalisations_of_theorems_2_to_5():
    m, rough, smooth = 10**6, Smoothness(0.5, 1), Smoothness(3, 2, dimension=2)
    assert rough.rate(m, rule="minimax") == pytest.approx(0.01)
    assert rough.rate(m) == rough.rate(m, rule="combined")
    assert rough.rate(m) == pytest.approx(0.01 * log(m) ** (1 / 6))
    assert smooth.rate([m]) == pytest.approx([0.001 * log(m) ** 0.5])
    for rule in ("minimax", "fixed", "combined"):
        assert smooth.rate(m, rule=rule) == pytest.approx(0.001)


def test_the_printed_form_rebuilds_the_class():
    assert repr(Smoothness(0.5, [2, inf])) == "Smoothness([0.5, 0.5], [2.0, inf])"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Smoothness(0, 2), "beta must"),
        (lambda: Smoothness(1, 0.5), "r must"),
        (lambda: Smoothness(1, np.nan), "r must"),
        (lambda: Smoothness([1, 2], [2, 2, 2]), "one for each axis"),
        (lambda: Smoothness(1, 2).rate(2), "at least 3"),
        (lambda: Smoothness(1, 2).rate(9, rule="best"), "rule must"),
        (lambda: Smoothness(0.1, 2).rate(9, rule="fixed"), "parametric regime"),
        (lambda: Smoothness([1, 2], 2).rate(9, rule="combined"), "isotropic"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
