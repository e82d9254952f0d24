"""The case d = 1: the slopes of the least concave majorant of the distribution function.

SciPy's isotonic regression needs the slopes themselves, which overflow when points lie within
1e-308 of each other. Here only their quotients are formed.
"""

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.types import Floats, Integers
from densitylab.smu.solver.sample import Solution, WeightedSample, visible_weights


def grenander(sample: WeightedSample, tol: float) -> Solution:
    """Fit sorted points on the line, and certify the fit."""
    x, weights = sample.points[:, 0], visible_weights(sample.weights, tol)
    last = _pool_blocks(x, weights)
    first = np.concatenate([[0], last[:-1] + 1])
    knots, masses = x[last], np.add.reduceat(weights, first)
    widths = np.diff(knots, prepend=0)
    masses /= masses.sum()
    fitted = masses * (knots / widths)
    drops = fitted - np.append(masses[1:] * (knots[:-1] / widths[1:]), 0)
    log_likelihood = np.add.reduceat(sample.weights, first) @ (np.log(masses) - np.log(widths))
    gap = max(np.log(_largest_gradient(x, weights, last, fitted)), 0.0)
    return Solution(knots[drops > 0, None], drops[drops > 0], float(log_likelihood), float(gap))


@jit
def _pool_blocks(x: Floats, weights: Floats) -> Integers:
    """Pool neighbours until mass over width decreases. Return each block's last point."""
    last, mass, left = np.empty(len(x), np.int64), np.empty(len(x)), np.zeros(len(x) + 1)
    top = 0
    for i in range(len(x)):
        pooled = weights[i]
        while top and pooled >= mass[top - 1] * ((x[i] - left[top]) / (left[top] - left[top - 1])):
            top -= 1
            pooled += mass[top]
        last[top], mass[top], left[top + 1] = i, pooled, x[i]
        top += 1
    return last[:top]


@jit
def _largest_gradient(x: Floats, weights: Floats, last: Integers, fitted: Floats) -> float:
    largest, total, first = 0.0, 0.0, 0
    for block in range(len(last)):
        knot, lost = x[last[block]], 0.0
        total *= x[max(first - 1, 0)] / knot
        for i in range(first, last[block] + 1):
            term = weights[i] / fitted[block] - lost  # Kahan's summation: n may be 1e8
            lost, total = ((total + term) - total) - term, total + term
            largest = max(largest, total * (knot / x[i]))
        first = last[block] + 1
    return largest
