"""Branch and bound for the corners of the data grid whose gradient exceeds a level.

A box of corners is dropped if `pruning` bounds it by the level, and reported if one of its corners
comes near the bound. Otherwise the lines that it still needs are split into two boxes.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.threads import thread_map
from densitylab.common.types import Booleans, Floats
from densitylab.smu.solver.box import Box, lines_of, restrict, whole_grid
from densitylab.smu.solver.pruning import Terms, bound_excess, excess, mark_needed

WORK_PER_CALL = 1_000_000  # about 20 ms, since compiled code cannot be interrupted
WORK_PER_BOX = 50  # the fixed cost of a box, in the units of its lines and its points' coordinates
CORNERS_PER_CALL = 512
STACKS = 8  # searched side by side; fixed, so that the result does not depend on the threads
GOOD_ENOUGH = 0.2  # stop splitting a box once a corner in it reaches this share of its bound
WORTH_A_LOOK = 0.4  # below this share of the inner points' mass, a bound rarely shows a corner


class Found(NamedTuple):
    """Corners above the level, each from a box of its own."""

    corners: Floats
    gradient: Floats
    bound: float  # on the gradient in those boxes


class CornerSearch:
    """The search over one sample's grid."""

    def __init__(self, points: Floats) -> None:
        self.grid, self.level = whole_grid(points), 1.0

    def search(self, demand: Floats, level: float, least_depth: int = 0) -> Iterator[Found]:
        """Yield corners in batches. No gradient exceeds both `self.level` and all their bounds.

        `self.level` starts at `level`, and the caller may raise it between batches. A box is not
        reported before it has been halved `least_depth` times, so a larger one gives more corners.
        """
        self.level, stacks = level, _first_stacks(self.grid._replace(inner_mass=demand))
        while stacks:
            advance = partial(_advance, level=self.level, least_depth=least_depth)
            yield from chain.from_iterable(thread_map(advance, stacks))
            stacks = _share_out(stacks)


def _first_stacks(root: Box) -> list[list[Box]]:
    """Halve a large grid at once, so that no thread waits while the whole of it is bounded."""
    if root.inner.size < WORK_PER_CALL:
        return [[root]]
    size = len(root.values)
    halves = [np.ones(size, bool), np.empty(size, bool)]
    _split(root, *halves)
    return thread_map(
        lambda keep: [restrict(root, keep, np.empty(size, np.uint32), np.empty(size))], halves
    )


def _advance(stack: list[Box], level: float, least_depth: int) -> list[Found]:
    """Search the boxes on top of a stack, up to the first one that cannot be finished quickly."""
    batches: list[Found] = []
    unfinished: list[Box] = []
    while stack and not unfinished:
        found, unfinished = _explore(stack.pop(), level, least_depth, WORK_PER_CALL)
        batches.append(found)
    stack += unfinished
    return batches


def _share_out(stacks: list[list[Box]]) -> list[list[Box]]:
    """Replace the stacks that are finished with the largest boxes that wait in the others."""
    stacks = [stack for stack in stacks if stack]
    while len(stacks) < STACKS and (waiting := [stack for stack in stacks if len(stack) > 1]):
        stacks.append([min(waiting, key=lambda stack: stack[0].depth).pop(0)])
    return stacks


@jit
def _explore(box: Box, level: float, least_depth: int, budget: int) -> tuple[Found, list[Box]]:
    """Search a box depth first for a while. Return what was found, and the boxes that are left."""
    size, d = len(box.values), len(box.first) - 1
    terms = Terms(np.empty(size), np.empty(size), np.empty(d, np.int64))
    keep, upper = np.empty(size, np.bool_), np.empty(size, np.bool_)
    target, discount = np.empty(size, np.uint32), np.empty(size)
    corners, gradients = np.empty((CORNERS_PER_CALL, d)), np.empty(CORNERS_PER_CALL)
    boxes, count, work, largest = [box], 0, 0, level
    while boxes and count < CORNERS_PER_CALL and work < budget:
        box = boxes.pop()
        work += WORK_PER_BOX + len(box.values) + box.inner.size
        bound = bound_excess(box, level, terms)
        if bound <= 0:
            continue

        is_small = box.depth > least_depth or len(box.values) == d
        if is_small and bound > WORTH_A_LOOK * box.inner_mass.sum():  # try the corner of the bound
            keep[: len(box.values)] = False
            linear = 1.0
            for axis, line in enumerate(terms.best):
                keep[line], corners[count, axis] = True, box.values[line]
                linear += excess(box.values[line], box.values[box.first[axis]])
            gradients[count] = restrict(box, keep, target, discount).base
            if (gradients[count] - level) * linear > GOOD_ENOUGH * bound:
                count, largest = count + 1, max(largest, level + bound)
                continue

        mark_needed(box, level, bound, terms, keep)
        parts = _split(box, keep, upper)
        if parts == 2:
            boxes.append(restrict(box, upper, target, discount))
        if parts >= 1:
            boxes.append(restrict(box, keep, target, discount))
    return Found(corners[:count], gradients[:count], largest), boxes


@jit
def _split(box: Box, keep: Booleans, upper: Booleans) -> int:
    """Halve the marked lines across the longest side, into `keep` and `upper`.

    Return the number of boxes: 0 if an axis has no line left, and 1 if one corner is left.
    """
    longest, length, middle = 0, np.int64(0), np.int64(0)
    for axis in range(len(box.first) - 1):
        low, high = np.int64(box.first[axis]), np.int64(box.first[axis + 1] - 1)
        while low <= high and not keep[low]:
            low += 1
        if low > high:
            return 0
        while not keep[high]:
            high -= 1
        side = np.int64(box.ranks[high] - box.ranks[low])
        if side > length:
            longest, length, middle = axis, side, box.ranks[low] + side // 2
    if length == 0:
        return 1
    ranks = box.ranks
    for line in range(len(ranks)):
        upper[line] = keep[line]
    for line in lines_of(box.first, longest):
        upper[line] &= ranks[line] > middle
        keep[line] &= ranks[line] <= middle
    return 2
