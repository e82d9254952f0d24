import numpy as np
import pytest

from densitylab.l2.kernel import kernel_of_order, largest_norm
from l2_oracles import t_kernel


def midpoints(order, per_unit):
    return (np.arange(order * per_unit) + 0.5) / per_unit


@pytest.mark.parametrize("order", [1, 2, 3, 6])
@pytest.mark.parametrize("d", [1, 3])
def test_t_is_the_printed_one(order, d):
    u = np.random.default_rng(0).normal(scale=order / 2, size=(500, d))
    expected = t_kernel(u, order)
    assert kernel_of_order(order).t(u) == pytest.approx(expected, abs=1e-12 * abs(expected).max())


@pytest.mark.parametrize("order", [2, 4, 6])
def test_k_has_mass_one_and_no_lower_moments(order):
    heights, edges = kernel_of_order(order).heights, np.arange(2 * order + 1) / 2
    moments = [2 * heights @ np.diff(edges ** (p + 1)) / (p + 1) for p in range(0, order + 1, 2)]
    assert moments[:-1] == pytest.approx([1] + [0] * (order // 2 - 1), abs=1e-10)
    assert abs(moments[-1]) > 0.1


@pytest.mark.parametrize(
    ("order", "d", "per_unit"), [(2, 1, 10_000), (5, 1, 4000), (2, 2, 200), (3, 2, 100), (2, 3, 40)]
)
def test_the_largest_norm_agrees_with_quadrature(order, d, per_unit):
    grid = np.stack(np.meshgrid(*[midpoints(order, per_unit)] * d), axis=-1)
    heights = abs(t_kernel(grid, order))
    expected = max(heights.max(), heights.mean() * (2 * order) ** d)
    assert largest_norm(order, d) == pytest.approx(expected, rel=1e-3)
