"""Improve the weights of a fixed set of atoms."""

from typing import NamedTuple

import numpy as np

from densitylab.common.types import Floats, Tick
from densitylab.smu.solver.quadratic import nonnegative_descent
from densitylab.smu.solver.table_design import TableDesign
from densitylab.smu.solver.tree_design import TreeDesign

Design = TableDesign | TreeDesign

STARVED = 10.0  # a point whose demand is above this is too far from its optimum for Newton's method
LARGEST_DEMAND = 1e30  # stands in where a fitted value has underflowed, or is 0
EM_STEPS = 5  # in a row, to bring a density to the right order of magnitude
LARGEST_FALL = 0.9  # the quadratic model sees little harm in a density of 0
NEEDED_SHARE = 0.03  # points need an atom if its shares of their densities add up to this


class Mixture(NamedTuple):
    """Atoms, weights that sum to 1, and the ratios that they give on the sample."""

    atoms: Floats
    weights: Floats
    fitted: Floats
    demand: Floats
    gradient: Floats  # at the atoms


def evaluate(design: Design, sample_weights: Floats, atoms: Floats, weights: Floats) -> Mixture:
    """Normalise the weights, and compute their ratios."""
    weights = weights / weights.sum()
    fitted = design.fitted(weights)
    demand = sample_weights / np.maximum(fitted, sample_weights / LARGEST_DEMAND)
    return Mixture(atoms, weights, fitted, demand, design.gradient(demand))


def enlarge(mixture: Mixture, atoms: Floats, design: Design) -> Mixture:
    """Give weight 0 to the `atoms` that follow the mixture's own. No fitted value changes."""
    weights = np.concatenate([mixture.weights, np.zeros(len(atoms) - len(mixture.atoms))])
    return mixture._replace(atoms=atoms, weights=weights, gradient=design.gradient(mixture.demand))


def refit(design: Design, sample_weights: Floats, old: Mixture, tick: Tick) -> Mixture:
    """Take a Newton step, and drop the atoms that it leaves without weight."""
    mixture = old
    if (hungry := mixture.gradient > 2).any():
        # A Newton step can only double a density. EM jumps across orders of magnitude.
        weights = mixture.weights + hungry * sample_weights.min()
        for _ in range(EM_STEPS):
            tick()
            mixture = evaluate(design, sample_weights, mixture.atoms, weights)
            weights = mixture.weights * mixture.gradient
    if mixture.demand.max() <= STARVED:
        weights = _newton_step(design, sample_weights, mixture, tick)
        mixture = evaluate(design, sample_weights, mixture.atoms, weights)
    used = mixture.weights > 0
    return mixture._replace(
        atoms=mixture.atoms[used], weights=mixture.weights[used], gradient=mixture.gradient[used]
    )


def _newton_step(design: Design, sample_weights: Floats, mixture: Mixture, tick: Tick) -> Floats:
    """Raise the log-likelihood minus the total weight, whose maximum has total weight 1.

    Its Hessian H satisfies H z = gradient, so its quadratic model is (2 gradient - 1)'z - z'Hz/2.
    """
    _, weights, fitted, demand, gradient = mixture
    goal = nonnegative_descent(design.gram(demand / fitted), 2 * gradient - 1, weights, tick)
    goal /= goal.sum()
    change = design.fitted(goal) / fitted - 1

    def gain(change: Floats) -> float:
        return float(sample_weights @ np.log1p(change))

    step = LARGEST_FALL / max(-change.min(), LARGEST_FALL)
    while gain(step * change) < -1e-15:  # more than rounding error
        step /= 2
    if (falling := change < -LARGEST_FALL).any():
        # A short step keeps every atom. It is better to keep only those that these points need.
        needed = weights * design.gradient(falling / fitted) > NEEDED_SHARE
        rescue = np.maximum(goal, needed * weights)
        rescue /= rescue.sum()
        after = design.fitted(rescue) / fitted - 1
        if after.min() >= -LARGEST_FALL and gain(after) > gain(step * change) / 2:
            return rescue
    return (1 - step) * weights + step * goal
