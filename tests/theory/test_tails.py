from math import gamma, log

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from densitylab.theory import tails

seeded = settings(derandomize=True, deadline=None, max_examples=60)


@seeded
@given(st.integers(1, 300), st.floats(1e-6, 0.999), st.floats(0.01, 100))
def test_bounds_are_ordered_above_exact_binomial_tails(n, p, unit):
    k = np.arange(np.ceil(n * p), n + 1)
    exact, x = stats.binom.sf(k - 1, n, p), unit * (k - n * p)
    options = {"variance": unit**2 * n * p * (1 - p), "bound": unit}
    bennett = tails.bennett_tail(x, **options)
    for smaller, larger in [
        (exact, bennett),
        (bennett, tails.bernstein_tail(x, **options)),
        (bennett, tails.poisson_tail(unit * k, mean=unit * n * p, bound=unit)),
        (exact, tails.hoeffding_tail(x, n=n, width=unit)),
    ]:
        assert (smaller <= larger * (1 + 1e-9) + 1e-300).all()


def test_the_poisson_bound_is_chernoffs():
    best = optimize.minimize_scalar(lambda s: 3 / 2 * np.expm1(2 * s) - 11 * s, bounds=(0, 3))
    assert tails.poisson_tail(11, mean=3, bound=2, log=True) == pytest.approx(best.fun)


@pytest.mark.parametrize("x", [1, 10**9, 9 * 10**16, 2 * 10**17, 10**30])
def test_bennetts_exponent_keeps_its_digits(x):
    u = sympy.Rational(x, 10**20)
    exponent = float((10**20 * ((1 + u) * sympy.log(1 + u) - u)).evalf(30))
    found = tails.bennett_tail(float(x), variance=1e20, bound=1, log=True)
    assert found == pytest.approx(-exponent, rel=1e-9, abs=0)


@seeded
@given(st.floats(1, 50), st.floats(0, 100), st.floats(0.01, 10), st.floats(0, 100))
def test_thresholds_have_the_promised_probability(t, variance, bound, mean):
    options = {"variance": variance, "bound": bound}
    x = tails.bernstein_threshold(t, **options)
    assert -2 * t <= tails.bernstein_tail(x, **options, log=True) <= -t * (1 - 1e-12)
    z = tails.bousquet_threshold(t, **options, mean=mean)
    assert tails.bousquet_tail(z - mean, **options, mean=mean, log=True) <= -t


@pytest.mark.parametrize("p", [1, 2, 3.5])
def test_the_excess_dominates_the_integrated_tail(p):
    options = {"variance": 3, "bound": 2}
    start = tails.bernstein_threshold(2, **options)
    moment, _ = integrate.quad(
        lambda y: p * y ** (p - 1) * tails.bernstein_tail(start + y, **options), 0, 200
    )
    excess = tails.bernstein_excess(2, power=p, **options)
    assert moment < excess == pytest.approx(gamma(p + 1) * (6**0.5 + 4 / 3) ** p / np.e**2)
    simplified = tails.bousquet_excess(2, power=p, n=5, bound=2)
    assert simplified == pytest.approx(3**p * gamma(p + 1) * 2**p * 5 ** (p / 2) / np.e**2)


def test_the_papers_forms_are_special_cases():
    n, u, mean, t = 50, 0.3, 0.2, 0.4
    found = tails.bousquet_tail(n * u / 4, variance=n * t**2 / 2, bound=1, mean=n * mean / 4)
    assert log(found) == pytest.approx(-n * u**2 / (16 * (mean + t**2 + u / 6)))
    m, s, v, size = 100, 3, 0.5, 2
    found = tails.bernstein_threshold(s * log(m), variance=v**2 / m, bound=size / m)
    assert found == pytest.approx(
        (2 * s * v**2 * log(m) / m) ** 0.5 + 2 * s * size * log(m) / 3 / m
    )


def test_degenerate_sums():
    assert tails.bernstein_tail(0, variance=0, bound=1) == 1
    assert tails.bennett_tail([0, 1], variance=0, bound=1).tolist() == [1, 0]
    assert tails.poisson_tail([0, 2], mean=3, bound=1).tolist() == [1, 1]


@pytest.mark.parametrize(("x", "bound"), [(-1, 1), (np.nan, 1), (np.inf, 1), ("a", 1), (1, 0)])
def test_bad_input_is_refused(x, bound):
    with pytest.raises(ValueError, match=r"^(x|bound) "):
        tails.bernstein_tail(x, variance=1, bound=bound)
