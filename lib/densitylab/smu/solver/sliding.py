"""Cheap new corners: slide each atom along one axis to the best data coordinate nearby.

This is only a source of guesses. No bound rests on it, so its sums may be inexact.
"""

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.types import Floats, Integers

LARGEST_STRETCH = 1e3  # further away, the running sum has lost too many digits


class Slider:
    """The sample, sorted along each axis."""

    def __init__(self, points: Floats) -> None:
        self.orders = np.argsort(points.T, axis=1)
        self.sorted_columns = [np.ascontiguousarray(points[order].T) for order in self.orders]
        self.reach = 1 + int(len(points) ** (2 / 3) / 2)  # the usual spacing of atoms, in ranks

    def improve(self, demand: Floats, atoms: Floats, gradient: Floats, level: float) -> Floats:
        """Return the best move of each atom, where its gradient exceeds the level."""
        moved, best = atoms.copy(), np.maximum(gradient, level)
        for axis, (order, columns) in enumerate(zip(self.orders, self.sorted_columns, strict=True)):
            places = columns[axis].searchsorted(atoms[:, axis], "right")
            _slide(columns, demand[order], axis, atoms, gradient, places, self.reach, moved, best)
        return moved[(moved != atoms).any(axis=1)]


@jit
def _slide(
    columns: Floats,
    demand: Floats,
    axis: int,
    atoms: Floats,
    gradient: Floats,
    places: Integers,
    reach: int,
    moved: Floats,
    best: Floats,
) -> None:
    """Write to `moved` and `best` each move along `axis` that beats `best`."""
    mass = np.empty(2 * reach)
    for k in range(len(atoms)):
        start, stop = max(places[k] - reach, 0), min(places[k] + reach, len(demand))
        line, nearby, passed = columns[axis, start:stop], demand[start:stop], places[k] - start
        origin = atoms[k, axis]
        for i in range(len(line)):
            mass[i] = nearby[i] * min(line[i] / origin, LARGEST_STRETCH)
        for other in range(len(columns)):
            if other != axis:
                values, edge = columns[other, start:stop], atoms[k, other]
                for i in range(len(line)):
                    mass[i] *= values[i] / edge if values[i] <= edge else 0.0
        total, top, top_at = gradient[k], best[k], origin
        for i in range(passed, len(line)):
            total += mass[np.uint64(i)]
            stretch = line[np.uint64(i)] / origin
            if total > top * stretch:
                top, top_at = total / stretch, line[i]
        total = gradient[k]
        for i in range(passed - 1, -1, -1):
            stretch = line[np.uint64(i)] / origin
            if total > top * stretch and stretch * LARGEST_STRETCH > 1:
                top, top_at = total / stretch, line[i]
            total -= mass[np.uint64(i)]
        if top_at != origin:
            best[k] = top
            for other in range(len(columns)):
                moved[k, other] = top_at if other == axis else atoms[k, other]
