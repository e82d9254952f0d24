import warnings

import numba
import numpy as np
import pytest
from scipy.optimize import nnls

import densitylab as dl
from densitylab.smu.solver import column_generation, corner_search, quadratic, sliding, tree_design
from densitylab.smu.solver.certificate import largest_gradient
from densitylab.smu.solver.plane_sweep import PlaneSweep
from densitylab.smu.solver.quadratic import nonnegative_descent
from densitylab.smu.solver.space_design import SpaceDesign, sorted_along_axes
from densitylab.smu.solver.table_design import TableDesign
from densitylab.smu.solver.tree import build_tree
from densitylab.smu.solver.tree_design import TreeDesign
from smu_oracles import SAMPLES, assert_true_certificate, certificate, log_density

KINDS = ["exponential", "rounded", "hyperbola", "all doubles", "mixed columns"]


def distinct_points(rng, kind, n, d):
    return np.unique(SAMPLES[kind](rng, (n, d)), axis=0)


def dense_design(points, corners):
    x = points[:, None]
    return (np.minimum(x, corners) / corners).prod(axis=2) * (x <= corners).all(axis=2)


@pytest.mark.parametrize("d", [2, 3, 4, 5])
@pytest.mark.parametrize("kind", KINDS)
def test_designs_multiply_like_the_dense_matrix(kind, d):
    rng = np.random.default_rng(0)
    points = distinct_points(rng, kind, 200, d)
    tree, order = build_tree(points)
    points = points[order]
    atoms = rng.permutation(np.unique(np.maximum(points[:30], points[-30:]), axis=0))
    dense, z, u = dense_design(points, atoms), rng.random(len(atoms)), rng.random(len(points))
    table = [TableDesign(points.T.copy(), atoms)] if d < 5 else []
    space = [SpaceDesign(tree, sorted_along_axes(points), atoms)] if d == 3 else []
    for design in [TreeDesign(tree, atoms), *table, *space]:
        np.testing.assert_allclose(design.fitted(z), dense @ z, atol=1e-300)
        np.testing.assert_allclose(design.gradient(u), u @ dense, atol=1e-300)
        np.testing.assert_allclose(
            np.triu(design.gram(u)), np.triu(dense.T * u @ dense), atol=1e-300
        )


@pytest.mark.parametrize("kind", KINDS)
def test_the_sweep_gives_the_gradient_at_each_point(kind):
    rng = np.random.default_rng(0)
    points = distinct_points(rng, kind, 300, 2)
    u = rng.random(len(points))
    np.testing.assert_allclose(PlaneSweep(points).gradient(u), u @ dense_design(points, points))


@pytest.mark.parametrize(("n", "d"), [(60, 2), (20, 3), (9, 4)])
@pytest.mark.parametrize("kind", KINDS)
def test_branch_and_bound_finds_the_largest_gradient_on_the_grid(kind, n, d):
    rng = np.random.default_rng(0)
    for _ in range(10):
        points = distinct_points(rng, kind, n, d)
        u = 1 + rng.random(len(points))
        grid = np.stack(np.meshgrid(*points.T), axis=-1).reshape(-1, d)
        largest = (u @ dense_design(points, grid)).max()
        assert largest <= largest_gradient(points, u, lambda: None) <= largest * (1 + 1e-9)


@pytest.mark.parametrize("exchanges", [1, quadratic.MAX_EXCHANGES])
@pytest.mark.parametrize("many_drops", [0, quadratic.MANY_DROPS])
def test_the_quadratic_step_descends_with_dependent_and_negligible_columns(
    monkeypatch, many_drops, exchanges
):
    monkeypatch.setattr(quadratic, "MANY_DROPS", many_drops)
    monkeypatch.setattr(quadratic, "MAX_EXCHANGES", exchanges)
    rng = np.random.default_rng(0)
    for _ in range(200):
        design = (
            rng.random((15, 25)) * (rng.random((15, 25)) < 0.4) * 10.0 ** rng.choice([0, -8], 25)
        )
        design[:, 0], start = 1, rng.dirichlet(np.ones(25))
        start[rng.integers(10, 26) :] = 0
        scaled = design / (design @ start)[:, None]
        hessian, target = scaled.T @ scaled / 15, 2 * scaled.mean(axis=0) - 1
        z = nonnegative_descent(np.triu(hessian), target, start, lambda: None)
        assert z.min() >= 0
        assert z @ (hessian @ z / 2 - target) < start @ (hessian @ start / 2 - target)
        np.testing.assert_allclose((hessian @ z)[z > 0], target[z > 0], atol=1e-7)


