import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import densitylab as dl
from smu_oracles import SAMPLES, log_density


def mixture(rng, k, d, kind="exponential"):
    return dl.SMUDensity(SAMPLES[kind](rng, (k, d)), rng.dirichlet(np.ones(k)))


# The two sizes take the two routes: a visit to every atom, and a table on the atoms' grid.
@pytest.mark.parametrize("points", [20, 30_000])
@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize("kind", ["exponential", "few values", "all doubles", "subnormal"])
def test_logpdf_and_cdf_follow_their_definitions(kind, d, points):
    rng = np.random.default_rng(d)
    p = mixture(rng, 12, d, kind)
    x = np.concatenate([SAMPLES[kind](rng, (points, d)), p.atoms])
    np.testing.assert_allclose(p.logpdf(x), log_density(p, x), atol=1e-11)
    shares = (np.minimum(x[:, None], p.atoms) / p.atoms).prod(axis=2)
    np.testing.assert_allclose(p.cdf(x), shares @ p.weights, atol=1e-14)


def test_edges_of_the_support():
    p = dl.SMUDensity([[1, 2]], [1])
    x = [[0, 0], [1, 2], [-1, 1], [1, np.nextafter(2, 3)], [np.inf, 1]]
    np.testing.assert_allclose(p.pdf(x), [0.5, 0.5, 0, 0, 0])
    np.testing.assert_allclose(p.cdf(x), [0, 1, 0, 1, 0.5])


def test_shapes_follow_the_points():
    line, plane = dl.SMUDensity([2], [1]), dl.SMUDensity([[2, 2]], [1])
    assert np.shape(line.pdf(1)) == np.shape(plane.pdf([1, 1])) == ()
    assert line.pdf(np.ones((3, 4))).shape == plane.cdf(np.ones((3, 4, 2))).shape == (3, 4)
    assert plane.pdf(np.empty((0, 2))).shape == (0,)
    with pytest.raises(ValueError, match="2 axes"):
        plane.pdf([1, 1, 1])


def test_samples_follow_the_distribution_function():
    rng = np.random.default_rng(0)
    p = mixture(rng, 6, 3)
    x = p.sample(50_000, rng=1)
    np.testing.assert_array_equal(x, p.sample(50_000, rng=1))
    for corner in rng.exponential(size=(10, 3)):
        inside = int((x <= corner).all(axis=1).sum())
        assert binomtest(inside, len(x), p.cdf(corner)).pvalue > 1e-5


def test_a_marginal_is_the_distribution_with_the_other_axes_left_free():
    rng = np.random.default_rng(0)
    p, x = mixture(rng, 20, 3, "rounded"), rng.exponential(size=(30, 2))
    free = np.column_stack([x[:, 1], np.full(30, np.inf), x[:, 0]])
    np.testing.assert_allclose(p.marginal([2, 0]).cdf(x), p.cdf(free))
    for axes in ([], [0, 0], [3], "p"):
        with pytest.raises(ValueError, match="ax"):
            p.marginal(axes)


def test_named_columns_are_matched_by_name():
    p = dl.SMUDensity(pd.DataFrame({"a": [1], "b": [4]}), [1])
    assert p.pdf(pd.DataFrame({"b": [3], "a": [0.5]})) == [0.25]
    assert p.marginal("b").atoms == [[4]]
    with pytest.raises(ValueError, match="only in part"):
        p.pdf(pd.DataFrame({"b": [3], "c": [0.5]}))


@pytest.mark.parametrize(
    ("atoms", "weights", "message"),
    [
        ([1, 0], [0.5, 0.5], "not positive"),
        ([1, 2], [1, 1], "sum to 2"),
        ([1, 2], [1], "one weight"),
    ],
)
def test_a_bad_mixture_is_refused(atoms, weights, message):
    with pytest.raises(ValueError, match=message):
        dl.SMUDensity(atoms, weights)


@pytest.mark.parametrize("d", [2, 3])
def test_a_million_points_need_no_matrix_of_points_by_atoms(d):
    p = mixture(np.random.default_rng(0), 300, d)
    x = p.sample(10**6, rng=0)
    tracemalloc.start()
    assert (p.pdf(x) > 0).all()
    assert (p.cdf(x) <= 1).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(x) * len(p.atoms) / 2
