"""Branch and bound for the corners of the data grid whose gradient exceeds a level.

Take a box of corners c with lower end `low`, and write e_j(c) = max(c_j / low_j - 1, 0) and
L(c) = 1 + sum_j e_j(c). Above `low`, L(c) / V(c) decreases in every coordinate. Hence

    L(c) (gradient(c) - level) <= sum over x_i <= c of mass_i L(x_i) - level L(c),

where mass_i is the demand of x_i, discounted to the corner max(x_i, low). A point that exceeds
`low` on several axes is counted only if c passes it on all of them. Counting a share of it as soon
as c passes it on one axis can only raise the right side, and makes it a sum of one function of each
coordinate, whose maximum is found in one scan. The error is quadratic in the size of the box.
"""

from collections.abc import Iterator
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.threads import thread_map
from densitylab.common.types import Floats, Integers

WORK_PER_CALL = 5_000_000  # compiled code cannot be interrupted, so each call is kept short
CORNERS_PER_CALL = 512
STRIPS = 8
CROWDED = 150  # with more points inside, a box is so rarely ruled out that no bound is computed
LOG2_LARGE_GRID = 26  # on a smaller grid, threads cost more than they save
LARGEST_EXCESS = 1e100  # the bound also holds with each e_j capped, and then nothing overflows
GOOD_ENOUGH = 0.2  # stop splitting a box once a corner in it reaches this share of its bound
WORTH_A_LOOK = 0.4  # below this share of the mass counted too early, a bound rarely shows a corner


class Grid(NamedTuple):
    """The sample in terms of ranks."""

    values: Floats  # the distinct values of each column in ascending order, end to end
    ranks: Integers  # (n, d): the place of each coordinate in `values`


class Path(NamedTuple):
    """The boxes from the whole grid down to the current one, with a row for each depth."""

    low: Integers  # both ends are ranks, and belong to the box
    high: Integers
    next_low: Integers  # the sibling still to be searched, if next_low[depth, 0] >= 0
    next_high: Integers
    base: Floats  # the gradient at `low`
    single: Floats  # by rank, the mass of the points that exceed `low` on that axis alone
    offset: Integers  # where an axis's ranks, from `low` up, start in `single`
    size: Integers  # the points that exceed `low` on several axes are members[:size[depth]]
    members: Integers


class CornerSearch:
    """The search over one sample's grid, in strips that can be searched at the same time."""

    def __init__(self, points: Floats) -> None:
        columns = [np.unique(column, return_inverse=True) for column in points.T]
        sizes = np.array([len(values) for values, _ in columns])
        first = sizes.cumsum() - sizes
        ranks = np.column_stack([rank for _, rank in columns]) + first
        values = np.concatenate([values for values, _ in columns])
        self.grid = Grid(values, ranks.astype(np.uint32))
        # The strips depend on the data alone, so the result does not depend on the machine.
        strips = min(STRIPS, sizes[0]) if np.log2(sizes).sum() > LOG2_LARGE_GRID else 1
        edges = np.arange(strips + 1) * sizes[0] // strips
        self.paths = [_start_path(len(points), sizes, *ends) for ends in pairwise(edges)]
        self.level = 1.0

    def search(self, demand: Floats, level: float) -> Iterator[Floats]:
        """Yield batches of rows: a corner, its gradient, and a bound on the gradient in its box.

        Outside the boxes that are reported, no gradient exceeds `self.level`. That starts at
        `level`, and the caller may raise it between batches.
        """
        self.level = level
        walks = [self._walk(path, demand) for path in self.paths]
        while walks:
            batches, unfinished = zip(*thread_map(next, walks), strict=True)
            walks = list(compress(walks, unfinished))
            yield np.concatenate(batches)

    def _walk(self, path: Path, demand: Floats) -> Iterator[tuple[Floats, bool]]:
        path.next_low[:] = -1
        gain, depth = np.empty(len(self.grid.values)), 1
        while depth:
            found = np.empty((CORNERS_PER_CALL, path.low.shape[1] + 2))
            depth, count = _search(self.grid, demand, self.level, path, gain, depth, found)
            yield found[:count], depth > 0


