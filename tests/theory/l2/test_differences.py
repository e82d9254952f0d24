from math import comb, factorial

import numpy as np
import pytest
from scipy import integrate, stats

from densitylab.theory.l2.differences import bias_norm, difference, difference_norm, seminorm
from densitylab.theory.l2.piecewise import lr_norm
from densitylab.theory.l2.rough_densities import uniform_sum

UNIFORM, TRIANGLE = uniform_sum(1).pdf, uniform_sum(2).pdf


@pytest.mark.parametrize("k", range(1, 7))
def test_a_difference_is_an_iterated_first_difference(k):
    x = np.random.default_rng(k).normal(size=5)
    table = np.sin(x + 0.3 * np.arange(k + 1)[:, None])
    assert difference(np.sin, 0.3, k=k)(x) == pytest.approx(np.diff(table, k, axis=0)[0])
    assert difference(lambda x: x**k, -2, k=k)(x) == pytest.approx(factorial(k) * (-2) ** k)


def test_a_vector_step_differences_along_one_axis():
    points = np.array([[1.0, 2.0], [3.0, 4.0]])
    along_second = difference(lambda p: p[..., 0] * p[..., 1] ** 2, [0, 1], k=2)
    assert along_second(points) == pytest.approx([2, 6])


@pytest.mark.parametrize("r", [1, 1.5, 2, 7, 2000])
@pytest.mark.parametrize("k", [1, 2, 4])
def test_differences_of_the_uniform_density_have_their_closed_form(r, k):
    sizes = np.array([comb(k - 1, i) for i in range(k)])
    expected = sizes.max() * (2 * 0.01 * np.sum((sizes / sizes.max()) ** r)) ** (1 / r)
    assert difference_norm(UNIFORM, [0, 1], 0.01, r=r, k=k) == pytest.approx(expected)
    assert difference_norm(UNIFORM, [0, 1], 0.01, r=np.inf, k=k) == sizes.max()


@pytest.mark.parametrize("seed", range(5))
def test_norms_of_random_cubics_agree_with_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    cubic, r = np.polynomial.Polynomial(rng.normal(size=4)), 1 + seed / 2
    x = np.linspace(-1, 1, 100_001)
    expected = integrate.trapezoid(np.abs(cubic(x)) ** r, x) ** (1 / r)
    assert lr_norm(cubic, [-1, 0, 1], r) == pytest.approx(expected, rel=1e-4)
    assert lr_norm(cubic, [-1, 0, 1], np.inf) == pytest.approx(np.abs(cubic(x)).max(), rel=1e-3)


def test_the_triangle_has_known_seminorms():
    steps = np.geomspace(1e-3, 4, 12)
    assert seminorm(TRIANGLE, [0, 1, 2], steps, beta=1, r=np.inf) == pytest.approx(2, rel=1e-5)
    assert seminorm(TRIANGLE, [0, 1, 2], steps, beta=1.5, r=2) == pytest.approx(2)


@pytest.mark.parametrize("h", [0.05, 0.7])
def test_the_bias_of_the_normal_density_agrees_with_parseval(h):
    def spectrum(t):
        return (2 * np.sinc(h * t / (2 * np.pi)) - np.sinc(h * t / np.pi) - 1) ** 2 * np.exp(-t * t)

    expected = np.sqrt(integrate.quad(spectrum, 0, 12, epsabs=0)[0] / np.pi)
    assert bias_norm(stats.norm.pdf, np.linspace(-8, 8, 17), h) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: difference(np.sin, 1, k=0), "k must"),
        (lambda: difference(np.sin, np.inf), "infinite"),
        (lambda: difference_norm(UNIFORM, [0, 1], 0, r=2), "step"),
        (lambda: lr_norm(UNIFORM, [0, 1], 0.5), "r must"),
        (lambda: lr_norm(UNIFORM, np.arange(10**6), 1), "limit"),
        (lambda: seminorm(UNIFORM, [0, 1], [1], beta=1, r=1, k=1), "k must"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
