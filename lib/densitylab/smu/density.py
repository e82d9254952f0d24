"""A finite mixture of uniform densities on boxes with one corner at the origin."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from densitylab.common.inputs import Names, as_integer, as_sample, as_weights
from densitylab.common.points import as_boxes, as_points, axis_position, by_position
from densitylab.common.types import Floats, Seed
from densitylab.smu import evaluation, view

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ENTRIES_PER_BATCH = 2**16  # boxes times atoms, within the processor's cache


class SMUDensity:
    r"""A scale mixture of uniform densities with finitely many atoms.

    The density is :math:`p(x) = \sum_k w_k 1\{0 \le x \le \theta_k\} / V(\theta_k)`, where
    :math:`V` is the product of the coordinates: equation (3) of Kim and Guntuboyina. On the
    faces :math:`x_j = 0` it takes its limit from inside.

    Parameters
    ----------
    atoms : array_like, shape (k, d) or (k,)
        The boxes' upper corners, all positive. Shape (k,) means d = 1.
    weights : array_like, shape (k,)
        Nonnegative, with sum 1.
    columns : sequence, optional
        Names of the axes; by default those of `atoms`, if that is a data frame. They label
        plots. Points may then come as a mapping from names to coordinates, or as a data frame
        that has these columns, in any order and among others.

    Attributes
    ----------
    atoms : ndarray, shape (k, d)
        A read-only copy.
    weights : ndarray, shape (k,)
        A read-only copy.
    columns : tuple or None
        The names of the axes.

    Examples
    --------
    >>> import densitylab as dl
    >>> p = dl.SMUDensity([[1, 1], [2, 2]], [0.5, 0.5])
    >>> p
    SMUDensity(2 atoms, d = 2)
    >>> p.pdf([[0.5, 0.5], [1.5, 0.5], [3, 1]])
    array([0.625, 0.125, 0.   ])
    """

    def __init__(
        self, atoms: ArrayLike, weights: ArrayLike, *, columns: Sequence[Hashable] | None = None
    ) -> None:
        table = as_sample(atoms, "atoms")
        table.refuse(table.values <= 0, "a value that is not positive", "A box needs a volume.")
        masses = as_weights(weights, table)
        if abs(masses.sum() - 1) > 1e-6:
            raise ValueError(f"weights sum to {masses.sum():g}, not 1. Divide them by their sum.")
        self.atoms, self.weights = table.values.copy(), masses / masses.sum()
        self.atoms.flags.writeable = self.weights.flags.writeable = False
        self.columns: Names | None = table.columns if columns is None else tuple(columns)
        if self.columns is not None and len(self.columns) != self.dimension:
            raise ValueError(f"columns must hold {self.dimension} names, one for each axis.")

    def __repr__(self) -> str:
        count = len(self.atoms)
        return f"SMUDensity({count:,} atom{'s' * (count > 1)}, d = {self.dimension})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)  # pickle and deepcopy forget that an array was read-only
        self.atoms.flags.writeable = self.weights.flags.writeable = False

    @property
    def dimension(self) -> int:
        """The number of axes, d."""
        return self.atoms.shape[1]

    def logpdf(self, x: ArrayLike) -> Floats:
        """Compute the log density, which is finite on the support in any units.

        Parameters
        ----------
        x : array_like, shape (..., d)
            Points. For d = 1 the last axis may be left out.

        Returns
        -------
        ndarray, shape (...)
            ``-inf`` outside the support.

        Examples
        --------
        >>> import densitylab as dl
        >>> p = dl.SMUDensity([[1e-300, 1e-300]], [1])
        >>> print(p.logpdf([1e-301, 1e-301]).round(2))
        1381.55
        """
        points, shape = as_points(x, self.dimension, self.columns)
        used = self.weights > 0
        values = evaluation.log_density(self.atoms[used], self.weights[used], points)
        if points.min(initial=0) < 0:
            values[(points < 0).any(axis=1)] = -np.inf
        return values.reshape(shape)[()]

    def pdf(self, x: ArrayLike) -> Floats:
        """Compute the density. Where it is too large for a double it is ``inf``: use `logpdf`.

        A fit is 0 beyond its own data, as at 1 for p-values: see `SMUFit.pdf_interval`.

        Parameters
        ----------
        x : array_like, shape (..., d)
            Points. For d = 1 the last axis may be left out.

        Returns
        -------
        ndarray, shape (...)

        Examples
        --------
        >>> import densitylab as dl
        >>> dl.SMUDensity([1, 2], [0.5, 0.5]).pdf([0.5, 1.5, 2.5])
        array([0.75, 0.25, 0.  ])
        """
        with np.errstate(over="ignore"):
            return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> Floats:
        """Compute the probability that every coordinate is at most that of `x`.

        A fit overstates it near the origin: see `SMUFit.probability_interval`.

        Parameters
        ----------
        x : array_like, shape (..., d)
            Points; ``inf`` leaves a coordinate free. For d = 1 the last axis may be left out.

        Returns
        -------
        ndarray, shape (...)

        Examples
        --------
        >>> import densitylab as dl
        >>> print(dl.SMUDensity([[1, 1], [2, 2]], [0.5, 0.5]).cdf([1, 1]))
        0.625
        """
        points, shape = as_points(x, self.dimension, self.columns)
        values = evaluation.distribution_function(self.atoms, self.weights, np.maximum(points, 0))
        return values.reshape(shape)[()]

    def probability(self, lower: Any, upper: Any) -> Floats:
        """Compute the probability of the box (lower, upper].

        A fit overstates it near the origin and understates it in the tails: see
        `SMUFit.probability_interval`.

        Parameters
        ----------
        lower, upper : array_like of shape (..., d), float or mapping
            The corners, which are broadcast together; ``inf`` leaves a side open. One number
            stands for all axes. A mapping from axes to numbers leaves the other sides open.

        Returns
        -------
        ndarray, shape (...)

        Examples
        --------
        >>> import densitylab as dl
        >>> p = dl.SMUDensity([[1, 1], [2, 2]], [0.5, 0.5], columns=["loss", "cost"])
        >>> print(p.probability([1, 0], [2, 1]), p.probability({"loss": 1}, float("inf")))
        0.125 0.25
        """
        low, high, shape = as_boxes(lower, upper, self.dimension, self.columns)
        values, rows = np.empty(len(low)), 1 + ENTRIES_PER_BATCH // len(self.atoms)
        for first in range(0, len(low), rows):
            part, shares = slice(first, first + rows), np.ones(1)
            # A product of overlaps keeps its digits in the tails, where differences of cdf do not.
            for a, b, edges in zip(low[part].T, high[part].T, self.atoms.T, strict=True):
                shares = shares * ((b[:, None].clip(0, edges) - a[:, None].clip(0, edges)) / edges)
            values[part] = shares @ self.weights
        return np.minimum(values, 1).reshape(shape)[()]

    def ppf(self, q: ArrayLike) -> Floats:
        """Compute quantiles, for d = 1. Otherwise take a `marginal` or a `conditional` first.

        Those of an exact fit are at most the sample's quantiles.

        Parameters
        ----------
        q : array_like
            Probabilities, from 0 to 1.

        Returns
        -------
        ndarray, of the shape of `q`

        Examples
        --------
        >>> import densitylab as dl
        >>> dl.SMUDensity([1, 2], [0.5, 0.5]).ppf([0.375, 0.75, 1])
        array([0.5, 1. , 2. ])
        """
        if self.dimension > 1:
            raise ValueError("Quantiles need one axis. Use density.marginal(axis).ppf(q).")
        levels = as_points(q, 1, name="q")[0][:, 0]
        if (outside := levels[(levels < 0) | (levels > 1)]).size:
            raise ValueError(f"q must hold probabilities from 0 to 1, not {outside[0]:g}.")
        knots = np.append(0, np.unique(self.atoms[self.weights > 0]))
        below = np.maximum.accumulate(self.cdf(knots))
        below /= below[-1]
        left = np.maximum(below.searchsorted(levels) - 1, 0)  # the cdf is linear between knots
        rise = np.diff(below)[left]
        share = np.divide(levels - below[left], rise, out=np.zeros(len(left)), where=rise > 0)
        values = np.where(levels == 1, knots[-1], knots[left] + share * np.diff(knots)[left])
        return values.reshape(np.shape(q))[()]

    def mean(self) -> Floats:
        """Compute the mean of each coordinate.

        That of an exact fit is at most the sample's mean, and well below it if the tail is heavy.

        Returns
        -------
        ndarray, shape (d,)

        Examples
        --------
        >>> import densitylab as dl
        >>> dl.SMUDensity([[1, 1], [2, 4]], [0.5, 0.5]).mean()
        array([0.75, 1.25])
        """
        return self.weights @ (self.atoms / 2)

    def cov(self) -> Floats:
        """Compute the covariance matrix: that of the boxes' centres, plus that within a box.

        Returns
        -------
        ndarray, shape (d, d)

        Examples
        --------
        >>> import densitylab as dl
        >>> dl.SMUDensity([[6, 12]], [1]).cov()
        array([[ 3.,  0.],
               [ 0., 12.]])
        """
        roots = np.sqrt(self.weights)[:, None]
        centres, sides = roots * (self.atoms / 2 - self.mean()), roots * self.atoms
        return centres.T @ centres + np.diag((sides * (sides / 12)).sum(axis=0))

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
            Strictly positive points.

        Examples
        --------
        >>> import densitylab as dl
        >>> dl.SMUDensity([[1, 1], [2, 2]], [0.5, 0.5]).sample(100, rng=0).shape
        (100, 2)
        """
        n, generator = as_integer(n, "n", at_least=0), np.random.default_rng(rng)
        corners = self.atoms.take(generator.choice(len(self.atoms), n, p=self.weights), axis=0)
        corners *= 1 - generator.random(corners.shape)
        return np.maximum(corners, np.finfo(float).smallest_subnormal, out=corners)

    def marginal(self, axes: Hashable | Iterable[Hashable]) -> SMUDensity:
        """Integrate out all axes but some.

        Parameters
        ----------
        axes : int, name, or a list of them
            The axes to keep, in the order wanted. An integer that is the position of one axis and
            the name of another is refused.

        Returns
        -------
        SMUDensity

        Examples
        --------
        >>> import densitylab as dl
        >>> dl.SMUDensity([[1, 3], [2, 3]], [0.5, 0.5]).marginal([1]).atoms
        array([[3.]])
        """
        wanted = axes if isinstance(axes, Iterable) and not isinstance(axes, str) else [axes]
        kept = [axis_position(axis, self.dimension, self.columns) for axis in wanted]
        if not kept or len(set(kept)) < len(kept):
            raise ValueError(f"axes must name at least one axis, and none twice, not {axes!r}.")
        return self._on_axes(kept, self.weights)

    def conditional(self, given: Mapping[Any, float]) -> SMUDensity:
        """Fix some coordinates, and return the density of the others.

        The boxes that reach the given values remain, each with its weight divided by its sides
        along the given axes.

        Parameters
        ----------
        given : mapping
            A value for each axis to fix, by name or by position.

        Returns
        -------
        SMUDensity
            Of the other axes, in their order.

        Raises
        ------
        ValueError
            If the given values have density 0, as they do beyond the data of a fit.

        Examples
        --------
        >>> import densitylab as dl
        >>> p = dl.SMUDensity([[1, 1], [3, 5]], [0.5, 0.5], columns=["loss", "cost"])
        >>> p.conditional({"loss": 0.5}).mean(), p.conditional({"loss": 2}).mean()
        (array([1.]), array([2.5]))
        """
        fixed = by_position(given, self.dimension, self.columns, "given")
        kept = [axis for axis in range(self.dimension) if axis not in fixed]
        if not kept:
            raise ValueError("given must leave an axis free. For the density at a point, use pdf.")
        values, shape = as_points(list(fixed.values()), 1, name="given")
        if len(values) != len(fixed):
            raise ValueError(f"given must have one number for each axis, not the shape {shape}.")
        sides = self.atoms[:, list(fixed)]
        reached = ((values.T >= 0) & (sides >= values.T)).all(axis=1) & (self.weights > 0)
        if not reached.any():
            raise ValueError(
                f"The density is 0 at {dict(given)}, so there is no conditional density there. "
                "A fit says nothing beyond its own data."
            )
        logs = np.full(len(sides), -np.inf)
        logs[reached] = np.log(self.weights[reached]) - np.log(sides[reached]).sum(axis=1)
        return self._on_axes(kept, np.exp(logs - logs.max()))

    def to_dict(self) -> dict[str, Any]:
        """List the constructor's arguments as plain numbers and names, which JSON keeps exactly.

        A name that is neither text nor a number, such as a date, becomes text.

        Returns
        -------
        dict

        Examples
        --------
        >>> import json
        >>> import densitylab as dl
        >>> text = json.dumps(dl.SMUDensity([1, 2], [0.5, 0.5]).to_dict())
        >>> dl.SMUDensity(**json.loads(text))
        SMUDensity(2 atoms, d = 1)
        """
        names = None if self.columns is None else [_plain(name) for name in self.columns]
        return {"atoms": self.atoms.tolist(), "weights": self.weights.tolist(), "columns": names}

    def plot(self, ax: Any = None, *, log: bool | None = None, **options: Any) -> Any:
        """Draw steps (d = 1), a heat map with the atoms (d = 2), or all pairwise marginals.

        The view leaves out a spike at the origin that is too thin to see, and a logarithmic axis
        leaves out a long, nearly empty stretch next to 0. Set the axis limits to look there or to
        zoom in: the heights and colours follow.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. For d > 2, a (d, d) array of Axes, or one Axes to divide up.
        log : bool, optional
            Use logarithmic axes. By default a new figure has them if linear axes would hide a
            tenth of the probability, as with strong p-values or heavy tails.
        **options
            For d = 1, passed to ``Axes.stairs`` (``label``, ``color``, ...). For d = 2,
            ``atoms=False`` and ``colorbar=False`` leave those out, and the rest go to
            ``Axes.pcolormesh``; ``vmin`` and ``vmax`` are in powers of ten.

        Returns
        -------
        matplotlib Axes, or for d > 2 an array of them

        Examples
        --------
        >>> import densitylab as dl
        >>> ax = dl.SMUDensity([[1, 1], [2, 2]], [0.5, 0.5]).plot()
        """
        from densitylab.smu import plots

        draw = {1: plots.steps, 2: plots.heat_map}.get(self.dimension, plots.pairs)
        density = self._with_text_names()
        if log is None:
            log = ax is None and view.needs_log_axes(density)
        return draw(density, ax, log=log, **options)

    def plot_surface(
        self, ax: Axes | None = None, *, log: bool = False, crop: float = 0.02, **options: Any
    ) -> Axes:
        """Draw a density of two variables as a surface.

        Parameters
        ----------
        ax : matplotlib Axes with ``projection="3d"``, optional
            Where to draw.
        log : bool
            Show the logarithms of both coordinates and of the density.
        crop : float
            Leave out this share of each axis next to 0, where a fit has a tall, thin spike.
        **options
            Passed to ``Axes3D.plot_surface``. Give surfaces that are to be compared the same
            ``vmin`` and ``vmax``, which with `log` are in powers of ten.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> import densitylab as dl
        >>> ax = dl.SMUDensity([[1, 1], [2, 2]], [0.5, 0.5]).plot_surface()
        """
        from densitylab.smu import plots

        return plots.surface(self._with_text_names(), ax, log=log, crop=crop, **options)

    def _with_text_names(self) -> SMUDensity:
        """Make a copy in which no name can be mistaken for a position."""
        density = copy(self)
        density.columns = self.columns and tuple(map(str, self.columns))
        return density

    def _on_axes(self, axes: list[int], masses: Floats) -> SMUDensity:
        """Keep some sides of the boxes that have mass, and merge the boxes that become equal."""
        used = masses > 0
        atoms, group = np.unique(self.atoms[used][:, axes], axis=0, return_inverse=True)
        names = None if self.columns is None else [self.columns[axis] for axis in axes]
        weights = np.bincount(group.ravel(), masses[used]) / masses.sum()
        return SMUDensity(atoms, weights, columns=names)


def _plain(name: Hashable) -> Hashable:
    name = name.item() if isinstance(name, np.number) else name
    return name if isinstance(name, str | int | float) else str(name)
