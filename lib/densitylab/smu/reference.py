"""Algorithm 1 of Kim and Guntuboyina in cvxpy. It shares no code with the solver."""

import numpy as np
from numpy.typing import ArrayLike

from densitylab.common.inputs import as_weights
from densitylab.common.types import Floats
from densitylab.smu.density import SMUDensity
from densitylab.smu.observations import as_observations, raised_to_floor

MAX_ENTRIES = 2 * 10**7  # points times grid corners: n = 270 for d = 2


def smu_mle_cvxpy(x: ArrayLike, *, weights: ArrayLike | None = None) -> SMUDensity:
    r"""Solve Algorithm 1 with a general convex solver, for teaching and as a reference.

    It builds the grid of all :math:`n^d` corners, and drops those whose box could shrink without
    losing a point. It then solves the dual problem, on which solvers are far more accurate:
    maximise :math:`\sum_i w_i \log u_i` subject to :math:`\sum_{x_i \le \theta} u_i \le V(\theta)`
    for every corner. The multipliers of those constraints are the mixing weights.

    It needs the extra ``reference``, takes many seconds at n = 200, and gives no certificate.

    Parameters
    ----------
    x : array_like, shape (n,) or (n, d)
        Positive observations. The grid's size times n may be at most 2e7.
    weights : array_like, shape (n,), optional
        Nonnegative weights of the rows.

    Returns
    -------
    SMUDensity
        Its log-likelihood is usually within 1e-6 of the optimum. Many of its weights are tiny
        where they should be 0.

    Examples
    --------
    >>> import densitylab as dl
    >>> x = [[2, 3], [3, 2]]
    >>> (1 / dl.smu_mle_cvxpy(x).pdf(x)).round(3)
    array([9., 9.])
    """
    import cvxpy as cp

    table = as_observations(x)
    points = raised_to_floor(table, None)
    masses = np.ones(len(points)) if weights is None else as_weights(weights, table)
    points, masses = points[masses > 0], masses[masses > 0] / masses.sum()
    corners, ratios = critical_corners(points)
    u = cp.Variable(len(points))
    constraint = ratios / len(points) @ u <= 1
    problem = cp.Problem(cp.Maximize(len(points) * masses @ cp.log(u)), [constraint])
    problem.solve(cp.CLARABEL, max_step_fraction=0.8)  # with longer steps it often fails
    mixing = np.maximum(constraint.dual_value, 0)
    return SMUDensity(corners, mixing / mixing.sum(), columns=table.columns)


def critical_corners(points: Floats) -> tuple[Floats, Floats]:
    """List the corners whose box cannot shrink, and each box's density at each point.

    A point's densities are scaled to have mean 1. That moves no optimum, and helps the solver.
    """
    axes = [np.unique(column) for column in points.T]
    if len(points) * np.prod([float(len(axis)) for axis in axes]) > MAX_ENTRIES:
        raise ValueError(
            f"The grid's size times n is above the limit of {MAX_ENTRIES:.0e}. Use smu_mle, "
            "which finds the same optimum without building the grid."
        )
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
    inside: np.ndarray = np.all(points <= grid[:, None], axis=2)
    touched = ((points == grid[:, None]) & inside[:, :, None]).any(axis=1).all(axis=1)
    grid, inside = grid[touched], inside[touched]
    ratios = inside * (np.minimum(points, grid[:, None]) / grid[:, None]).prod(axis=2)
    return grid, ratios / ratios.mean(axis=0)
