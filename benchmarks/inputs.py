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


def pvalues(rng: Generator, n: int, d: int) -> Floats:
    """Draw uniform p-values, and replace 5% of them with beta(0.1, 1)."""
    return np.where(rng.random((n, d)) < 0.05, rng.beta(0.1, 1, (n, d)), rng.random((n, d)))


def shared_signal(rng: Generator, n: int, d: int) -> Floats:
    """Draw uniform p-values, and replace 5% of the rows with beta(0.1, 1) in every column."""
    return np.where(rng.random((n, 1)) < 0.05, rng.beta(0.1, 1, (n, d)), rng.random((n, d)))


def rounded_pvalues(rng: Generator, n: int, d: int) -> Floats:
    """Round those up as the performance page advises for a million triples."""
    fraction, exponent = np.frexp(pvalues(rng, n, d))
    return np.maximum(np.ldexp(np.ceil(8 * fraction) / 8, exponent), 2**-33)


def genome_scan(rng: Generator, n: int, d: int) -> Floats:
    """Draw p-values as extreme as a genome scan's, whose volumes can underflow.

    A fifth of the rows have an effect, which shows to a different degree in each column.
    """
    effect = (rng.random((n, 1)) < 0.2) * rng.exponential(6, (n, 1)) * rng.random((n, d))
    scores = 34.3 * np.tanh(effect / 34.3) + rng.normal(size=(n, d))  # 34.3 gives about 1e-257
    return 2 * ndtr(-np.abs(scores))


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
