import numpy as np
import pytest

import densitylab as dl
from densitylab.smu.solver import corner_search
from densitylab.smu.solver.certificate import largest_gradient
from densitylab.smu.solver.plane_design import PlaneDesign
from densitylab.smu.solver.plane_sweep import PlaneSweep
from densitylab.smu.solver.quadratic import nonnegative_descent
from densitylab.smu.solver.tree import build_tree
from densitylab.smu.solver.tree_design import TreeDesign
from smu_oracles import SAMPLES, assert_true_certificate

KINDS = ["exponential", "rounded", "hyperbola", "all doubles", "mixed columns"]


def distinct_points(rng, kind, n, d):
    return np.unique(SAMPLES[kind](rng, (n, d)), axis=0)


def dense_design(points, corners):
    x = points[:, None]
    return (np.minimum(x, corners) / corners).prod(axis=2) * (x <= corners).all(axis=2)


@pytest.mark.parametrize("d", [2, 3, 5])
@pytest.mark.parametrize("kind", KINDS)
def test_designs_multiply_like_the_dense_matrix(kind, d):
    rng = np.random.default_rng(0)
    points = distinct_points(rng, kind, 200, d)
    tree, order = build_tree(points)
    points = points[order]
    atoms = np.unique(np.maximum(points[:30], points[-30:]), axis=0)
    dense, z, u = dense_design(points, atoms), rng.random(len(atoms)), rng.random(len(points))
    plane = [PlaneDesign(points.T.copy(), atoms)] if d == 2 else []
    for design in [TreeDesign(tree, atoms), *plane]:
        np.testing.assert_allclose(design.fitted(z), dense @ z, atol=1e-300)
        np.testing.assert_allclose(design.gradient(u), u @ dense, atol=1e-300)
        np.testing.assert_allclose(design.gram(u), dense.T * u @ dense, atol=1e-300)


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


def test_the_quadratic_step_descends_even_with_dependent_and_negligible_columns():
    rng = np.random.default_rng(0)
    for _ in range(200):
        design = (
            rng.random((15, 25)) * (rng.random((15, 25)) < 0.4) * 10.0 ** rng.choice([0, -8], 25)
        )
        design[:, 0], start = 1, rng.dirichlet(np.ones(25))
        scaled = design / (design @ start)[:, None]
        hessian, target = scaled.T @ scaled / 15, 2 * scaled.mean(axis=0) - 1
        z = nonnegative_descent(hessian, target, start, lambda: None)
        assert z.min() >= 0
        assert z @ (hessian @ z / 2 - target) < start @ (hessian @ start / 2 - target)
        np.testing.assert_allclose((hessian @ z)[z > 0], target[z > 0], atol=1e-7)


@pytest.mark.filterwarnings("ignore::densitylab.ModelFitWarning")
@pytest.mark.parametrize(("n", "d"), [(400, 2), (60, 3), (20, 4)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_search_is_still_true_in_strips_and_with_crowded_boxes(monkeypatch, kind, n, d):
    monkeypatch.setattr(corner_search, "LOG2_LARGE_GRID", 0)
    x = SAMPLES[kind](np.random.default_rng(0), (n, d))
    for method in ("exact", "exemplar"):
        assert_true_certificate(dl.smu_mle(x, method=method), x)
