import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

import densitylab as dl
from densitylab.smu import evaluation
from densitylab.theory.smu.mixtures import quarter_circle


def l_shape(rng):
    x = rng.random((4000, 2))
    return x[x.min(axis=1) < 0.2]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: dl.datasets.faithful(),
        lambda rng: rng.beta(5, 1, 100),
        lambda rng: rng.beta(2, 1, (500, 2)),
        lambda rng: rng.beta(3, 1, (300, 3)),
        lambda rng: false_discovery_control(dl.datasets.golub_pvalues(), axis=0),
        l_shape,
    ],
)
def test_data_that_the_model_does_not_suit_gets_a_warning(draw):
    with pytest.warns(dl.ModelFitWarning, match="does not describe the data"):
        fit = dl.smu_mle(draw(np.random.default_rng(0)))
    assert "TOO LARGE" in repr(fit)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: dl.datasets.golub_pvalues(),
        lambda rng: dl.datasets.hedenfalk_pvalues().p,
        lambda rng: quarter_circle().sample(400, rng=rng),
        lambda rng: rng.random((300, 3)),
        lambda rng: rng.geometric(0.4, (5000, 2)),
        lambda rng: [[1, 2]],
    ],
)
def test_data_that_it_suits_gets_none(draw):
    with warnings.catch_warnings(action="error"):
        fit = dl.smu_mle(draw(np.random.default_rng(0)))
    assert f"{fit.cdf_distance:.3f} (alarm at" in repr(fit)


@pytest.mark.filterwarnings("ignore::densitylab.ModelFitWarning")
@pytest.mark.parametrize(("d", "share"), [(1, 1 - 1e-12), (2, 0.85)])
def test_the_distance_is_near_its_maximum_over_the_whole_grid(d, share):
    x = np.random.default_rng(0).gamma(2, size=(150, d))
    fit = dl.smu_mle(x)
    grid = np.stack(np.meshgrid(*x.T), axis=-1).reshape(-1, d)
    largest = np.abs(fit.density.cdf(grid) - (x <= grid[:, None]).all(2).mean(1)).max()
    assert share * largest <= fit.cdf_distance <= largest + 1e-12
    drawn = fit.plot_diagnostic().lines[-1].get_ydata()
    assert np.abs(drawn).max() == fit.cdf_distance


def test_a_score_counts_the_points_of_density_zero():
    fit = dl.smu_mle([[0.5, 0.5]])
    held_out = [[0.1, 0.1], [0.1, 0.9], [0.9, 0.9]]
    assert fit.score(held_out) == dl.HeldOutScore(-np.inf, zero_density=2, n=3)
    blended = fit.score(held_out, blend=0.1, upper=1)
    assert blended.log_likelihood == pytest.approx(np.log([3.7, 0.1, 0.1]).mean())
    assert blended.zero_density == 2
    assert fit.score(held_out, weights=[2, 0, 0]).log_likelihood == pytest.approx(np.log(4))


def test_a_score_matches_columns_by_name():
    x = pd.DataFrame(np.random.default_rng(0).exponential([1, 50], (200, 2)), columns=["a", "b"])
    fit = dl.smu_mle(x)
    assert fit.score(x[["b", "a"]]).log_likelihood == pytest.approx(fit.log_likelihood)
    assert fit.score(x.assign(note="text", c=-1)) == fit.score(x)
    with pytest.raises(ValueError, match="2 columns"):
        fit.score(x["a"].to_numpy())
    with pytest.raises(ValueError, match="Rename"):
        dl.smu_mle(x["a"]).score(x["b"])


@pytest.mark.parametrize("visits_per_cell", [1e-6, 1e6])
@pytest.mark.parametrize("d", [2, 3])
def test_the_empirical_distribution_is_a_count_by_either_route(monkeypatch, d, visits_per_cell):
    monkeypatch.setattr(evaluation, "VISITS_PER_CELL", visits_per_cell)
    rng = np.random.default_rng(0)
    rows, weights = rng.integers(1, 30, (500, d)).astype(float), rng.dirichlet(np.ones(500))
    x = rng.integers(1, 25, (40, d)).astype(float)
    np.testing.assert_allclose(
        evaluation.empirical_distribution(rows, weights, x), (rows <= x[:, None]).all(2) @ weights
    )
