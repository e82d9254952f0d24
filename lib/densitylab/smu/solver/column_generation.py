"""The main loop: add corners where the gradient exceeds 1, refit, and stop when there are none."""

from collections.abc import Callable
from functools import partial
from time import monotonic

import numpy as np

from densitylab.common.types import Floats
from densitylab.smu.limits import MAX_ATOMS, SMALL_GRID, grid_size, too_many_atoms
from densitylab.smu.solver.candidates import (
    DataCorners,
    GridCorners,
    TableCorners,
    first_copies,
    largest_spread_out,
)
from densitylab.smu.solver.refit import STARVED, Design, Mixture, enlarge, evaluate, refit
from densitylab.smu.solver.sample import Solution, WeightedSample, visible_weights
from densitylab.smu.solver.space_design import FEWEST_POINTS, SpaceDesign, sorted_along_axes
from densitylab.smu.solver.table_design import TableDesign
from densitylab.smu.solver.tree import Tree, build_tree
from densitylab.smu.solver.tree_design import TreeDesign

SMALLEST_BATCH = 150  # this many new corners add little to the fixed cost of a round
LARGEST_BATCH = 1000  # their contest takes cubic time, and beyond this it outweighs the round
CELLS_PER_POINT = 500  # up to here, a table of all corners is faster than the tree and the search
MAX_ROUNDS = 1000  # fits take 10 to 100


class OutOfTimeError(Exception):
    """Raised from within a round when the deadline has passed."""


class ColumnGeneration:
    """One fit to a sample of two or more columns.

    `show` is called several times a second, with a line on the state of the fit.
    """

    def __init__(
        self,
        sample: WeightedSample,
        *,
        exemplar: bool,
        tol: float,
        deadline: float,
        show: Callable[[str], None],
    ) -> None:
        tree, order = build_tree(sample.points)
        self.points, self.true_weights = sample.points[order], sample.weights[order]
        self.weights = visible_weights(self.true_weights, tol)
        tabulate = _has_small_grid(self.points)
        self.corners = _corners(self.points, tree, exemplar, tabulate)
        self.design_for = _designer(self.points, tree, tabulate)
        self.level = 1 + tol / 2  # the other half of tol absorbs rounding
        self.deadline, self.show, self.status = deadline, show, ""
        # A search finds what guesses keep missing. It costs one round at n = 100, and five at 1e6.
        self.guesses_per_search = round(np.log10(len(self.points)))
        self.guesses = 0  # since the last search
        # Likelihoods here are of the fitted ratios, which are at most 1.
        self.ceiling, self.best_value = 0.0, -np.inf
        self.best: Mixture | None = None

    def run(self) -> Solution:
        """Return the certified optimum, or at the deadline the best mixture so far."""
        atoms = self.corners.start()
        atoms = atoms[first_copies(atoms)]
        design = self.design_for(atoms)
        mixture = evaluate(design, self.weights, atoms, np.ones(len(atoms)))
        try:
            for _ in range(MAX_ROUNDS):
                value = self._record(mixture)
                if len(mixture.atoms) > MAX_ATOMS:
                    raise too_many_atoms()
                new = self._new_corners(mixture, design, value)
                if new is None:
                    return self._solution(mixture, value, np.log(self.level))
                atoms = np.concatenate([mixture.atoms, new])
                atoms = atoms[first_copies(atoms)]
                design = self.design_for(atoms)
                mixture = refit(design, self.weights, enlarge(mixture, atoms, design), self._tick)
        except OutOfTimeError:
            assert self.best is not None
            gap = max(self.ceiling - self.best_value, np.log(self.level))
            return self._solution(self.best, self.best_value, gap)
        raise RuntimeError(
            f"No certificate after {MAX_ROUNDS} rounds ({self.status}). Try a larger tol."
        )

    def _new_corners(self, mixture: Mixture, design: Design, value: float) -> Floats | None:
        """Find corners to add, from the cheapest source that has any. None means optimal."""
        atoms, demand = mixture.atoms, mixture.demand
        # More than half as many as there are atoms would make dearer rounds, and no fewer.
        most = min(max(SMALLEST_BATCH, len(atoms) // 2), LARGEST_BATCH)
        if (starved := demand > STARVED).any():
            return largest_spread_out(self.points[starved], most)
        if self.guesses < self.guesses_per_search:
            self.guesses += 1
            new = self.corners.guess(mixture, design, self.level, most)
            if len(new) or mixture.gradient.max() > self.level:
                return new
        self.guesses = 0
        new, bound = self.corners.search(demand, self.level, most, self._tick)
        self.ceiling = min(self.ceiling, value + np.log(bound))
        return new if len(new) else None

    def _record(self, mixture: Mixture) -> float:
        """Keep the best mixture that covers every point, and return this one's value."""
        covered = mixture.fitted.min() > 1e-300
        value = float(self.true_weights @ np.log(mixture.fitted)) if covered else -np.inf
        if value > self.best_value:
            self.best, self.best_value = mixture, value
        self.status = (
            f"{len(mixture.atoms)} atoms, gap at most {self.ceiling - self.best_value:.1e}"
        )
        self._tick()
        return value

    def _tick(self) -> None:
        self.show(self.status)
        if self.best is not None and monotonic() > self.deadline:
            raise OutOfTimeError

    def _solution(self, mixture: Mixture, value: float, gap: float) -> Solution:
        log_likelihood = value - self.true_weights @ np.log(self.points).sum(axis=1)
        return Solution(mixture.atoms, mixture.weights, float(log_likelihood), float(gap))


def _has_small_grid(points: Floats) -> bool:
    """Tell whether to tabulate all corners. In the plane the search is about as fast."""
    n, d = points.shape
    return d > 2 and grid_size(points) <= min(SMALL_GRID, CELLS_PER_POINT * n)


def _corners(
    points: Floats, tree: Tree, exemplar: bool, tabulate: bool
) -> DataCorners | TableCorners | GridCorners:
    """Choose where atoms may go, and the fastest way to search there."""
    if exemplar:
        return DataCorners(points, tree)
    return TableCorners(points) if tabulate else GridCorners(points)


def _designer(points: Floats, tree: Tree, tabulate: bool) -> Callable[[Floats], Design]:
    """Choose the fastest way to multiply by the matrix of points and atoms."""
    if tabulate or points.shape[1] == 2:
        return partial(TableDesign, np.ascontiguousarray(points.T))
    if points.shape[1] == 3 and len(points) >= FEWEST_POINTS:
        return partial(SpaceDesign, tree, sorted_along_axes(points))
    return partial(TreeDesign, tree)
