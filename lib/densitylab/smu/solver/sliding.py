"""Cheap new corners: slide a corner along each axis in turn to the best data coordinate nearby.

This is only a source of guesses. No bound rests on it, so its sums may be inexact.
"""

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.threads import thread_map
from densitylab.common.types import Floats, Integers

LARGEST_STRETCH = 1e3  # further away, the running sum has lost too many digits
POINTS_PER_TASK = 500_000  # visits to points: a millisecond of work pays for starting threads


class Slider:
    """The sample, sorted along each axis."""

    def __init__(self, points: Floats) -> None:
        self.orders = np.argsort(points.T, axis=1)
        self.sorted_columns = [np.ascontiguousarray(points[order].T) for order in self.orders]
        # In ranks. A round is cheap in the plane, so there it pays to take more and shorter slides.
        self.reach = int(2 * len(points) ** (1 / 2 if points.shape[1] == 2 else 2 / 3))

    def improve(self, demand: Floats, corners: Floats, gradient: Floats) -> tuple[Floats, Floats]:
        """Move corners, whose gradient is given, and return them with their new gradient."""
        corners, gradient = corners.copy(), gradient.copy()
        size = 1 + POINTS_PER_TASK // self.reach
        demands = [demand[order] for order in self.orders]

        def slide(first: int) -> None:
            some, their_gradient = corners[first : first + size], gradient[first : first + size]
            for axis, columns in enumerate(self.sorted_columns):
                places = columns[axis].searchsorted(some[:, axis], "right")
                _slide(columns, demands[axis], axis, some, their_gradient, places, self.reach)

        thread_map(slide, range(0, len(corners), size))
        return corners, gradient


@jit
def _slide(
    columns: Floats,
    demand: Floats,
    axis: int,
    corners: Floats,
    gradient: Floats,
    places: Integers,
    reach: int,
) -> None:
    """Move each corner along `axis` past at most `reach` points, and update its gradient."""
    mass, stretches = np.empty(2 * reach), np.empty(2 * reach)
    for k in range(len(corners)):
        start, stop = max(places[k] - reach, 0), min(places[k] + reach, len(demand))
        line, nearby, passed = columns[axis, start:stop], demand[start:stop], places[k] - start
        origin = corners[k, axis]
        for i in range(len(line)):
            stretches[i] = stretch = line[i] / origin
            mass[i] = nearby[i] * min(stretch, LARGEST_STRETCH)
        for other in range(len(columns)):
            if other != axis:
                values, edge = columns[other, start:stop], corners[k, other]
                for i in range(len(line)):
                    mass[i] *= values[i] / edge if values[i] <= edge else 0.0
        total, top, top_at = gradient[k], gradient[k], origin
        for i in range(passed, len(line)):
            total += mass[np.uint64(i)]
            stretch = stretches[np.uint64(i)]
            if total > top * stretch:
                top, top_at = total / stretch, line[i]
        total = gradient[k]
        for i in range(passed - 1, -1, -1):
            stretch = stretches[np.uint64(i)]
            if total > top * stretch and stretch * LARGEST_STRETCH > 1:
                top, top_at = total / stretch, line[i]
            total -= mass[np.uint64(i)]
        corners[k, axis], gradient[k] = top_at, top
