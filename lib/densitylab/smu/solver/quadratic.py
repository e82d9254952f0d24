"""A step of Newton's method that keeps the weights nonnegative."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from densitylab.common.jit import jit
from densitylab.common.types import Floats, Integers

RIDGE = 1e-11  # atoms can be linearly dependent; the ridge pulls towards the start, so adds no bias
BLOCK_ATTEMPTS = 12
DROPS_PER_CALL = 20  # compiled code cannot be interrupted, so each call is kept short


def nonnegative_descent(
    hessian: Floats, target: Floats, start: Floats, tick: Callable[[], None]
) -> Floats:
    """Lower z'Hz/2 - target'z over z >= 0, from `start`. H has no negative entry.

    The result is the minimum over the variables that it leaves positive. Dropping all negative
    variables at once is fast and nearly always descends; dropping one at a time always does.
    """
    # Such a variable is 0 at the minimum, and its tiny pivot would ruin the accuracy of the rest.
    start = np.where(target > 0, start, 0)
    pull = target + RIDGE * hessian.diagonal() * start

    def solve(free: Integers) -> tuple[Floats, Floats]:
        tick()
        factor, failed = dpotrf(_submatrix(hessian, free).T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("rounding has made the Hessian indefinite")
        return factor.T, dpotrs(factor, pull[free], lower=True)[0]

    def expand(free: Integers, values: Floats) -> Floats:
        z = np.zeros(len(start))
        z[free] = values
        return z

    free = np.flatnonzero(target > 0)
    factor, z = solve(free)
    for _ in range(2):  # newcomers go first: many of them compete for one place
        if (unwanted := (z < 0) & (start[free] == 0)).any():
            free = free[~unwanted]
            factor, z = solve(free)

    kept, guess = free, z
    for _ in range(BLOCK_ATTEMPTS):
        if guess.min() >= 0:
            step = expand(kept, guess) - start
            if step @ (hessian @ (start + step / 2) - target) < 0 or kept is free:
                return expand(kept, guess)
            break
        kept = kept[guess > 0]
        guess = solve(kept)[1]

    point, size = start[free], len(free)
    reduced = factor @ z
    while z[:size].min() < 0:
        tick()
        size = _drop_blocking(factor, reduced, z, point, free, size)
    return expand(free[:size], z[:size])


@jit
def _submatrix(hessian: Floats, free: Integers) -> Floats:
    """Copy the upper triangle on the free variables, and add the ridge."""
    block = np.empty((len(free), len(free)))
    for a in range(len(free)):
        for b in range(a, len(free)):
            # The constant keeps the factor clear of subnormal numbers, which are very slow.
            block[a, b] = hessian[free[a], np.uint64(free[b])] + 1e-60
        block[a, a] *= 1 + RIDGE
    return block


@jit
def _drop_blocking(
    factor: Floats, reduced: Floats, z: Floats, point: Floats, free: Integers, size: int
) -> int:
    """Move `point` towards z, dropping each variable that reaches 0. Return the number left.

    On the first `size` variables, z solves ``factor @ z = reduced`` before and after.
    """
    for _ in range(DROPS_PER_CALL):
        blocking, length = -1, np.inf
        for a in range(size):
            if z[a] < 0 and point[a] / (point[a] - z[a]) < length:
                blocking, length = a, point[a] / (point[a] - z[a])
        if blocking < 0:
            break
        for a in range(size):
            point[a] = max(point[a] + length * (z[a] - point[a]), 0.0)
        _delete_column(factor, reduced, blocking, size)
        size -= 1
        for a in range(blocking, size):
            point[a], free[a] = point[a + 1], free[a + 1]
        for a in range(size - 1, -1, -1):
            known = np.dot(factor[a, a + 1 : size], z[a + 1 : size])
            z[a] = (reduced[a] - known) / factor[a, a]
    return size


@jit
def _delete_column(factor: Floats, reduced: Floats, column: int, size: int) -> None:
    """Delete a column of a triangular system, and make it triangular again by Givens rotations."""
    for a in range(size):
        row = factor[a, max(column, a - 1) : size]
        for b in range(len(row) - 1):
            row[b] = row[b + 1]
    for a in range(column, size - 1):
        upper, lower = factor[a, a : size - 1], factor[a + 1, a : size - 1]
        norm = np.hypot(upper[0], lower[0])
        cos, sin = upper[0] / norm, lower[0] / norm
        for b in range(len(upper)):
            upper[b], lower[b] = cos * upper[b] + sin * lower[b], cos * lower[b] - sin * upper[b]
        top, bottom = reduced[a], reduced[a + 1]
        reduced[a], reduced[a + 1] = cos * top + sin * bottom, cos * bottom - sin * top
