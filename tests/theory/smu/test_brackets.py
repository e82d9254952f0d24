from itertools import product
from math import comb, log, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from densitylab.theory.smu.brackets import Bracket, bracket_of, log_bracket_count, staircase_packing

METHODS = ["grid", "dyadic"]


@given(
    st.integers(0, 999), st.integers(1, 3), st.sampled_from([2, 4, 16]), st.sampled_from(METHODS)
)
def test_a_bracket_holds_its_function_and_is_small(seed, d, k, method):
    rng = np.random.default_rng(seed)
    atoms = np.concatenate([rng.random((20, d)) ** 2, rng.integers(0, k + 1, (10, d)) / k])
    masses = rng.dirichlet(np.full(30, 0.3)) * rng.choice([0.5, 1])
    x = np.concatenate([atoms, rng.random((200, d)), rng.integers(0, k + 1, (50, d)) / k])
    values = (atoms <= x[:, None]).all(axis=2) @ masses
    bracket = bracket_of(atoms, masses, k, method=method)
    lower, upper = bracket.at(x)
    assert (lower - 1e-12 <= values).all()
    assert (values <= upper + 1e-12).all()
    assert bracket.size() <= (d + 2) / k


@pytest.mark.parametrize("method", METHODS)
def test_the_count_covers_the_brackets_that_occur(method):
    brackets = [
        bracket_of([0.2, 0.7], [a / 24, b / 24], 2, method=method)
        for a in range(25)
        for b in range(25 - a)
    ]
    different = {(*bracket.lower, *bracket.upper) for bracket in brackets}
    assert 3 <= len(different) <= np.exp(log_bracket_count(2, 1, method=method))


@pytest.mark.parametrize(("depth", "d"), [(1, 1), (5, 1), (4, 2), (3, 3)])
def test_the_dyadic_count_is_a_little_above_the_product_of_binomials(depth, d):
    k = 2**depth
    lengths = [index & -index for index in range(1, k + 1)]
    shapes = product([lengths.count(length) for length in set(lengths)], repeat=d)
    exact = sum(log(comb(prod(shape) + k * depth**d, prod(shape))) for shape in shapes)
    assert exact <= log_bracket_count(k, d, method="dyadic") <= 2 * exact


def test_size_is_a_norm_of_the_difference():
    assert Bracket(np.zeros(2), np.array([0.6, 0.8])).size(2) == pytest.approx(0.5**0.5)


def test_a_packing_consists_of_distribution_functions_as_far_apart_as_its_words():
    words = np.array(list(product([0, 1], repeat=5)))
    values = staircase_packing(words)
    assert (np.diff(values, prepend=0, append=1) >= 0).all()
    distances = np.abs(values[:, None] - values).mean(axis=2)
    assert distances == pytest.approx((words[:, None] != words).sum(axis=2) / 25)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bracket_of([1.5], [1], 4), "outside"),
        (lambda: bracket_of([0.5], [2], 4), "at most 1"),
        (lambda: bracket_of([0.5], [0.5, 0.5], 4), "one number for each"),
        (lambda: bracket_of([0.5], [1], 6, method="dyadic"), "power of 2"),
        (lambda: bracket_of([[0.5] * 3], [1], 1024), "limit"),
        (lambda: bracket_of([0.5], [1], 4).at([[0.5, 0.5]]), "columns"),
        (lambda: log_bracket_count(2**600, 2), "1e300"),
        (lambda: staircase_packing([[0, 2]]), "zeros and ones"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
