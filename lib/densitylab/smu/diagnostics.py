"""Does the model suit the data? Compare the fitted and empirical distribution functions."""

from typing import NamedTuple

import numpy as np

from densitylab.common.types import Floats, Integers
from densitylab.smu.density import SMUDensity
from densitylab.smu.evaluation import empirical_distribution
from densitylab.smu.solver.sample import WeightedSample, merge_duplicates

PROBES = 1000  # of each kind
SMALLEST_ALARM = 0.05  # real data is never exactly SMU, and a large sample would always show it


class ModelFitWarning(UserWarning):
    """The fitted distribution is far from the data, so the model does not suit them."""


class Comparison(NamedTuple):
    """Both distribution functions at a set of corners."""

    fitted: Floats
    empirical: Floats

    @property
    def distance(self) -> float:
        """The largest absolute difference."""
        return float(np.abs(self.fitted - self.empirical).max())


def compare(density: SMUDensity, sample: WeightedSample) -> Comparison:
    """Compare along each margin, at data points, and at mixtures of their coordinates.

    All coordinates are observed values, so the mere steps of rounded data do not count as misfit.
    """
    points, weights = sample
    n, d = points.shape
    levels = (np.arange(min(n, PROBES)) + 0.5) / min(n, PROBES)
    corners, empirical, quantiles = [], [], []
    for axis in range(d):
        values, masses = sample if d == 1 else merge_duplicates(points[:, [axis]], weights)
        below = masses.cumsum()
        ranks = np.arange(len(below)) if len(below) <= PROBES else _with_predecessors(below, levels)
        corners.append(np.where(np.arange(d) == axis, values[ranks], np.inf))
        empirical.append(below[ranks])
        # A low-discrepancy sequence, pushed up so that its boxes hold data in any dimension.
        spread = (np.arange(1, len(levels) + 1) * 2 ** ((axis + 1) / (d + 1)) % 1) ** (2 / d)
        quantiles.append(values[below[:-1].searchsorted(spread), 0])
    if d > 1:
        chosen = points[weights.cumsum()[:-1].searchsorted(levels)]
        corners.append(np.concatenate([chosen, np.column_stack(quantiles)]))
        empirical.append(empirical_distribution(points, weights, corners[-1]))
    return Comparison(density.cdf(np.concatenate(corners)), np.concatenate(empirical))


def alarm_distance(effective_size: float, d: int) -> float:
    """Give the distance above which a fit warns: a rule of thumb, and not a test.

    For uniform samples in up to three dimensions, the least favourable that were simulated, it
    is about seven standard deviations above the mean. With more columns, samples of a size that
    can be fitted often exceed it even if the model is right, and their fits are indeed poor.
    """
    return max(SMALLEST_ALARM, float((2.1 + 0.5 * min(d, 3)) / np.sqrt(effective_size)))


def misfit_warning(distance: float, d: int, restricted: bool) -> ModelFitWarning:
    """Say what a large distance means, and what may have caused it."""
    too_few = f"With {d} columns, too few rows have the same effect. " if d > 3 else ""
    exemplar = "The exemplar method alone can also cause it. " if restricted else ""
    return ModelFitWarning(
        f"The fitted and empirical distribution functions differ by {distance:.2f}, so this fit "
        "does not describe the data. The model needs a density that decreases away from 0 in every "
        f"column: for p-values, use raw ones, not adjusted ones. {too_few}{exemplar}"
        "See fit.plot_diagnostic()."
    )


def _with_predecessors(below: Floats, levels: Floats) -> Integers:
    """Find the quantiles' ranks, and those just before: a heavy tie opens its gap there."""
    ranks = below[:-1].searchsorted(levels)
    return np.union1d(ranks, np.maximum(ranks - 1, 0))
