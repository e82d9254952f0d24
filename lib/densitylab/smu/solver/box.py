"""A box of corners of the data grid, with all that the sample adds to their gradients.

A box lists, for each axis, the *lines* on which its corners may lie. For those corners nothing
changes if each point is moved up to the next lines, and its demand is discounted to its new place.
The *mass* of a point is that discounted demand. Most points then lie on the box's lower edges, and
are pooled there, so a small box is small to store and quick to search.
"""

from typing import NamedTuple

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.types import Booleans, Floats, Integers


class Box(NamedTuple):
    """The lines of all axes stand end to end, each axis in ascending order.

    Lines are numbered without a sign, which spares numba a test for negative indices.
    """

    first: Integers  # an axis has the lines from first[axis] up to first[axis + 1]
    values: Floats  # the coordinate of each line
    ranks: Integers  # its place among the lines of the whole grid
    base: float  # the mass at the lowest corner, which is the gradient there
    edge_mass: Floats  # by line, the mass that is above the lowest corner on that axis alone
    inner: Integers  # the lines of each point that is above it on several axes
    inner_mass: Floats
    depth: int  # the number of steps down from the whole grid


def whole_grid(points: Floats) -> Box:
    """Make the box of all corners, with no mass. It lists every point as inner, and pools none."""
    columns = [np.unique(column, return_inverse=True) for column in points.T]
    first = np.cumsum([0] + [len(values) for values, _ in columns])
    values = np.concatenate([values for values, _ in columns])
    lines = np.column_stack([rank for _, rank in columns]) + first[:-1]
    return Box(
        first=first.astype(np.uint32),
        values=values,
        ranks=np.arange(len(values), dtype=np.uint32),
        base=0.0,
        edge_mass=np.zeros(len(values)),
        inner=lines.astype(np.uint32),
        inner_mass=np.zeros(len(points)),
        depth=0,
    )


@jit
def lines_of(first: Integers, axis: int) -> range:
    """List the lines of an axis."""
    return range(np.uint64(first[axis]), np.uint64(first[axis + 1]))


@jit
def restrict(box: Box, keep: Booleans, target: Integers, discount: Floats) -> Box:
    """Make the box of the lines to `keep`, at least one on each axis.

    `target` and `discount` are work space, for the new line of each old one and the discount to it.
    The loops avoid branches, since these could not be predicted.
    """
    old_first, old_values, old_ranks, base, old_edge_mass, old_inner, old_mass, depth = box
    d, room = len(old_first) - 1, len(old_values) + 1
    first, values, ranks = np.zeros(d + 1, np.uint32), np.empty(room), np.empty(room, np.uint32)
    size = np.uint64(0)
    for axis in range(d):
        for line in lines_of(old_first, axis):
            target[line], values[size], ranks[size] = size, old_values[line], old_ranks[line]
            size += np.uint64(keep[line])
        first[axis + 1], values[size] = size, np.inf  # what lies beyond is discounted to nothing
        for line in lines_of(old_first, axis):
            discount[line] = old_values[line] / values[target[line]]

    edge_mass = np.zeros(first[d] + 1)
    for axis in range(d):
        base *= discount[old_first[axis]]
        across = 1.0
        for other in range(d):
            across *= discount[old_first[other]] if other != axis else 1.0
        for line in lines_of(old_first, axis):
            edge_mass[target[line]] += old_edge_mass[line] * discount[line] * across

    inner, inner_mass = np.empty(old_inner.shape, np.uint32), np.empty(len(old_inner))
    count = np.uint64(0)
    for i in range(len(inner)):
        mass, raised_axes, edge = old_mass[i], 0, np.uint32(0)
        for axis in range(d):
            mass *= discount[old_inner[i, axis]]
            inner[count, axis] = moved = target[old_inner[i, axis]]
            raised_axes += moved > first[axis]
            edge = moved if moved > first[axis] else edge
        inner_mass[count] = mass
        edge_mass[edge] += mass * (raised_axes < 2)
        count += np.uint64((raised_axes >= 2) & (mass > 0))

    for axis in range(d):
        base += edge_mass[first[axis]]
        edge_mass[first[axis]] = 0.0
    return Box(
        first, values[:size], ranks[:size], base, edge_mass[:size],
        inner[:count], inner_mass[:count], depth + 1,
    )  # fmt: skip
