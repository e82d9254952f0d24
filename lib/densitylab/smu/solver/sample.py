"""What goes into the solver, and what comes out."""

from typing import NamedTuple

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.types import Floats


class WeightedSample(NamedTuple):
    """Distinct points, with weights that sum to 1."""

    points: Floats
    weights: Floats


class Solution(NamedTuple):
    """A mixture, and a bound on how far its log-likelihood is below the best one allowed."""

    atoms: Floats
    weights: Floats
    log_likelihood: float
    gap: float


def merge_duplicates(x: Floats, weights: Floats | None) -> WeightedSample:
    """Pool equal rows and sort them, so that their order cannot matter. Weight 0 adds nothing."""
    if weights is not None:
        x, weights = x[weights > 0], weights[weights > 0] / weights.max()
    if x.shape[1] == 1 and weights is None:  # a plain sort is several times faster than an argsort
        values, shares = np.sort(x[:, 0]), np.empty(len(x))
        distinct = _pool_ties(values, shares)
        return WeightedSample(values[:distinct, None], shares[:distinct])
    group = np.unique(x[:, 0], return_inverse=True)[1]
    for column in x.T[1:]:
        if group.max() < len(x) - 1:
            rank = np.unique(column, return_inverse=True)[1]
            group = np.unique(group * len(x) + rank, return_inverse=True)[1]
    totals = np.bincount(group, weights)
    points = np.empty((len(totals), x.shape[1]))
    points[group] = x
    return WeightedSample(points, totals / totals.sum())


@jit
def _pool_ties(ascending: Floats, shares: Floats) -> int:
    """Move the distinct values to the front, write their shares, and return their number."""
    distinct, start = 0, 0
    for stop in range(1, len(ascending) + 1):
        if stop == len(ascending) or ascending[stop] != ascending[start]:
            ascending[distinct], shares[distinct] = ascending[start], (stop - start) / len(shares)
            distinct, start = distinct + 1, stop
    return distinct


def visible_weights(weights: Floats, tol: float) -> Floats:
    """Raise the weights that would drown in rounding, by tol / 1000 at most in all.

    Larger weights only raise the gradient, so a certificate for them holds for the true ones.
    """
    least = tol / 1000 / len(weights)
    return weights if weights.min() >= least else np.maximum(weights, least)
