import numpy as np
import pytest

import densitylab as dl
from densitylab.theory.l2.densities import named
from densitylab.theory.smu.smooth_mixtures import ProductDensity
from smu_oracles import SAMPLES, distances


def two_mixtures(kind, k, d):
    rng = np.random.default_rng(d)
    return [dl.SMUDensity(SAMPLES[kind](rng, (k, d)), rng.dirichlet(np.ones(k))) for _ in "pq"]


@pytest.mark.parametrize(("k", "d"), [(50, 1), (20, 2), (7, 3), (4, 4)])
@pytest.mark.parametrize("kind", ["exponential", "few values", "antichain", "all doubles"])
def test_exact_distances_agree_with_a_sum_over_all_cells(kind, k, d):
    p, q = two_mixtures(kind, k, d)
    found = dl.hellinger_squared(p, q), dl.total_variation(p, q)
    np.testing.assert_allclose(found, distances(p, q), atol=1e-11)
    assert dl.hellinger_squared(p, p) == pytest.approx(0, abs=1e-15)


@pytest.mark.parametrize("name", ["hellinger_squared", "total_variation"])
def test_the_monte_carlo_error_is_the_spread_of_its_estimates(name):
    p, q = two_mixtures("exponential", 10, 3)
    runs = [dl.monte_carlo_distance(p, q, distance=name, n=500, rng=seed) for seed in range(200)]
    scores = np.array([(value - getattr(dl, name)(p, q)) / error for value, error in runs])
    assert abs(scores.mean()) < 4 / np.sqrt(200)
    assert abs(scores.std() - 1) < 4 / np.sqrt(400)


@pytest.mark.parametrize(("atoms", "d"), [(44_000, 2), (1500, 3), (330, 4), (145, 5)])
def test_beyond_the_stated_size_the_estimate_is_offered(atoms, d):
    p, q = two_mixtures("exponential", round(0.55 * atoms), d)
    with pytest.raises(ValueError, match="monte_carlo_distance"):
        dl.hellinger_squared(p, q)
    assert 0 < dl.monte_carlo_distance(p, q, n=200, rng=0).estimate < 2


def test_a_distance_needs_two_densities_of_one_dimension():
    p = dl.SMUDensity([1], [1])
    with pytest.raises(ValueError, match=r"fit\.density"):
        dl.total_variation(dl.smu_mle([1]), p)
    with pytest.raises(ValueError, match="1 and 2 axes"):
        dl.total_variation(p, dl.SMUDensity([[1, 1]], [1]))


def test_a_smooth_density_may_stand_on_either_side():
    smooth, flat = ProductDensity(2, power=1), dl.SMUDensity([[1, 1]], [1])
    exact = 2 - 2 * (2 * np.sqrt(2) / 3) ** 2
    for p, q in ((smooth, flat), (flat, smooth)):
        assert dl.hellinger_squared(p, q) == pytest.approx(exact)
        estimate, error = dl.monte_carlo_distance(p, q, rng=0)
        assert abs(estimate - exact) < 4 * error
        with pytest.raises(ValueError, match="monte_carlo_distance"):
            dl.total_variation(p, q)


def test_axes_match_by_name_unless_the_names_are_unrelated():
    p = dl.SMUDensity([[1, 4]], [1], columns="ab")
    assert dl.total_variation(p, dl.SMUDensity([[4, 1]], [1], columns="ba")) == 0
    assert dl.total_variation(p.marginal("a"), p.marginal("b")) == 1.5
    with pytest.raises(ValueError, match="only in part"):
        dl.total_variation(p, dl.SMUDensity([[4, 1]], [1], columns="bc"))


def test_a_density_whose_samples_are_plain_vectors_has_an_estimated_distance():
    exponential, flat = named("exponential"), dl.SMUDensity([1], [1])
    exact = 2 - 4 * (1 - np.exp(-0.5))
    for p, q in ((exponential, flat), (flat, exponential)):
        estimate, error = dl.monte_carlo_distance(p, q, n=10_000, rng=0)
        assert abs(estimate - exact) < 4 * error
