"""Scale mixtures of uniforms without steps, which serve as true densities in experiments.

They live on the unit cube, and every power of them has a closed-form integral over a rectangle.
So probabilities and Hellinger distances are finite sums, with no error of quadrature.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from densitylab.common.inputs import as_integer, as_number, as_sample
from densitylab.common.points import as_points
from densitylab.common.types import Floats, Seed
from densitylab.smu.density import SMUDensity

MAX_DIMENSION = 6
MAX_POWER = 50
MAX_CELLS = 3 * 10**7
MAX_HEIGHT = 1e16  # the root of a fit's height multiplies the rounding error of a cell
DRAWS_PER_BATCH = 10**6


class SmoothMixture(ABC):
    """What `ProductDensity` and `RidgeDensity` have in common.

    Attributes
    ----------
    dimension : int
        The number of axes, d.
    power : float
        The exponent in the density's formula.
    """

    def __init__(self, d: int, power: float) -> None:
        self.dimension = as_integer(d, "d", at_least=1, at_most=MAX_DIMENSION)
        self.power = as_number(power, "power", at_least=0, at_most=MAX_POWER)
        self._mass = self._integrals([np.array([0.0, 1.0])] * self.dimension, self.power).item()

    def pdf(self, x: ArrayLike) -> Floats:
        """Compute the density.

        Parameters
        ----------
        x : array_like, shape (..., d)
            Points. For d = 1 the last axis may be left out.

        Returns
        -------
        ndarray, shape (...)

        Examples
        --------
        >>> from densitylab.theory.smu.smooth_mixtures import ProductDensity
        >>> ProductDensity(1, power=1).pdf([0, 0.5, 2])
        array([2., 1., 0.])
        """
        points, shape = as_points(x, self.dimension)
        inside = ((points >= 0) & (points <= 1)).all(axis=1)
        values = self._base(points.clip(0, 1)) ** self.power * inside / self._mass
        return values.reshape(shape)[()]

    def sample(self, n: int, *, rng: Seed = None) -> Floats:
        """Draw independent points.

        Parameters
        ----------
        n : int
            How many.
        rng : int or numpy.random.Generator, optional
            The source of randomness.

        Returns
        -------
        ndarray, shape (n, d)

        Examples
        --------
        >>> from densitylab.theory.smu.smooth_mixtures import RidgeDensity
        >>> RidgeDensity(2, power=1).sample(100, rng=0).shape
        (100, 2)
        """
        n, generator = as_integer(n, "n", at_least=0), np.random.default_rng(rng)
        points, filled = np.empty((n, self.dimension)), 0
        while filled < n:
            batch = self._propose(min(n - filled + 100, DRAWS_PER_BATCH), generator)
            batch = batch[((batch > 0) & (batch <= 1)).all(axis=1)][: n - filled]
            points[filled : filled + len(batch)] = batch
            filled += len(batch)
        return points

    def integrals(self, edges: Sequence[ArrayLike], *, exponent: float = 1) -> Floats:
        """Integrate a power of the density over each cell of a grid.

        The results are differences of an antiderivative. Their rounding error is absolute, so
        a cell with a tiny integral has few correct digits.

        Parameters
        ----------
        edges : sequence of d arrays
            For each axis, increasing numbers from 0 to 1. At most 3e7 cells in all.
        exponent : float
            From -100 to 100. The default gives probabilities.

        Returns
        -------
        ndarray with d axes
            ``inf`` where the integral diverges.

        Examples
        --------
        >>> from densitylab.theory.smu.smooth_mixtures import RidgeDensity
        >>> RidgeDensity(2, power=1).integrals([[0, 0.5, 1], [0, 1]])
        array([[0.875],
               [0.125]])
        """
        exponent = as_number(exponent, "exponent", at_least=-100, at_most=100)
        lines = [as_sample(line, "edges").values.ravel() for line in edges]
        if len(lines) != self.dimension or not all(map(_cuts_unit_interval, lines)):
            raise ValueError(
                f"edges must hold {self.dimension} increasing lists of two or more numbers "
                "from 0 to 1."
            )
        if (cells := prod(len(line) - 1 for line in lines)) > MAX_CELLS:
            raise ValueError(f"The grid has {cells:,} cells, and the limit is {MAX_CELLS:,}.")
        return self._integrals(lines, self.power * exponent) / self._mass**exponent

    def hellinger_squared(self, p: SMUDensity) -> float:
        r"""Compute :math:`h^2 = 2 - 2 \int \sqrt{p p_0}` for a mixture p with finitely many atoms.

        Parameters
        ----------
        p : SMUDensity
            Such as ``fit.density``. Its atoms may span a grid of 3e7 cells: about 5,000 atoms
            for d = 2 and 300 for d = 3, or more if they share coordinates.

        Returns
        -------
        float
            From 0 to 2.

        Examples
        --------
        >>> from densitylab.theory.smu.smooth_mixtures import ProductDensity
        >>> import densitylab as dl
        >>> round(ProductDensity(2, power=1).hellinger_squared(dl.SMUDensity([[1, 1]], [1])), 6)
        0.222222
        """
        if not isinstance(p, SMUDensity) or p.dimension != self.dimension:
            raise ValueError(
                f"p must be an SMUDensity with {self.dimension} axes. For a fit, pass fit.density."
            )
        if p.logpdf(np.zeros(self.dimension)).item() > np.log(MAX_HEIGHT):
            raise ValueError(
                f"p is higher than {MAX_HEIGHT:g}, where rounding spoils the sum. "
                "Use monte_carlo_distance for an estimate with its standard error."
            )
        lines, cells = zip(
            *(np.unique(column, return_inverse=True) for column in np.minimum(p.atoms, 1).T),
            strict=True,
        )
        roots = self.integrals([np.append(0, line) for line in lines], exponent=0.5)
        heights = np.zeros(roots.shape)
        np.add.at(heights, cells, p.weights / p.atoms.prod(axis=1))
        for axis in range(self.dimension):
            np.cumsum(np.flip(heights, axis), axis=axis, out=np.flip(heights, axis))
        return max(2 - 2 * float(np.vdot(np.sqrt(heights), roots)), 0.0)

    @abstractmethod
    def _base(self, points: Floats) -> Floats:
        """Evaluate the function to whose power the density is proportional."""

    @abstractmethod
    def _integrals(self, lines: list[Floats], power: float) -> Floats:
        """Integrate a power of that function over each cell."""

    @abstractmethod
    def _propose(self, n: int, rng: np.random.Generator) -> Floats:
        """Draw points of which those in the unit cube have the density."""


class ProductDensity(SmoothMixture):
    r"""The density :math:`\prod_j (1 + \gamma)(1 - x_j)^\gamma` on the unit cube.

    Parameters
    ----------
    d : int
        The dimension, at most 6.
    power : float
        :math:`\gamma`, from 0 to 50. Unless it is 0, the density vanishes on the far faces.

    Examples
    --------
    >>> from densitylab.theory.smu.smooth_mixtures import ProductDensity
    >>> print(ProductDensity(2, power=1).pdf([0.5, 0]))
    2.0
    """

    def __init__(self, d: int, *, power: float) -> None:
        super().__init__(d, power)

    def __repr__(self) -> str:
        return f"ProductDensity({self.dimension}, power={self.power:g})"

    def _base(self, points: Floats) -> Floats:
        return (1 - points).prod(axis=1)

    def _integrals(self, lines: list[Floats], power: float) -> Floats:
        return reduce(np.multiply.outer, [_ridge_integrals(1 - line, power) for line in lines])

    def _propose(self, n: int, rng: np.random.Generator) -> Floats:
        return -np.expm1(-rng.exponential(size=(n, self.dimension)) / (1 + self.power))


class RidgeDensity(SmoothMixture):
    r"""The density proportional to :math:`(c - x_1 - \dots - x_d)_+^\gamma` on the unit cube.

    Parameters
    ----------
    d : int
        The dimension, at most 6.
    power : float
        :math:`\gamma`, at most 50. It must be at least d - 1, which makes the density a scale
        mixture of uniforms.
    reach : float
        c, from 1 to 2d. With 1 the support is a simplex; above d the density has a positive
        lower bound on the cube.

    Examples
    --------
    >>> from densitylab.theory.smu.smooth_mixtures import RidgeDensity
    >>> RidgeDensity(2, power=1).pdf([[0, 0], [0.25, 0.25], [0.6, 0.6]])
    array([6., 3., 0.])
    """

    def __init__(self, d: int, *, power: float, reach: float = 1) -> None:
        d = as_integer(d, "d", at_least=1, at_most=MAX_DIMENSION)
        self.reach = as_number(reach, "reach", at_least=1, at_most=2 * d)
        super().__init__(d, as_number(power, "power", at_least=d - 1, at_most=MAX_POWER))

    def __repr__(self) -> str:
        return f"RidgeDensity({self.dimension}, power={self.power:g}, reach={self.reach:g})"

    def _base(self, points: Floats) -> Floats:
        return np.maximum(self.reach - points.sum(axis=1), 0)

    def _integrals(self, lines: list[Floats], power: float) -> Floats:
        return _ridge_integrals(self.reach - reduce(np.add.outer, lines), power)

    def _propose(self, n: int, rng: np.random.Generator) -> Floats:
        return self.reach * rng.dirichlet([1] * self.dimension + [1 + self.power], n)[:, :-1]


def _cuts_unit_interval(line: Floats) -> bool:
    return bool(len(line) > 1 and line[0] >= 0 and line[-1] <= 1 and (np.diff(line) > 0).all())


def _ridge_integrals(gaps: Floats, power: float) -> Floats:
    """Integrate a power of (c - sum of x)+ over each cell, given c - sum of x at the nodes."""
    d, positive = gaps.ndim, gaps > 0
    factors = [power + j for j in range(1, d + 1)]
    table = np.power(gaps, power + d, out=np.zeros(gaps.shape), where=positive)
    if 0 in factors:  # one of the d integrations meets 1 / gap
        table[positive] *= np.log(gaps[positive])
    for axis in range(d):
        table = np.diff(table, axis=axis)
    table = np.maximum(table * ((-1) ** d / prod(filter(None, factors))), 0)
    if power < 0:
        least = gaps[(slice(1, None),) * d]
        table[(least < 0) | ((least == 0) & (power + d <= 0))] = np.inf
    return table
