"""Ways to hand Algorithm 1 to cvxpy in two dimensions, for finding the fastest that works.

Each returns the fitted density.
"""

from collections.abc import Callable

import cvxpy as cp
import numpy as np
from scipy import sparse

import densitylab as dl
from densitylab.common.types import Floats
from densitylab.smu.reference import critical_corners


def primal(x: Floats) -> dl.SMUDensity:
    """Solve for the weights of the corners that can matter."""
    corners, ratios = critical_corners(x)
    weights = cp.Variable(len(corners), nonneg=True)
    fitted = ratios.T @ weights
    cp.Problem(cp.Maximize(cp.sum(cp.log(fitted)) - cp.sum(weights))).solve(cp.CLARABEL)
    return _mixture(corners, weights.value)


def dual(x: Floats) -> dl.SMUDensity:
    """Solve the dual on those corners, with the solver's default steps."""
    corners, ratios = critical_corners(x)
    u = cp.Variable(len(x))
    constraint = ratios / len(x) @ u <= 1
    cp.Problem(cp.Maximize(cp.sum(cp.log(u))), [constraint]).solve(cp.CLARABEL)
    return _mixture(corners, constraint.dual_value)


def cumulative(x: Floats) -> dl.SMUDensity:
    """Solve the dual on the whole grid, with sparse recurrences for its cumulative sums."""
    n, ranks = len(x), x.argsort(axis=0).argsort(axis=0)
    corners = np.stack(np.meshgrid(*np.sort(x, axis=0).T, indexing="ij"), axis=-1).reshape(-1, 2)
    volumes = (corners / x.max(axis=0)).prod(axis=1)
    difference = sparse.eye_array(n) - sparse.eye_array(n, k=-1)
    placed = sparse.csr_array((np.ones(n), (ranks @ [n, 1], np.arange(n))), shape=(n * n, n))
    u, sums = cp.Variable(n), cp.Variable(n * n)
    constraints = [sums <= n * volumes, sparse.kron(difference, difference) @ sums == placed @ u]
    cp.Problem(cp.Maximize(cp.sum(cp.log(u))), constraints).solve(cp.CLARABEL)
    return _mixture(corners, constraints[0].dual_value * volumes)


def _mixture(corners: Floats, masses: Floats) -> dl.SMUDensity:
    masses = np.maximum(masses, 0)
    return dl.SMUDensity(corners, masses / masses.sum())


FORMS: dict[str, Callable[[Floats], dl.SMUDensity]] = {
    "primal": primal,
    "dual": dual,
    "dual, short steps": dl.smu_mle_cvxpy,
    "cumulative sums": cumulative,
}
