"""The main loop: add corners where the gradient exceeds 1, refit, and stop when there are none."""

from collections.abc import Callable
from functools import partial
from time import monotonic

import numpy as np

from densitylab.common.types import Floats
from densitylab.smu.limits import MAX_ATOMS, too_many_atoms
from densitylab.smu.solver.candidates import (
    SMALLEST_BATCH,
    DataCorners,
    GridCorners,
    largest_spread_out,
)
from densitylab.smu.solver.plane_design import PlaneDesign
from densitylab.smu.solver.refit import STARVED, Design, Mixture, evaluate, refit
from densitylab.smu.solver.sample import Solution, WeightedSample, visible_weights
from densitylab.smu.solver.tree import build_tree
from densitylab.smu.solver.tree_design import TreeDesign

GUESSES_PER_SEARCH = 4
MAX_ROUNDS = 1000  # fits take 10 to 100
SPARE_ATOMS = 1000  # room for candidates when a fit is near the limit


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
        self.corners = DataCorners(self.points, tree) if exemplar else GridCorners(self.points)
        self.design: Callable[[Floats], Design] = partial(TreeDesign, tree)
        if self.points.shape[1] == 2:
            self.design = partial(PlaneDesign, np.ascontiguousarray(self.points.T))
        self.level = 1 + tol / 2  # the other half of tol absorbs rounding
        self.deadline, self.show, self.status = deadline, show, ""
        self.guesses = GUESSES_PER_SEARCH
        # Likelihoods here are of the fitted ratios, which are at most 1.
        self.ceiling, self.best_value = 0.0, -np.inf
        self.best: Mixture | None = None

    def run(self) -> Solution:
        """Return the certified optimum, or at the deadline the best mixture so far."""
        atoms = _without_repeats(self.corners.start())
        mixture = evaluate(self.design(atoms), self.weights, atoms, np.ones(len(atoms)))
        try:
            for _ in range(MAX_ROUNDS):
                value = self._record(mixture)
                if len(mixture.atoms) > MAX_ATOMS:
                    raise too_many_atoms()
                new = self._new_corners(mixture, value)
                if new is None:
                    return self._solution(mixture, value, np.log(self.level))
                atoms = _without_repeats(np.concatenate([mixture.atoms, new]))
                weights = np.zeros(len(atoms))
                weights[: len(mixture.atoms)] = mixture.weights
                design = self.design(atoms)
                mixture = Mixture(atoms, weights, *mixture[2:4], design.gradient(mixture.demand))
                mixture = refit(design, self.weights, mixture, self._tick)
        except OutOfTimeError:
            assert self.best is not None
            gap = max(self.ceiling - self.best_value, np.log(self.level))
            return self._solution(self.best, self.best_value, gap)
        raise RuntimeError(
            f"No certificate after {MAX_ROUNDS} rounds ({self.status}). Try a larger tol."
        )

    def _new_corners(self, mixture: Mixture, value: float) -> Floats | None:
        """Find corners to add, from the cheapest source that has any. None means optimal."""
        atoms, _, _, demand, gradient = mixture
        most = min(max(SMALLEST_BATCH, len(atoms)), MAX_ATOMS + SPARE_ATOMS - len(atoms))
        if (starved := demand > STARVED).any():
            return largest_spread_out(self.points[starved], most)
        if self.guesses < GUESSES_PER_SEARCH:
            self.guesses += 1
            new = self.corners.guess(demand, atoms, gradient, self.level)
            if len(new) or gradient.max() > self.level:
                return new[:: 1 + max(len(new) - 1, 0) // most]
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


def _without_repeats(corners: Floats) -> Floats:
    """Keep the first copy of each row, in order."""
    rows = corners.view(f"V{corners.shape[1] * corners.itemsize}").ravel()
    return np.frombuffer(bytearray().join(dict.fromkeys(rows.tolist()))).reshape(
        -1, corners.shape[1]
    )
