"""Hellinger and total variation distances between two mixtures.

Both follow the conventions of Kim and Guntuboyina: no factor 1/2, so they run from 0 to 2.
"""

from collections.abc import Iterator
from math import comb, prod
from typing import Any, Protocol, runtime_checkable

import numpy as np

from densitylab.common.inputs import as_integer, require_choice
from densitylab.common.jit import jit
from densitylab.common.monte_carlo import MonteCarloEstimate, mean_of
from densitylab.common.types import Floats, Integers, Seed
from densitylab.smu.density import SMUDensity

MAX_WORK = 2 * 10**9  # slabs times atoms: some seconds
ENTRIES_PER_BATCH = 2**17
DRAWS_PER_BATCH = 10**6


@runtime_checkable
class Density(Protocol):
    """A density that can be evaluated and sampled, such as the true densities of `theory`."""

    @property
    def dimension(self) -> int:
        """The number of axes."""

    def pdf(self, x: Any) -> Floats:
        """Compute the density at rows of points."""

    def sample(self, n: int, *, rng: Seed = None) -> Floats:
        """Draw rows of independent points."""


def hellinger_squared(p: Density, q: Density) -> float:
    r"""Compute :math:`h^2(p, q) = \int (\sqrt p - \sqrt q)^2` exactly.

    Parameters
    ----------
    p, q : SMUDensity
        Of one dimension d. Together they may have any number of atoms for d = 1, and about
        44,000, 1,500, 330 and 145 for d = 2 to 5; more if atoms share coordinates.
        One of them may be a smooth density with a ``hellinger_squared`` method of its own, such as
        a ``ProductDensity``.

    Returns
    -------
    float
        From 0 to 2.

    Raises
    ------
    ValueError
        Beyond that size. Use `monte_carlo_distance` there.

    Examples
    --------
    >>> import densitylab as dl
    >>> dl.hellinger_squared(dl.SMUDensity([1], [1]), dl.SMUDensity([4], [1]))
    1.0
    """
    for smooth, steps in ((p, q), (q, p)):
        if hasattr(smooth, "hellinger_squared") and isinstance(steps, SMUDensity):
            return smooth.hellinger_squared(steps)
    return _exact_distance(p, q, hellinger=True)


def total_variation(p: SMUDensity, q: SMUDensity) -> float:
    r"""Compute :math:`\int |p - q|` exactly: twice the largest difference of two probabilities.

    Parameters
    ----------
    p, q : SMUDensity
        Within the same limits as for `hellinger_squared`.

    Returns
    -------
    float
        From 0 to 2.

    Examples
    --------
    >>> import densitylab as dl
    >>> dl.total_variation(dl.SMUDensity([1], [1]), dl.SMUDensity([4], [1]))
    1.5
    """
    return _exact_distance(p, q, hellinger=False)


def monte_carlo_distance(
    p: Density,
    q: Density,
    *,
    distance: str = "hellinger_squared",
    n: int = 100_000,
    rng: Seed = None,
) -> MonteCarloEstimate:
    """Estimate a distance between mixtures of any size, or smooth densities.

    Points are drawn from (p + q) / 2, so every term lies between 0 and 2 and the standard error
    is at most ``1 / sqrt(n)``.

    Parameters
    ----------
    p, q : SMUDensity
        Of one dimension. Any object with ``dimension``, ``pdf`` and ``sample`` will also do.
    distance : {"hellinger_squared", "total_variation"}
        Which distance.
    n : int
        The number of draws.
    rng : int or numpy.random.Generator, optional
        The source of randomness.

    Returns
    -------
    MonteCarloEstimate
        It unpacks as ``estimate, standard_error``.

    Examples
    --------
    >>> import densitylab as dl
    >>> p, q = dl.SMUDensity([1], [1]), dl.SMUDensity([4], [1])
    >>> estimate, error = dl.monte_carlo_distance(p, q, rng=0)
    >>> print(abs(estimate - dl.hellinger_squared(p, q)) < 4 * error)
    True
    """
    require_choice(distance, "distance", ("hellinger_squared", "total_variation"))
    n, generator = as_integer(n, "n", at_least=2, at_most=1e8), np.random.default_rng(rng)
    q = _aligned(p, q)
    terms = np.empty(n)
    for batch in np.split(terms, range(DRAWS_PER_BATCH, n, DRAWS_PER_BATCH)):
        from_p = int(generator.binomial(len(batch), 0.5))
        draws = p.sample(from_p, rng=generator), q.sample(len(batch) - from_p, rng=generator)
        # In one dimension some densities draw a column and others a vector, and all take a vector.
        x = np.concatenate([each.ravel() for each in draws] if p.dimension == 1 else draws)
        ratio = np.exp(-np.abs(_logpdf(p, x) - _logpdf(q, x)))  # the smaller over the larger
        difference = 1 - ratio if distance == "total_variation" else (1 - np.sqrt(ratio)) ** 2
        batch[:] = 2 * difference / (1 + ratio)
    return mean_of(terms)


