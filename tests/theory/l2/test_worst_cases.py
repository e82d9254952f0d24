from math import inf

import numpy as np
import pytest

from densitylab.theory.l2.moments import gauss_rule, moments
from densitylab.theory.l2.rates import Smoothness
from densitylab.theory.l2.rough_densities import alternating_bumps, uniform_sum
from densitylab.theory.l2.spline_trains import train_bias
from densitylab.theory.l2.worst_cases import worst_case

DENSE, SPARSE = Smoothness(0.5, inf), Smoothness(0.5, 1)
CLASSES = [DENSE, SPARSE, Smoothness(0.3, 4), Smoothness([1, 0.5], 3), Smoothness([1, 0.5], 1.5)]


def knots(case, axis=0):
    plateau = -np.arange(case.order, 0, -1) * case.mass ** (-1 / len(case.widths))
    return np.append(plateau, case.widths[axis] * np.arange(2 * case.pairs + case.order))


def test_the_bias_of_a_train_agrees_with_quadrature():
    rng = np.random.default_rng(0)
    for _ in range(40):
        pairs, spline_order, order = rng.integers(1, 4, 3).tolist()
        width, contrast, h = rng.uniform(0.1, 2), rng.random(), 10 ** rng.uniform(-1.5, 1)
        pdf = alternating_bumps(pairs, width, order=spline_order, contrast=contrast).pdf
        expected = moments(pdf, width * np.arange(2 * pairs + spline_order), h, order=order)
        shape = {"spline_order": spline_order, "contrast": contrast, "order": order}
        found = train_bias(h, cells=2 * pairs, width=width, **shape)
        assert found == pytest.approx(expected.squared_bias, rel=1e-6)


def test_a_single_bump_is_a_sum_of_uniforms():
    expected = moments(uniform_sum(3).pdf, range(4), 0.4).squared_bias
    assert train_bias(0.4, cells=1, width=1, spline_order=3) == pytest.approx(expected)


def test_an_endless_train_loses_just_its_oscillation_to_a_wide_kernel():
    found = train_bias(1e-20, cells=10**60, width=1e-60, contrast=0.5)
    assert found == pytest.approx(0.25 / 3, rel=1e-12)


@pytest.mark.parametrize("h", [0.001, 0.02, 0.37])
@pytest.mark.parametrize(("smoothness", "resolution"), [(DENSE, 0.2), (SPARSE, 0.01)])
def test_the_block_carries_the_bias(smoothness, resolution, h):
    case = worst_case(smoothness, resolution)
    expected = moments(case.density.pdf, knots(case), h).squared_bias
    assert case.squared_bias(h) == pytest.approx(
        expected, rel=1e-6 if case.mass == 1 else case.mass
    )


@pytest.mark.parametrize("smoothness", CLASSES, ids=repr)
def test_integrals_and_samples_agree_with_the_pdf(smoothness):
    case = worst_case(smoothness, 0.1)
    f, d = case.density, smoothness.dimension
    nodes, weights = zip(*(gauss_rule(knots(case, axis)) for axis in range(d)), strict=True)
    points = np.stack(np.meshgrid(*nodes, indexing="ij"), axis=-1).squeeze()
    values, weights = f.pdf(points), np.outer(*weights) if d == 2 else weights[0]
    integrals = [np.sum(weights * values**power) for power in (1, 2, 3)]
    assert integrals == pytest.approx([1, f.squared_norm, f.cube_integral])
    heights = f.pdf(f.sample(20_000, rng=0))
    assert abs(heights.mean() - f.squared_norm) < 4 * heights.std() / np.sqrt(len(heights))


@pytest.mark.parametrize("smoothness", CLASSES, ids=repr)
def test_the_norm_and_what_the_contrast_adds_to_it_follow_the_rate(smoothness):
    def scaled(resolution):
        norms = [
            worst_case(smoothness, resolution, contrast=contrast).density.squared_norm ** 0.5
            for contrast in (0, 0.5)
        ]
        return np.array([norms[0], norms[1] - norms[0]]) / resolution ** float(smoothness.exponent)

    assert scaled(1e-12) == pytest.approx(scaled(1e-30), rel=0.01)
    assert scaled(1e-30).min() > 0.01


@pytest.mark.parametrize(("smoothness", "r"), [(DENSE, inf), (SPARSE, 1), (Smoothness(0.3, 4), 4)])
def test_the_seminorm_does_not_move_with_the_resolution(smoothness, r):
    def seminorm(resolution):
        case = worst_case(smoothness, resolution)
        step, (x, weights) = case.widths[0], gauss_rule(knots(case))
        change = np.abs(case.density.pdf(x + step) - case.density.pdf(x))
        size = change.max() if r == inf else (weights @ change**r) ** (1 / r)
        return size / step ** float(smoothness.beta[0])

    coarse, fine = (1e-3, 1e-5) if r == 1 else (0.1, 0.01)
    assert seminorm(coarse) == pytest.approx(seminorm(fine), rel=0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: worst_case(Smoothness(1.5, 2), 0.1), "fixed member"),
        (lambda: worst_case(Smoothness(0.5, [1, 3]), 0.1), "one side"),
        (lambda: worst_case(DENSE, 0), "resolution must"),
        (lambda: worst_case(DENSE, 1e-10).density.sample(1), "too many"),
        (lambda: worst_case(CLASSES[-1], 0.1).squared_bias(0.1), "one dimension"),
        (lambda: train_bias(0.1, cells=3, width=1, contrast=0.5), "even"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
