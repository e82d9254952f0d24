"""The gradient at every data point for d = 2, in O(n log n)."""

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.types import Floats, Integers


class PlaneSweep:
    """A sweep in x, with the points passed so far in a Fenwick tree over y."""

    def __init__(self, points: Floats) -> None:
        self.ys, ranks = np.unique(points[:, 1], return_inverse=True)
        self.order = np.lexsort((ranks, points[:, 0]))
        self.xs, self.ranks = points[self.order, 0], ranks[self.order]

    def gradient(self, demand: Floats) -> Floats:
        """Compute the gradient at each point."""
        result = np.empty(len(demand))
        result[self.order] = _sweep(self.xs, self.ys, self.ranks, demand[self.order])
        return result


@jit
def _sweep(xs: Floats, ys: Floats, ranks: Integers, demand: Floats) -> Floats:
    # Node r is discounted to the corner (last_x[r], ys[r]), where it was last updated.
    totals, last_x, gradient = np.zeros(len(ys)), np.zeros(len(ys)), np.zeros(len(xs))
    for i in range(len(xs)):
        x, y, node = xs[i], ys[ranks[i]], ranks[i]
        while node < len(ys):
            totals[node] = totals[node] * (last_x[node] / x) + demand[i] * (y / ys[node])
            last_x[node] = x
            node |= node + 1
        node = ranks[i]
        while node >= 0:
            gradient[i] += totals[node] * (last_x[node] / x) * (ys[node] / y)
            node = (node & (node + 1)) - 1
    return gradient
