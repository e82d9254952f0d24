"""Where atoms may go: anywhere on the data grid (Algorithm 1), or on the data (Algorithm 2).

Each class offers the same three sources of corners: a `start`, a quick `guess`, and a full
`search` that also bounds the gradient. It takes the points in the order of the k-d tree.
"""

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.types import Booleans, Floats, Integers, Tick
from densitylab.smu.solver.corner_search import CornerSearch
from densitylab.smu.solver.plane_sweep import PlaneSweep
from densitylab.smu.solver.refit import Design, Mixture
from densitylab.smu.solver.sliding import Slider
from densitylab.smu.solver.table_design import TableDesign
from densitylab.smu.solver.tree import Tree
from densitylab.smu.solver.tree_design import TreeDesign

STARTING_POINTS = 40  # of the exemplar method
POINTS_PER_CALL = 128  # compiled code cannot be interrupted, so each call is kept short
BOXES_PER_CORNER = 2  # the search reports from boxes small enough to fill a batch twice
BLOCKS_PER_CORNER = 40  # late in a fit few blocks hold a peak, and more blocks save rounds


class GridCorners:
    """All corners whose coordinates occur in the data."""

    def __init__(self, points: Floats) -> None:
        self.points, self.slider, self.grid = points, Slider(points), CornerSearch(points)

    def start(self) -> Floats:
        """Cover the sample with the bounding boxes of groups of neighbours."""
        return _bounding_boxes(self.points)

    def guess(self, mixture: Mixture, design: Design, level: float, most: int) -> Floats:
        """Find corners above the level near the atoms, and in the plane near their grid's peaks."""
        starts, gradient = mixture.atoms, mixture.gradient
        if isinstance(design, TableDesign):
            peaks, at_peaks = design.peaks(mixture.demand, len(starts))
            starts, gradient = np.concatenate([starts, peaks]), np.concatenate([gradient, at_peaks])
        corners, gradient = self.slider.improve(mixture.demand, starts, gradient)
        is_new = first_copies(np.concatenate([mixture.atoms, corners]))[len(mixture.atoms) :]
        return _above(corners[is_new], gradient[is_new], level, most)

    def search(self, demand: Floats, level: float, most: int, tick: Tick) -> tuple[Floats, float]:
        """Find corners above the level, if there are any, and a bound on every gradient."""
        corners, gradient, bound = self.points[:0], np.empty(0), level
        for found in self.grid.search(demand, level, int(np.log2(BOXES_PER_CORNER * most))):
            tick()
            corners = np.concatenate([corners, found.corners])
            gradient = np.concatenate([gradient, found.gradient])
            bound = max(bound, found.bound)
            if len(corners) > 10 * most:  # there are plenty, so look only for better ones
                self.grid.level = max(self.grid.level, np.quantile(gradient, 0.8))
                best = _most_promising(corners, gradient, 2 * most)
                corners, gradient = corners[best], gradient[best]
        return corners[_most_promising(corners, gradient, most)], bound


class TableCorners:
    """The same corners, for rounded data whose grid is small enough to read them off a table."""

    def __init__(self, points: Floats) -> None:
        self.points, self.table = points, TableDesign(np.ascontiguousarray(points.T), points)

    def start(self) -> Floats:
        """Start as `GridCorners` does."""
        return _bounding_boxes(self.points)

    def guess(self, mixture: Mixture, design: Design, level: float, most: int) -> Floats:
        """Search, which costs no more than a guess."""
        return self.search(mixture.demand, level, most, lambda: None)[0]

    def search(self, demand: Floats, level: float, most: int, tick: Tick) -> tuple[Floats, float]:
        """Find corners above the level, if there are any, and the largest gradient."""
        corners, gradient = self.table.peaks(demand, BLOCKS_PER_CORNER * most)
        return _above(corners, gradient, level, most), max(gradient.max(), level)


class DataCorners:
    """The data points themselves."""

    def __init__(self, points: Floats, tree: Tree) -> None:
        self.points, self.tree = points, tree
        self.sweep = PlaneSweep(points) if points.shape[1] == 2 else None
        self.shortlist: Integers = np.arange(0, len(points), 1 + len(points) // 2000)

    def start(self) -> Floats:
        """Take some large points. The solver adds more while any point is left uncovered."""
        return largest_spread_out(self.points, STARTING_POINTS)

    def guess(self, mixture: Mixture, design: Design, level: float, most: int) -> Floats:
        """Find points above the level among those that came closest in the last search."""
        demand = mixture.demand
        if self.sweep is not None:  # a full search costs no more
            return self.search(demand, level, most, lambda: None)[0]
        points = self.points[self.shortlist]
        return _above(points, self._gradient(points, demand, lambda: None), level, most)

    def search(self, demand: Floats, level: float, most: int, tick: Tick) -> tuple[Floats, float]:
        """Find points above the level, if there are any, and the largest gradient."""
        if self.sweep is not None:
            gradient = self.sweep.gradient(demand)
        else:
            gradient = self._gradient(self.points, demand, tick)
            self.shortlist = best_of_groups(gradient, max(5 * most, len(demand) // 20))
        return _above(self.points, gradient, level, most), max(gradient.max(), level)

    def _gradient(self, corners: Floats, demand: Floats, tick: Tick) -> Floats:
        parts = []
        for first in range(0, len(corners), POINTS_PER_CALL):
            tick()
            design = TreeDesign(self.tree, corners[first : first + POINTS_PER_CALL])
            parts.append(design.gradient(demand))
        return np.concatenate(parts)


def _bounding_boxes(points: Floats) -> Floats:
    n = len(points)
    groups = min(n, int(4 * n ** (1 / 3)))
    return np.maximum.reduceat(points, np.arange(groups) * n // groups)


def largest_spread_out(points: Floats, most: int) -> Floats:
    """Pick the point of largest volume from each of `most` groups of neighbours."""
    return points[best_of_groups(np.log(points).sum(axis=1), most)]


def first_copies(corners: Floats) -> Booleans:
    """Mark the rows that equal no earlier row."""
    return _mark_changes(corners, np.lexsort(corners.T))  # the sort is stable


@jit
def _mark_changes(rows: Floats, order: Integers) -> Booleans:
    """Mark the rows that differ from the one before them in the `order`."""
    differs = np.empty(len(rows), np.bool_)
    for place, row in enumerate(order):
        differs[row] = place == 0
        for axis in range(rows.shape[1]):
            differs[row] |= rows[row, axis] != rows[order[place - 1], axis]
    return differs


def _above(corners: Floats, gradient: Floats, level: float, most: int) -> Floats:
    corners, gradient = corners[gradient > level], gradient[gradient > level]
    return corners if len(corners) <= most else corners[_most_promising(corners, gradient, most)]


def _most_promising(corners: Floats, gradient: Floats, most: int) -> Integers:
    """Rank by the gain of a Newton step on one atom alone, about (gradient - 1)^2 V."""
    return best_of_groups(2 * np.log(gradient - 1) + np.log(corners).sum(axis=1), most)


@jit
def best_of_groups(scores: Floats, most: int) -> Integers:
    """Cut a sequence into at most `most` runs, and find the highest score in each."""
    groups = min(most, len(scores))
    best = np.empty(groups, np.int64)
    for group in range(groups):
        best[group] = start = group * len(scores) // groups
        for at in range(start, (group + 1) * len(scores) // groups):
            if scores[at] > scores[best[group]]:
                best[group] = at
    return best
