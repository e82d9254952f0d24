from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from scipy import stats

from densitylab.theory.smu.bump_density import BumpDensity
from densitylab.theory.smu.bump_family import BumpFamily

FAMILY = BumpFamily(2, 4)
ZERO, ONE = (BumpDensity(FAMILY, np.full(32, bit)) for bit in (0, 1))


def quadrature(cells, d=2, order=6, start=0.0):
    nodes, weights = np.polynomial.legendre.leggauss(order)
    x = ((np.arange(cells)[:, None] + (nodes + 1) / 2) / cells).ravel()
    w = np.tile(weights / 2 / cells, cells) * (x > start)
    points, masses = (np.stack(np.meshgrid(*[a] * d), -1).reshape(-1, d) for a in (x, w))
    return points, masses.prod(axis=1)


@pytest.mark.parametrize(("d", "m"), [(1, 6), (2, 0), (2, 40), (3, 60), (4, 16)])
def test_levels_are_those_found_by_brute_force(d, m):
    expected = [k for k in product(range(m, -1, -2 * d), repeat=d) if sum(k) == m]
    assert BumpFamily(d, m).levels == expected
    assert BumpFamily(d, m).level_count == len(expected)


def test_exact_values():
    for point, values in [
        ([0, 0], [F(11, 8)] * 2),
        ([1, 1], [F(7, 8)] * 2),
        ([F(1, 64), F(1, 4)], [F(637, 512), F(81545, 65536)]),
        ([F(1, 64), F(1, 64)], [F(11137, 8192), F(182474467, 134217728)]),
        ([F(3, 2), 0], [0, 0]),
    ]:
        exact = [ZERO.exact_pdf(point), ONE.exact_pdf(point)]
        assert exact == values
        assert all(isinstance(value, F) for value in exact)
    assert BumpDensity(BumpFamily(2, 0), [1]).exact_pdf([F(1, 4)] * 2) == F(2377, 2048)
    assert BumpFamily(2, 0).bit_distance == F(1, 176400)
    assert FAMILY.bit_distance == F(1, 2890137600)


def test_exact_gram_matrix():
    gram = FAMILY.correlations()
    off = gram - np.eye(32, dtype=int)
    signs = np.tile([-1] * 3 + [1] * 10 + [-1] * 3, 2)
    assert gram.sum() * FAMILY.bit_distance == F(16777217, 1515264462028800)
    assert signs @ off @ signs / 32 == abs(off).sum() / 32 == F(466489, 67108864)
    assert abs(off).sum(axis=1).max() == F(250661, 16777216)
    extremes = np.linalg.eigvalsh(off.astype(float))[[0, -1]]
    assert extremes == pytest.approx([-78719 / 8388608, 78719 / 8388608], rel=1e-12)


def test_eigenvalues_at_resolution_eight():
    eigenvalues = np.linalg.eigvalsh(BumpFamily(2, 8).correlations().astype(float))
    assert len(eigenvalues) == 768
    assert eigenvalues[[0, -1]] == pytest.approx([0.986729, 1.013271], abs=5e-7)


@pytest.mark.parametrize(("d", "m"), [(1, 4), (2, 4), (2, 8), (3, 6)])
def test_rows_obey_the_proven_bound(d, m):
    family = BumpFamily(d, m)
    rows = abs(family.correlations().astype(float)).sum(axis=1)
    assert rows.max() - 1 <= family.overlap_bound < 1


def test_divergences_by_quadrature():
    x, w = quadrature(16)
    f, g = ONE.pdf(x), ZERO.pdf(x)
    assert w @ (np.sqrt(f) - np.sqrt(g)) ** 2 == pytest.approx(2.7990586e-9, rel=1e-7, abs=0)
    assert w @ (f * np.log1p((f - g) / g) - f + g) == pytest.approx(5.5981169e-9, rel=1e-7, abs=0)


@pytest.mark.parametrize(("d", "m"), [(1, 4), (2, 4), (2, 8), (3, 0)])
def test_random_members_are_mixtures_with_the_stated_geometry(d, m):
    family, rng = BumpFamily(d, m), np.random.default_rng(0)
    first, second = (BumpDensity(family, rng.random(family.bit_count)) for _ in range(2))
    x, w = quadrature(2**m, d, order=4)
    heights, mixing = first.pdf(x), first.mixing_density(x)
    assert w @ heights == pytest.approx(1, rel=1e-12)
    assert family.floor <= heights.min() < heights.max() <= family.ceiling
    assert mixing.min() >= 0
    assert w @ mixing + family.floor == pytest.approx(1, rel=1e-12)
    change = first.bits - second.bits
    expected = change @ family.correlations().astype(float) @ change * family.bit_distance
    assert w @ (heights - second.pdf(x)) ** 2 == pytest.approx(expected, rel=1e-7, abs=0)


def test_the_density_is_the_mixture_of_its_mixing_distribution():
    density = BumpDensity(FAMILY, np.arange(32) % 3 / 2)
    theta, w = quadrature(64, order=2, start=13 / 64)
    mixture = 7 / 8 + w @ (density.mixing_density(theta) / theta.prod(axis=1))
    assert density.pdf([[13 / 64] * 2])[0] == pytest.approx(mixture, rel=1e-12)


def test_samples_follow_the_density_and_see_its_bump():
    density = BumpDensity(BumpFamily(1, 0), [1])
    x = density.sample(200_000, rng=0)[:, 0]
    assert stats.kstest(x, lambda t: t * (5 - t) / 4 - (t * (1 - t)) ** 2 / 4).pvalue > 1e-3
    assert stats.kstest(x, lambda t: t * (5 - t) / 4).pvalue < 1e-9
    points, w = quadrature(16)
    sample = ONE.sample(100_000, rng=0)
    assert sample.prod(axis=1).mean() == pytest.approx(
        w @ (ONE.pdf(points) * points.prod(axis=1)), abs=3e-3
    )
    assert np.array_equal(sample, ONE.sample(100_000, rng=0))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BumpFamily(2, 6), "multiple of 4"),
        (lambda: BumpFamily(0, 0), "dimension"),
        (lambda: BumpFamily(2, 12).correlations(), "lower resolution"),
        (lambda: BumpFamily(20, 1000).levels, "lower resolution"),
        (lambda: BumpDensity(FAMILY, [1, 0]), "shape"),
        (lambda: BumpDensity(FAMILY, [2] * 32), "outside"),
        (lambda: ONE.pdf([0.5, 0.5]), "shape"),
        (lambda: ONE.pdf([[0.5, np.nan]]), "missing"),
        (lambda: ONE.sample(10**9), "n must"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