def test_a_contest_among_all_variables_finds_the_nonnegative_least_squares_solution():
    rng = np.random.default_rng(0)
    for _ in range(50):
        design, observed = rng.random((60, 20)), rng.random(60)
        z = nonnegative_descent(design.T @ design, observed @ design, np.zeros(20), lambda: None)
        np.testing.assert_allclose(z, nnls(design, observed)[0], atol=1e-9)


@pytest.mark.filterwarnings("ignore::densitylab.ModelFitWarning")
@pytest.mark.parametrize(("n", "d"), [(400, 2), (60, 3), (20, 4)])
@pytest.mark.parametrize("kind", KINDS)
def test_work_in_small_pieces_is_true_and_the_same_on_any_number_of_threads(
    monkeypatch, kind, n, d
):
    monkeypatch.setattr(corner_search, "WORK_PER_CALL", 500)
    monkeypatch.setattr(sliding, "POINTS_PER_TASK", 100)
    monkeypatch.setattr(column_generation, "FEWEST_POINTS", 0)
    monkeypatch.setattr(tree_design, "ENTRIES_PER_CALL", 500)
    x = SAMPLES[kind](np.random.default_rng(0), (n, d))
    for method in ("exact", "exemplar"):
        fits = []
        for threads in (1, 3):
            monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
            fits.append(dl.smu_mle(x, method=method))
        assert_true_certificate(fits[0], x)
        np.testing.assert_array_equal(fits[0].density.atoms, fits[1].density.atoms)
        np.testing.assert_array_equal(fits[0].density.weights, fits[1].density.weights)


@pytest.mark.filterwarnings("ignore::densitylab.ModelFitWarning")
@pytest.mark.parametrize("cells_per_point", [0, 10**9])
@pytest.mark.parametrize(("n", "d"), [(25, 3), (12, 4), (7, 5)])
@pytest.mark.parametrize("kind", SAMPLES)
def test_the_table_and_the_search_both_reach_the_optimum(monkeypatch, kind, n, d, cells_per_point):
    monkeypatch.setattr(column_generation, "CELLS_PER_POINT", cells_per_point)
    x = SAMPLES[kind](np.random.default_rng(0), (n, d))
    assert_true_certificate(dl.smu_mle(x), x)


@pytest.mark.parametrize(("n", "d"), [(600, 2), (70, 3), (22, 4)])
@pytest.mark.parametrize("kind", SAMPLES)
def test_the_search_bounds_a_gradient_that_is_nearly_flat(kind, n, d):
    """Near the optimum many corners almost tie, so a line that is wrongly dropped would show."""
    rng = np.random.default_rng(1)
    points = distinct_points(rng, kind, n, d)
    with warnings.catch_warnings(action="ignore", category=dl.ModelFitWarning):
        density = dl.smu_mle(points).density
    weights = rng.uniform(0.95, 1.05, len(points))
    log_fitted = log_density(density, points) + np.log(points).sum(axis=1)
    demand = weights / weights.sum() / np.exp(log_fitted)
    largest = np.exp(certificate(density, points, weights))
    assert largest_gradient(points, demand, lambda: None) == pytest.approx(
        max(largest, 1), rel=1e-9
    )
    batches = corner_search.CornerSearch(points).search(demand, 1.0)
    assert max(found.bound for found in batches) >= largest * (1 - 1e-11)
