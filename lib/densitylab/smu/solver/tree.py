"""A k-d tree, which writes the points below a corner as a short union of nodes.

In d dimensions the boundary of a box meets about n^(1 - 1/d) nodes, so sums over boxes cost that
much and no matrix of points by atoms is needed.
"""

from typing import NamedTuple

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.types import Floats, Integers


class Tree(NamedTuple):
    """Nodes in depth-first order, with one point in each leaf."""

    low: Floats  # the corners of the node's bounding box
    high: Floats
    after: Integers  # the first node past this one's descendants
    parent: Integers
    discount: Floats  # V(high) / V(the parent's high)
    leaf: Integers  # the node of each point


def build_tree(points: Floats) -> tuple[Tree, Integers]:
    """Build the tree of ``points[order]``, and return it with that order.

    Neighbours in the order are neighbours in space.
    """
    n, d = points.shape
    columns = np.ascontiguousarray(points.T)
    by_axis = np.argsort(columns, axis=1).astype(np.int32)
    rank = np.empty_like(by_axis)
    for axis, order in enumerate(by_axis):
        ascending = columns[axis, order]
        rank[axis, order] = np.searchsorted(ascending, ascending)
    low, high = np.empty((2, 2 * n - 1, d))
    after, parent = np.zeros((2, 2 * n - 1), np.int32)
    tree = Tree(low, high, after, parent, np.ones(2 * n - 1), np.zeros(n, np.int32))
    _split_at_medians(tree, columns, rank, by_axis, np.empty((2, n), np.int32))
    return tree, by_axis[0]


@jit
def discount(lower: Floats, i: int, upper: Floats, k: int) -> float:
    """Compute V(lower[i]) / V(upper[k])."""
    ratio = 1.0
    for axis in range(lower.shape[1]):
        ratio *= lower[i, axis] / upper[k, axis]
    return ratio


@jit
def _split_at_medians(
    tree: Tree, columns: Floats, rank: Integers, by_axis: Integers, scratch: Integers
) -> None:
    """Fill the tree. A node's points stay together, and sorted, in each row of `by_axis`."""
    goes_left, set_aside = scratch[0], scratch[1]
    tree.after[0] = len(tree.after)
    start = 0
    for node in range(len(tree.after)):
        stop = start + (tree.after[node] - node + 1) // 2
        widest, width = 0, -1
        for axis in range(len(columns)):
            first, last = by_axis[axis, start], by_axis[axis, stop - 1]
            tree.low[node, axis], tree.high[node, axis] = columns[axis, first], columns[axis, last]
            if rank[axis, last] - rank[axis, first] > width:
                widest, width = axis, rank[axis, last] - rank[axis, first]
        tree.discount[node] = discount(tree.high, node, tree.high, tree.parent[node])
        if stop == start + 1:
            tree.leaf[start] = node
            start += 1
            continue
        middle = (start + stop) // 2
        right = node + 2 * (middle - start)
        tree.after[node + 1], tree.after[right] = right, tree.after[node]
        tree.parent[node + 1] = tree.parent[right] = node
        for at in range(start, stop):
            goes_left[by_axis[widest, at]] = at < middle
        for axis in range(len(columns)):
            kept = 0
            for at in range(start, stop):
                point = by_axis[axis, at]
                by_axis[axis, start + kept] = set_aside[at - start - kept] = point
                kept += goes_left[point]
            for at in range(middle, stop):
                by_axis[axis, at] = set_aside[at - middle]


@jit
def node_totals(tree: Tree, values: Floats, squared: bool) -> Floats:
    """Sum the values in each node, times their discounts to its upper corner or their squares."""
    totals = np.zeros(len(tree.after))
    for i in range(len(values)):
        totals[tree.leaf[i]] = values[i]
    for node in range(len(totals) - 1, 0, -1):
        factor = tree.discount[node]
        totals[tree.parent[node]] += totals[node] * (factor * factor if squared else factor)
    return totals


@jit
def nodes_met(tree: Tree, corners: Floats, k: int, nodes: Integers, inside: Floats) -> int:
    """List the nodes that the box below ``corners[k]`` meets, and return their number.

    Children of a node that lies wholly in the box are left out. `inside` gets that node's discount
    to the corner, and -1 for a node that the box only cuts.
    """
    low, high, after = tree.low, tree.high, tree.after
    node, count = 0, 0
    while node < len(after):
        meets, contains = True, True
        for axis in range(corners.shape[1]):
            meets &= low[node, axis] <= corners[k, axis]
            contains &= high[node, axis] <= corners[k, axis]
        if meets:
            nodes[count] = node
            inside[count] = discount(high, node, corners, k) if contains else -1.0
            count += 1
        node = node + 1 if meets and not contains else after[node]
    return count
