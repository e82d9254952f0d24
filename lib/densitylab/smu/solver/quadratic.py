"""A step of Newton's method that keeps the weights nonnegative.

The work is to learn which variables end at 0, from one factorisation of the Hessian. Most of those
are *contested*: they are newcomers, which start at 0, or the old variables most like a newcomer.
So the *settled* variables are eliminated first, and the contest is decided in the small problem
that is left. If a few variables are still negative they are dropped one by one. If many are, or if
that does not lower the value, they join the contest and it is held again.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsymv

from densitylab.common.jit import jit
from densitylab.common.types import Booleans, Floats, Integers, Tick
from densitylab.smu.solver.cholesky import delete_column, factorise, solve

RIDGE = 1e-11  # atoms can be linearly dependent; the ridge pulls towards the start, so adds no bias
RIVALS = 2  # of each newcomer; in large fits they include most old variables that end at 0
MAX_EXCHANGES = 8  # in a contest; most end sooner, but some would go round in a circle
# To drop variables one by one takes as long as a new contest, if they are this many and this share.
MANY_DROPS, LARGE_SHARE = 60, 0.04
DROPS_PER_CALL = 20  # compiled code cannot be interrupted, so each call is kept short


class Minimum(NamedTuple):
    """The minimum z over the `free` variables, of any sign. It solves ``factor @ z = reduced``."""

    free: Integers
    factor: Floats
    reduced: Floats
    z: Floats


def nonnegative_descent(hessian: Floats, target: Floats, start: Floats, tick: Tick) -> Floats:
    """Lower z'Hz/2 - target'z over z >= 0, from `start`.

    H has no negative entry, and only its upper triangle is read. The result is the minimum over
    the variables that it leaves positive.
    """
    # Any other variable is 0 at the minimum, and its tiny pivot would spoil the accuracy.
    useful = target > 0
    start = start * useful
    pull = target + RIDGE * hessian.diagonal() * start
    work = np.empty((np.count_nonzero(useful),) * 2)

    def minimise(contested: Booleans) -> Minimum:
        settled, rivals = (useful & ~contested).nonzero()[0], contested.nonzero()[0]
        return _minimise(hessian, pull, settled, rivals, work, tick)

    contested = _with_rivals(hessian, useful & (start == 0), start.nonzero()[0])
    while True:
        minimum = minimise(contested)
        negative = minimum.free[minimum.z < 0]
        if len(negative) <= max(MANY_DROPS, LARGE_SHARE * len(work)):
            z = _drop_negative(minimum, start, tick)
            nobody_lost = len(minimum.free) == len(work)
            if nobody_lost or (z - start) @ (_times(hessian, z + start) / 2 - target) < 0:
                return z
        if contested[negative].all():
            break
        contested[negative] = True
    # Dropping variables one at a time is slow, but unlike a contest it is sure to descend.
    return _drop_negative(minimise(np.zeros_like(useful)), start, tick)


@jit
def _with_rivals(hessian: Floats, is_newcomer: Booleans, old: Integers) -> Booleans:
    """Mark the newcomers, and for each the old variables that are most correlated with it."""
    marked, scale, likeness = is_newcomer.copy(), np.empty(len(old)), np.empty(len(old))
    for a, k in enumerate(old):
        scale[a] = 1 / np.sqrt(hessian[k, k])
    for new in range(len(marked)):
        if is_newcomer[new]:
            for a, k in enumerate(old):
                likeness[a] = hessian[min(k, new), max(k, new)] * scale[a]
            for _ in range(min(RIVALS, len(old))):
                best = 0
                for a in range(len(old)):
                    if likeness[a] > likeness[best]:
                        best = a
                marked[old[best]], likeness[best] = True, 0.0
    return marked


def _minimise(
    hessian: Floats,
    pull: Floats,
    settled: Integers,
    contested: Integers,
    factor: Floats,
    tick: Tick,
) -> Minimum:
    """Minimise over the settled variables and those that win the contest. Overwrite `factor`."""
    free, head = np.concatenate([settled, contested]), len(settled)
    tick()
    factorise(hessian, free, RIDGE, factor)
    reduced, z = solve(factor, pull[free])
    if not (positive := z[head:] >= 0).all():
        tail = factor[head:, head:]  # the factor of the problem that is left
        winners, their_factor = _contest(tail.T @ tail, reduced[head:] @ tail, positive, tick)
        free = np.concatenate([settled, contested[winners]])
        factor[:head, head : len(free)] = factor[:head, head + winners]
        factor[head : len(free), head : len(free)] = their_factor
        reduced, z = solve(factor, pull[free])
    return Minimum(free, factor, reduced, z)


def _contest(hessian: Floats, pull: Floats, kept: Booleans, tick: Tick) -> tuple[Integers, Floats]:
    """Find the variables that are positive at the minimum over z >= 0, and their Cholesky factor.

    This is block principal pivoting: drop all that come out negative, take back all that would
    lower the value if they grew, and solve again.
    """
    for _ in range(MAX_EXCHANGES):
        tick()
        winners, z = kept.nonzero()[0], np.zeros(len(pull))
        factor = np.empty((len(winners),) * 2)
        if len(winners):
            factorise(hessian, winners, 0.0, factor)
            z[winners] = solve(factor, pull[winners])[1]
        misplaced = np.where(kept, z < 0, pull > hessian @ z)
        if not misplaced.any():
            break
        kept ^= misplaced
    return winners, factor


def _drop_negative(minimum: Minimum, start: Floats, tick: Tick) -> Floats:
    """Go from `start` towards the minimum, which moves each time that a variable is dropped."""
    free, factor, reduced, z = minimum
    point, size = start[free], len(free)
    while z[:size].min() < 0:
        tick()
        size = _drop_blocking(factor, reduced, z, point, free, size)
    result = np.zeros(len(start))
    result[free[:size]] = z[:size]
    return result


def _times(hessian: Floats, z: Floats) -> Floats:
    """Multiply by the symmetric matrix that has this upper triangle."""
    return dsymv(1.0, hessian.T, z, lower=True)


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
        delete_column(factor, reduced, blocking, size)
        size -= 1
        for a in range(blocking, size):
            point[a], free[a] = point[a + 1], free[a + 1]
        for a in range(size - 1, -1, -1):
            known = np.dot(factor[a, a + 1 : size], z[a + 1 : size])
            z[a] = (reduced[a] - known) / factor[a, a]
    return size
