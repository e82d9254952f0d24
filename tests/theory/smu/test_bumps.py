from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from densitylab.theory.smu.bumps import bump, bump_inner_product, ripple
from densitylab.theory.smu.legendre import legendre, shifted_legendre

u = sympy.Symbol("u", real=True)
intervals = st.integers(0, 6).flatmap(lambda k: st.tuples(st.just(k), st.integers(0, 2**k - 1)))


@pytest.mark.parametrize("degree", [0, 1, 2, 3, 8, 21])
def test_polynomials_are_sympys(degree):
    assert legendre(degree, u) == sympy.legendre(degree, u).expand()
    assert shifted_legendre(degree, F(1, 3)) == sympy.legendre(degree, -sympy.Rational(1, 3))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(intervals, intervals)
def test_inner_products_agree_with_gauss_quadrature(first, second):
    nodes, weights = np.polynomial.legendre.leggauss(4)
    x = (np.arange(64)[:, None] + (nodes + 1) / 2) / 64
    integral = (bump(*first, x) * bump(*second, x) @ weights).sum() / 128
    assert float(bump_inner_product(first, second)) == pytest.approx(integral, rel=1e-9, abs=1e-22)


def test_the_bump_is_the_upper_integral_of_the_squeezed_parabola():
    parabola = sympy.legendre(2, 2 * (4 * u - 1) - 1)
    for x in [F(1, 4), F(2, 7), F(3, 7)]:
        assert ripple(2, 1, x) == ripple(2, 1, u).subs(u, x) == parabola.subs(u, x)
        assert bump(2, 1, x) == sympy.integrate(parabola, (u, x, F(1, 2)))
    assert not ripple(2, 1, [0.2, 0.6]).any()
    assert bump(2, 1, u).subs(u, 1) == 0


def test_overlaps_of_levels_four_and_zero():
    products = [bump_inner_product((4, i), (0, 0)) for i in range(16)]
    assert products[0] == F(-367, 110100480)
    assert [i for i in range(16) if products[i] <= 0] == [0, 1, 2, 13, 14, 15]


@pytest.mark.parametrize(
    ("level", "index"), [(-1, 0), (51, 0), (2, 4), (2, -1), (2, 0.5), (2, [0, 0.5, 1])]
)
def test_impossible_intervals_are_refused(level, index):
    with pytest.raises(ValueError, match=r"level|index"):
        bump(level, index, 0.5)