def _start_path(n: int, sizes: Integers, start: int, stop: int) -> Path:
    """Make a path whose root is the strip with first ranks from `start` up to `stop`."""
    d, first = len(sizes), sizes.cumsum() - sizes
    # Each step down halves the longest side, which bounds the depth and the space.
    halvings = int(np.ceil(np.log2(sizes)).sum())
    depths = halvings + 3  # with an empty parent above the root, and a trial corner below
    space = sizes.sum() + 2 * d * d * sizes.max() + 3 * d * depths
    low, high, next_low, next_high, offset = np.zeros((5, depths, d), np.int64)
    low[:2], high[:2], offset[0] = first, first + sizes - 1, first
    low[1, 0], high[1, 0] = start, stop - 1
    return Path(
        low, high, next_low, next_high, np.zeros(depths), np.zeros(space), offset,
        size=np.full(depths, n), members=np.arange(n, dtype=np.uint32),
    )  # fmt: skip


@jit
def _search(
    grid: Grid, demand: Floats, level: float, path: Path, gain: Floats, depth: int, found: Floats
) -> tuple[int, int]:
    """Search depth first for a while. Return the depth to resume at (0 at the end) and a count."""
    values, low, high, next_low = grid.values, path.low, path.high, path.next_low
    d = low.shape[1]
    best_gain, scratch = np.empty(d), np.empty(d)
    count, work = 0, 0
    while depth and count < len(found) and work < WORK_PER_CALL:
        child = depth + 1
        work += (path.size[depth - 1] + 20) * d
        _inherit_singles(values, path, depth, gain)
        early = _sort_members(grid, demand, path, depth, gain, scratch)
        # With many columns halving sheds few points, so the depth must end the skipping.
        if min(path.size[depth], path.size[1] * 0.5 ** (depth - 1)) > CROWDED:
            for axis in range(d):
                work += high[depth, axis] - low[depth, axis]
                low[child, axis], high[child, axis] = low[depth, axis], high[depth, axis]
            depth = _halve(path, child)
            continue
        bound = path.base[depth] - level
        for axis in range(d):
            work += high[depth, axis] - low[depth, axis]
            best_gain[axis], low[child, axis] = _scan(values, level, path, depth, axis, gain)
            high[child, axis] = low[child, axis]
            bound += best_gain[axis]
        settled = bound <= 0
        if bound > WORTH_A_LOOK * early:  # the child is now the box of the best corner alone
            _inherit_singles(values, path, child, gain)
            _sort_members(grid, demand, path, child, gain, scratch)
            gradient, linear = path.base[child], 1.0
            for axis in range(d):
                found[count, axis] = values[low[child, axis]]
                linear += _excess(found[count, axis] / values[low[depth, axis]])
            if (gradient - level) * linear > GOOD_ENOUGH * bound:
                found[count, d], found[count, d + 1] = gradient, level + bound
                count, settled = count + 1, True
        if not settled:
            _trim(path, depth, gain, best_gain, level)
            depth = _halve(path, child)
            continue
        while depth and next_low[depth, 0] < 0:
            depth -= 1
        if depth:
            for axis in range(d):
                low[depth, axis] = next_low[depth, axis]
                high[depth, axis] = path.next_high[depth, axis]
            next_low[depth, 0] = -1
    return depth, count


@jit
def _excess(ratio: float) -> float:
    return min(ratio - 1, LARGEST_EXCESS)


@jit
def _inherit_singles(values: Floats, path: Path, depth: int, gain: Floats) -> None:
    """Take over the parent's base and single-axis masses, discounted to this box's lower end."""
    low, high, offset, single = path.low, path.high, path.offset, path.single
    d, parent = low.shape[1], depth - 1
    free = offset[parent, d - 1] + high[parent, d - 1] - low[parent, d - 1] + 1
    base = 0.0
    for axis in range(d):
        others = 1.0
        for other in range(d):
            if other != axis:
                others *= values[low[parent, other]] / values[low[depth, other]]
        start, edge = low[parent, axis], low[depth, axis]
        source = offset[parent, axis] - start
        passed = path.base[parent] * (values[start] / values[edge]) if axis == 0 else 0.0
        for rank in range(start + 1, edge + 1):
            passed += single[np.uint64(source + rank)] * (values[np.uint64(rank)] / values[edge])
        base += passed * others
        offset[depth, axis] = free
        width = high[depth, axis] - edge + 1
        theirs, own = single[source + edge :], single[free : free + width]
        for step in range(width):
            own[step] = theirs[step] * others
        gain[edge : edge + width] = 0.0
        free += width
    path.base[depth] = base


