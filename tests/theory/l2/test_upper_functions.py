from math import exp, gamma, log, sqrt

import numpy as np
import pytest

import densitylab as dl
from densitylab.l2.kernel import largest_norm
from densitylab.theory.l2 import upper_functions as uf


def printed(j, w, v, m, q, norm, first, third):
    s, ln = 12 * q + 2, log(m)
    upsilon = 17 * ln / abs(log(m * v)) if m * v <= 1 / ln**2 else 10 * ln
    return (
        sqrt(first * s * w * j * ln / m)
        + sqrt(16 * s * norm * j * ln / (m * m * v))
        + third * s * w * ln / m
        + upsilon * s * s * norm * ln / (m * m * v)
    )


@pytest.mark.parametrize("seed", range(30))
def test_each_upper_function_is_the_printed_formula(seed):
    rng = np.random.default_rng(seed)
    m, (j, w), (q, norm) = 10 ** rng.uniform(2, 5 + 3 * seed), rng.random(2), rng.uniform(1, 4, 2)
    v, options = m ** -rng.uniform(0, 1.9), {"m": m, "q": q, "norm": norm}
    for function, first, third in [
        (uf.upper_function, 16, 23),
        (uf.conditional_upper_function, 4, 20),
        (uf.box_upper_function, 16 * norm, 147 * norm),
    ]:
        expected = printed(j, w, v, m, q, norm, first, third)
        assert function(j, w, v, **options) == pytest.approx(expected, rel=1e-10, abs=0)


def test_the_estimators_table_is_reproduced():
    table = dl.l2_norm(np.random.default_rng(0).normal(size=600), rule="selection").table
    volumes = table["bandwidth"][:, 0]
    upper = uf.box_upper_function(table["j"], table["w"], volumes, m=300, norm=largest_norm(2, 1))
    assert upper == pytest.approx(table["upper"])
    assert uf.floored_height(0, volumes, m=300) == pytest.approx(table["w"])


def test_the_norm_upper_function_on_both_sides_of_its_jump():
    m, ln = 10**4, log(10**4)
    for v, kappa in [(exp(-7), ln), (exp(-6), 256 * 26 * ln / (m * exp(-6)))]:
        pairs = ln / (m * m * v)
        expected = sqrt(kappa * 2 * ln / m) + sqrt(2 * pairs) + kappa * ln / m + 10 * ln * pairs
        assert uf.norm_upper_function(2, 3, v, m=m) == pytest.approx(expected)


@pytest.mark.parametrize("q", [1, 2, 3.5])
def test_the_constants_are_the_printed_ones(q):
    g, norm = gamma(q + 1), 1.7
    last = 2 ** (2 * q - 2) * g * ((3 * sqrt(12 * q + 2)) ** q / 2 + (28 * (6 * q + 1)) ** q)
    single = 2 ** (q + 1) * norm**q * (1 + 2 ** (2 * q - 1) * (1 + 2**q * g) + last)
    expected = single, 2 ** (q - 1) * single + g * (8 * norm) ** q
    assert uf.remainder_constants(q=q, norm=norm) == pytest.approx(expected)
    assert uf.norm_factor(2, q=q, norm=norm) == pytest.approx(27 * (24 * q + 4) ** 2 * norm)


def test_arguments_are_broadcast():
    j, volumes = np.ones((3, 1)), np.array([1e-2, 1e-5])
    assert uf.four_terms(j, 1, volumes, m=1000).shape == (4, 3, 2)
    assert uf.upper_function(j, 1, volumes, m=1000, norm=1).shape == (3, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: uf.four_terms(-1, 1, 1, m=100), "negative"),
        (lambda: uf.four_terms(1, 1, 0, m=100), "positive"),
        (lambda: uf.four_terms(1, 1, 1, m=5), "m must"),
        (lambda: uf.four_terms(1, 1, 1, m=1e200), "m must"),
        (lambda: uf.upper_function(1, 1, 1, m=100, q=0.5, norm=1), "q must"),
        (lambda: uf.upper_function(1, 1, 1, m=100, norm=0.5), "norm must"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
