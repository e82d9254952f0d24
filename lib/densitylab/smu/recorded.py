"""What recorded values say of the true ones, which rounding or a floor may have moved."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from densitylab.common.inputs import require_choice
from densitylab.common.types import Floats, Integers
from densitylab.smu.solver.sample import WeightedSample

# How far a true value may lie towards the next recorded value below, and the next above.
REACH = {"unknown": (1, 1), "nearest": (0.5, 0.5), "up": (1, 0), "down": (0, 1), "none": (0, 0)}
SAME_VALUE = 1e-7  # values this close in ratio, like 0.3 and its float32, were recorded as one
# A count is like another if it reaches this share of the next power of two: a quarter to a half of
# it. Neighbours on one grid rarely differ by more, and three tied rows are then never a heap.
HEAP_SHARE = 0.25
MAX_COUNT = 10**12  # up to here, a row's count comes back exactly from its share


@dataclass(frozen=True)
class Ranges:
    """Distinct rows, whose true values lie in (low, high]. The arrays have a line for each axis."""

    recorded: Floats
    low: Floats
    high: Floats
    counts: Floats
    n: int

    def recorded_at_rank(self, rank: int) -> Floats:
        """Find an order statistic of each column. The smallest has rank 1."""
        orders = self.recorded.argsort(axis=1)
        places = (self.counts[orders].cumsum(axis=1) < rank).sum(axis=1)
        axes = np.arange(len(orders))
        return self.recorded[axes, orders[axes, places]]


@dataclass(frozen=True)
class Recorded:
    """The sample that a fit keeps for its intervals."""

    sample: WeightedSample
    total: int | None  # the number of rows, if the weights can be counts
    weighted: bool

    @classmethod
    def of(cls, sample: WeightedSample, n: int, weights: Floats | None) -> Recorded:
        """Note how many observations the n rows stand for. Weights of 0 and 1 only select rows."""
        if weights is None:
            return cls(sample, n, weighted=False)
        whole = (weights % 1 == 0).all() and weights.max() <= MAX_COUNT >= weights.sum()
        total = int(weights.sum()) if whole else None
        return cls(sample, total, weighted=not whole or bool(weights.max() > 1))

    def ranges(self, floor: Floats | None, rounding: str, counts: bool) -> Ranges:
        """Bracket each true value by the recorded values next to it in its column.

        A rule of rounding keeps the order of values, and leaves a value that it has produced as it
        is. So it cannot carry a value across another recorded one, whatever its step.
        """
        require_choice(rounding, "rounding", tuple(REACH))
        if self.total is None or (self.weighted and not counts):
            raise ValueError(
                "An interval rests on the number of independent rows, and weights on an arbitrary "
                "scale do not give it. If each weight is the number of times that its row was "
                f"observed (whole numbers, {MAX_COUNT:.0e} at most in all), pass counts=True. "
                "Survey or importance weights need a method that knows the sampling design."
            )
        recorded, repeats = self.sample.points.T, np.rint(self.sample.weights * self.total)
        low, high = np.empty((2, *recorded.shape))
        for axis, column in enumerate(recorded):
            lowest = 0 if floor is None else floor[axis]
            low[axis], high[axis] = _bracket(column, repeats, lowest, *REACH[rounding])
        return Ranges(recorded, low, high, repeats, self.total)


@np.errstate(over="ignore")
def _bracket(
    column: Floats, repeats: Floats, floor: float, down: float, up: float
) -> tuple[Floats, Floats]:
    values, place = np.unique(column, return_inverse=True)
    previous, following = _neighbours(values, np.bincount(place, repeats).astype(float))
    low, high, floor = values, values, floor * (1 + SAME_VALUE)
    if down:  # the floor is not a value that rounding has produced, so it is no barrier
        low = np.where(previous > floor, previous + (1 - down) * (values - previous), 0)
    if up:
        high = following if up == 1 else values + up * (following - values)
    low = np.where(values > floor, np.minimum(low, np.nextafter(high, 0)), 0)
    return low[place], high[place]


def _neighbours(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Find the recorded values below and above each one that rounding cannot have crossed."""
    first = values.searchsorted(values * (1 - SAME_VALUE))
    beyond = values.searchsorted(values * (1 + SAME_VALUE), "right")
    previous, following = np.append(0, values)[first], np.append(values, np.inf)[beyond]
    running = np.append(0, counts.cumsum())
    heaps, steps = _heaps(values, running[beyond] - running[first], first, beyond)
    previous[heaps] = np.minimum(previous[heaps], values[heaps] - steps)
    following[heaps] = np.maximum(following[heaps], values[heaps] + steps)
    return previous, following


def _heaps(
    values: Floats, counts: Floats, first: Integers, beyond: Integers
) -> tuple[Integers, Floats]:
    """Find the values to which only some rows were rounded, as claims are to 5000, with the step.

    Rounding puts about as many rows on the next value of its grid. So if both neighbours of a value
    have far fewer, they are off that grid, and the nearest value with a like count gives the step.
    This is a rule of thumb, but it only widens an interval. The two ends may be a floor and a cap.
    """
    alike = np.ldexp(HEAP_SHARE, np.frexp(counts)[1])  # powers of two keep the loop short
    padded = np.pad(counts, 1, constant_values=np.inf)
    heaps = np.flatnonzero(np.maximum(padded[first], padded[beyond + 1]) < alike)
    steps = np.empty(len(heaps))
    for least in np.unique(alike[heaps]):
        grid = np.concatenate([[-np.inf], values[counts >= least], [np.inf]])
        group = alike[heaps] == least
        at = heaps[group]
        below = grid[grid.searchsorted(values[first[at]]) - 1]
        above = grid[grid.searchsorted(values[beyond[at] - 1], "right")]
        steps[group] = np.minimum(values[at] - below, above - values[at])
    return heaps[steps < np.inf], steps[steps < np.inf]