@jit
def _sort_members(
    grid: Grid, demand: Floats, path: Path, depth: int, gain: Floats, excess: Floats
) -> float:
    """Place the parent's members by the number of axes on which they exceed this box's lower end.

    Those with several have their shares written to `gain`, and their total mass is returned.
    """
    values, ranks = grid.values, grid.ranks
    low, high, members = path.low, path.high, path.members
    single, offset, base = path.single, path.offset, path.base[depth]
    d = low.shape[1]
    count, early = 0, 0.0
    for at in range(path.size[depth - 1]):
        i = members[at]
        within = True
        for axis in range(d):
            within &= ranks[i, axis] <= high[depth, axis]
        if not within:
            continue
        mass, open_axes, furthest, distance = demand[i], 0, 0, 0
        for axis in range(d):
            ratio = values[ranks[i, axis]] / values[np.uint64(low[depth, axis])]
            mass *= min(ratio, 1.0)
            excess[axis] = max(_excess(ratio), 0.0)
            steps = ranks[i, axis] - low[depth, axis]
            open_axes += steps > 0
            if steps > distance:
                furthest, distance = axis, steps
        if open_axes == 0:
            base += mass
        elif open_axes == 1:
            single[np.uint64(offset[depth, furthest] + distance)] += mass
        else:
            members[at], members[count] = members[count], i
            count += 1
            early += mass
            gain[ranks[i, furthest]] += mass
            for axis in range(d):
                gain[ranks[i, axis]] += mass * excess[axis]
    path.base[depth], path.size[depth] = base, count
    return early


@jit
def _scan(
    values: Floats, level: float, path: Path, depth: int, axis: int, gain: Floats
) -> tuple[float, int]:
    """Turn the shares in `gain` into one axis's term of the bound. Return its maximum and rank."""
    low, high = path.low[depth, axis], path.high[depth, axis] + 1
    line, terms, single = values[low:high], gain[low:high], path.single[path.offset[depth, axis] :]
    edge, total, best, best_step = line[0], 0.0, 0.0, 0
    terms[0] = 0.0
    for step in range(1, len(line)):
        excess = _excess(line[step] / edge)
        total += single[step] * (1 + excess) + terms[step]
        terms[step] = term = total - level * excess
        if term > best:
            best, best_step = term, step
    return best, low + best_step


@jit
def _trim(path: Path, depth: int, gain: Floats, best_gain: Floats, level: float) -> None:
    """Make the child this box, less the end ranks that the bound rules out."""
    child = depth + 1
    for axis in range(len(best_gain)):
        low, high, best = path.low[depth, axis], path.high[depth, axis], path.low[child, axis]
        needed = level - path.base[depth]
        for other in range(len(best_gain)):  # subtracting a huge term from the bound loses the rest
            if other != axis:
                needed -= best_gain[other]
        while low < best and gain[low] <= needed:
            low += 1
        while high > best and gain[high] <= needed:
            high -= 1
        path.low[child, axis], path.high[child, axis] = low, high


@jit
def _halve(path: Path, depth: int) -> int:
    """Cut a box across its longest side, and leave the upper half for later. Return its depth."""
    longest, length = 0, 0
    for axis in range(path.low.shape[1]):
        path.next_low[depth, axis] = low = path.low[depth, axis]
        path.next_high[depth, axis] = high = path.high[depth, axis]
        if high - low > length:
            longest, length = axis, high - low
    if length:
        path.high[depth, longest] = middle = path.low[depth, longest] + length // 2
        path.next_low[depth, longest] = middle + 1
    else:
        path.next_low[depth, 0] = -1
    return depth
