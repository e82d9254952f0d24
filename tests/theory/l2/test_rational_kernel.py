from fractions import Fraction
from functools import reduce

import numpy as np
import pytest

from densitylab.l2.kernel import kernel_of_order
from densitylab.theory.l2.piecewise import gauss_rule
from densitylab.theory.l2.rational_kernel import (
    cell_integrals,
    kernel_moment,
    pair_kernel_moment,
    squared_bias,
)


@pytest.mark.parametrize("order", range(1, 7))
def test_moments_agree_with_quadrature_of_the_estimators_kernel(order):
    kernel, (u, weights) = kernel_of_order(order), gauss_rule(np.arange(-12, 13) / 2)
    for power in range(7):
        single, double = kernel_moment(power, order=order), pair_kernel_moment(power, order=order)
        assert weights @ (u**power * kernel.k(u)) == pytest.approx(float(single), abs=1e-8)
        assert weights @ (u**power * kernel.t(u[:, None])) == pytest.approx(float(double), abs=1e-8)


@pytest.mark.parametrize("order", range(1, 21))
def test_t_has_twice_as_many_vanishing_moments_as_k(order):
    def first_nonzero(moment):
        return next(power for power in range(1, 99) if moment(power, order=order))

    assert first_nonzero(kernel_moment) == order + order % 2
    assert first_nonzero(pair_kernel_moment) == 2 * first_nonzero(kernel_moment)


@pytest.mark.parametrize("seed", range(6))
def test_lemma_1_holds_for_random_step_functions(seed):
    rng = np.random.default_rng(seed)
    d, order = 1 + seed % 3, 1 + seed // 3
    edges = [np.cumsum(rng.integers(1, 4, size=3)).tolist() for _ in range(d)]
    hs = [Fraction(int(rng.integers(1, 4)), 1 + (d < 3)) * 2 for _ in range(d)]
    heights = rng.integers(-5, 9, size=(2,) * d)
    matrices = [cell_integrals(ends, h, order=order) for ends, h in zip(edges, hs, strict=True)]
    single, double = (reduce(np.kron, factors) for factors in zip(*matrices, strict=True))
    f, volumes = heights.ravel().astype(object), reduce(np.kron, map(np.diff, edges)).tolist()
    bias = squared_bias(heights, edges, hs, order=order)
    assert isinstance(bias, Fraction)
    assert f**2 @ volumes == f @ (2 * single - double) @ f + bias


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cell_integrals([0, 0.5], 1), "fractions"),
        (lambda: cell_integrals([0, 1], 0), "positive"),
        (lambda: cell_integrals([1, 1], 1), "increasing"),
        (lambda: cell_integrals(range(200), 1), "101"),
        (lambda: squared_bias([1, 2], [[0, 1]], [1]), "one more edge"),
        (lambda: squared_bias([[[[1]]]], [[0, 1]] * 4, [Fraction(1, 9)] * 4), "limit"),
        (lambda: kernel_moment(-1), "power"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
