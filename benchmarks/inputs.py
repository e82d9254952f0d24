"""Kinds of positive data to time on."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

import densitylab as dl
from densitylab.common.types import Floats

Draw = Callable[[Generator, int, int], Floats]


def exponential(rng: Generator, n: int, d: int) -> Floats:
    """Draw independent exponential columns."""
    return rng.exponential(size=(n, d))


def dependent(rng: Generator, n: int, d: int) -> Floats:
    """Draw exponential columns whose normal scores have correlation 0.7."""
    scores = np.sqrt(0.7) * rng.normal(size=(n, 1)) + np.sqrt(0.3) * rng.normal(size=(n, d))
    return -np.log(ndtr(scores))


def heavy_tails(rng: Generator, n: int, d: int) -> Floats:
    """Draw absolute values of a spherical Cauchy vector."""
    return np.abs(rng.normal(size=(n, d)) / rng.normal(size=(n, 1)))


def ties(rng: Generator, n: int, d: int) -> Floats:
    """Draw half-normal columns, rounded up to two decimals."""
    return np.ceil(100 * np.abs(rng.normal(size=(n, d)))) / 100


def real_pvalues(rng: Generator, n: int, d: int) -> Floats:
    """Draw rows of the leukaemia study's p-values, and of its shuffles for further columns."""
    table = np.column_stack([dl.datasets.golub_pvalues(), dl.datasets.golub_shuffled_pvalues()])
    return rng.permutation(table[:, :d])[:n]


HELD_OUT: dict[str, Draw] = {
    "dependent": dependent,
    "heavy tails": heavy_tails,
    "ties": ties,
    "real p-values": real_pvalues,
}