@np.errstate(divide="ignore")
def _logpdf(density: Density, x: Floats) -> Floats:
    return density.logpdf(x) if hasattr(density, "logpdf") else np.log(density.pdf(x))


def _aligned(p: Density, q: Density) -> Density:
    """Return q with its axes in the order of p's. Axes with unrelated names go by position."""
    if not (isinstance(p, Density) and isinstance(q, Density)):
        raise ValueError("A distance needs two densities. For a fit, pass fit.density.")
    if p.dimension != q.dimension:
        raise ValueError(
            f"The densities have {p.dimension} and {q.dimension} axes. Compare marginals instead."
        )
    if not (isinstance(p, SMUDensity) and isinstance(q, SMUDensity) and p.columns and q.columns):
        return q
    if all(a == b or a not in q.columns for a, b in zip(p.columns, q.columns, strict=True)):
        return q
    if set(p.columns) != set(q.columns) or len(set(q.columns)) < q.dimension:
        raise ValueError(
            f"The densities' columns {list(p.columns)} and {list(q.columns)} match only in part. "
            "Put them in the same order with marginal."
        )
    return SMUDensity(q.atoms[:, [q.columns.index(name) for name in p.columns]], q.weights)


def _exact_distance(p: Density, q: Density, *, hellinger: bool) -> float:
    """Cut space, axis by axis, into cells on which both densities are constant, and sum."""
    q = _aligned(p, q)
    if not (isinstance(p, SMUDensity) and isinstance(q, SMUDensity)):
        raise ValueError(
            f"This distance between a {type(p).__name__} and a {type(q).__name__} has no closed "
            "form here. Use monte_carlo_distance for an estimate with its standard error."
        )
    atoms, masses = np.concatenate([p.atoms, q.atoms]), np.append(p.weights, q.weights)
    k, d = atoms.shape
    sizes = np.array([len(np.unique(column)) for column in atoms.T])
    work = k * min(prod(sorted(sizes.tolist())[:-1]), comb(k + d - 2, d - 1))
    if work > MAX_WORK:
        raise ValueError(
            f"An exact distance between mixtures with {k:,} atoms in all and {d} axes is beyond "
            f"the limit of {MAX_WORK:.0e} operations. Use monte_carlo_distance for an estimate "
            "with its standard error."
        )
    atoms = atoms[:, np.argsort(sizes)]
    order = np.argsort(-atoms[:, -1])
    columns, of_p = atoms[order].T.copy(), order < len(p.atoms)
    slabs = _slabs(masses[None, order], columns[:-1])
    return min(sum(_sum_over_cells(batch, columns[-1], of_p, hellinger) for batch in slabs), 2.0)


def _slabs(masses: Floats, columns: Floats) -> Iterator[Floats]:
    """Cut slabs along each of the given axes in turn, at the atoms that reach into them.

    A slab is a row with the probability that each atom gives it. Probabilities do not depend on
    units, so nothing overflows.
    """
    if not len(columns):
        yield masses
        return
    slab, top, width = _cuts(masses, columns[0], np.argsort(columns[0]))
    rows = 1 + ENTRIES_PER_BATCH // masses.shape[1]
    for first in range(0, len(slab), rows):
        part = slice(first, first + rows)
        yield from _slabs(_cut(masses, columns[0], slab[part], top[part], width[part]), columns[1:])


@jit
def _cuts(masses: Floats, edges: Floats, ascending: Integers) -> tuple[Integers, Floats, Floats]:
    slab, top, width = np.empty(masses.size, np.int64), np.empty(masses.size), np.empty(masses.size)
    count = 0
    for row in range(len(masses)):
        below = 0.0
        for k in ascending:
            if masses[row, k] > 0 and edges[k] > below:
                slab[count], top[count], width[count] = row, edges[k], edges[k] - below
                count, below = count + 1, edges[k]
    return slab[:count], top[:count], width[:count]


@jit
def _cut(masses: Floats, edges: Floats, slab: Integers, top: Floats, width: Floats) -> Floats:
    pieces = np.empty((len(slab), len(edges)))
    for piece in range(len(slab)):
        whole, upper, side = masses[slab[piece]], top[piece], width[piece]
        for k in range(len(edges)):
            pieces[piece, k] = whole[k] * (side / edges[k]) if edges[k] >= upper else 0.0
    return pieces


@jit
def _sum_over_cells(masses: Floats, descending: Floats, of_p: np.ndarray, hellinger: bool) -> float:
    """Walk down the last axis of each slab, carrying both densities times the current height."""
    total = 0.0
    for slab in masses:
        p, q, top = 0.0, 0.0, descending[0]
        for k in range(len(slab) + 1):
            if k < len(slab) and slab[k] == 0:
                continue
            bottom = descending[k] if k < len(slab) else 0.0
            difference = (np.sqrt(p) - np.sqrt(q)) ** 2 if hellinger else abs(p - q)
            total += difference * ((top - bottom) / top)
            if k < len(slab):
                p = p * (bottom / top) + slab[k] * of_p[k]
                q = q * (bottom / top) + slab[k] * (not of_p[k])
                top = bottom
    return total
