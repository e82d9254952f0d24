"""The result of `smu_mle`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from densitylab.common.inputs import as_number, as_weights
from densitylab.common.progress import status_line
from densitylab.common.types import Floats
from densitylab.smu.density import SMUDensity, column_order
from densitylab.smu.diagnostics import Comparison
from densitylab.smu.limits import require_feasible
from densitylab.smu.observations import as_corner, as_observations
from densitylab.smu.solver.certificate import largest_gradient
from densitylab.smu.solver.sample import WeightedSample

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class HeldOutScore:
    """How well a fit predicts other data.

    Attributes
    ----------
    log_likelihood : float
        The mean log density of all the points; ``-inf`` if one of them has density 0.
    zero_density : int
        The number of points to which the fit, before any blending, gives density 0.
    n : int
        The number of points.
    """

    log_likelihood: float
    zero_density: int
    n: int


@dataclass(frozen=True, repr=False, eq=False)
class SMUFit:
    """A fitted scale mixture of uniforms, as returned by `smu_mle`.

    Attributes
    ----------
    density : SMUDensity
        The estimate.
    log_likelihood : float
        The (weighted) mean log density of the sample.
    method : str
        ``"exact"`` or ``"exemplar"``.
    solver_gap : float
        A proven bound on the distance of `log_likelihood` from the optimum of the problem that
        `method` poses. For the exact method it equals `gap`.
    converged : bool
        Whether `solver_gap` is at most ``tol``. It can be false only with ``max_time``.
    n : int
        The number of rows.
    floor : ndarray or None
        The floor that was applied.
    alarm_distance : float
        The `cdf_distance` above which the fit warns.

    Examples
    --------
    >>> import densitylab as dl
    >>> fit = dl.smu_mle([[2, 3], [3, 2]], method="exemplar")
    >>> round(fit.gap, 3), fit.solver_gap <= 1e-8
    (0.288, True)
    """

    density: SMUDensity
    log_likelihood: float
    method: str
    solver_gap: float
    converged: bool
    n: int
    floor: Floats | None
    alarm_distance: float
    _comparison: Comparison
    _restricted_to: WeightedSample | None  # the data, if atoms were confined
    _progress: bool | None

    @property
    def cdf_distance(self) -> float:
        """The largest distance between the fitted and empirical distribution functions.

        It is taken over a few thousand corners made of observed values. In one dimension, up to
        1000 distinct values, that is all of them.
        """
        return self._comparison.distance

    @cached_property
    def gap(self) -> float:
        """A proven bound on the distance of `log_likelihood` from the true MLE's.

        For the exemplar method it is computed on first use, by a search of the whole grid, and
        raises ValueError beyond the size limits of the exact method.
        """
        if self._restricted_to is None:
            return self.solver_gap
        points, weights = self._restricted_to
        varying = points[:, np.ptp(points, axis=0) > 0]
        advice = (
            "The gap needs the exact method's search; solver_gap bounds the restricted problem."
        )
        require_feasible(varying, "exact", advice)
        demand = weights * np.exp(-self.density.logpdf(points) - np.log(points).sum(axis=1))
        with status_line("SMU gap", self._progress) as line:
            return float(np.log(largest_gradient(varying, demand, lambda: line.update(0))))

    def score(
        self,
        x: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        blend: float = 0.0,
        upper: ArrayLike | None = None,
    ) -> HeldOutScore:
        """Score the fit on data that it has not seen.

        A fit is 0 beyond its own data, and one new point there makes the score ``-inf``. Blending
        in a uniform density keeps it finite; ``blend=1/fit.n`` is a common choice.

        Parameters
        ----------
        x : array_like, shape (n,) or (n, d)
            Held-out observations.
        weights : array_like, shape (n,), optional
            Their weights.
        blend : float
            Score ``(1 - blend) * fit + blend * uniform``.
        upper : float or array_like of shape (d,), optional
            The upper corner of the uniform's box: 1 for p-values. The default is the smallest box
            that holds the fit and `x`, which looks at the held-out data. Give it to compare fits.

        Returns
        -------
        HeldOutScore

        Examples
        --------
        >>> import densitylab as dl
        >>> fit = dl.smu_mle([0.1, 0.2, 0.5])
        >>> fit.score([0.3, 0.9])
        HeldOutScore(log_likelihood=-inf, zero_density=1, n=2)
        >>> round(fit.score([0.3, 0.9], blend=0.25, upper=1).log_likelihood, 3)
        -0.653
        """
        blend = as_number(blend, "blend", at_least=0, at_most=1)
        table, density = as_observations(x), self.density
        if table.values.shape[1] != density.dimension:
            raise ValueError(
                f"x has shape {np.shape(x)}, but the fit has {density.dimension} columns. "
                f"Pass rows of shape (n, {density.dimension})."
            )
        masses = np.ones(len(table.values)) if weights is None else as_weights(weights, table)
        points = table.values[masses > 0][:, column_order(density.columns, table.columns)]
        masses = masses[masses > 0] / masses.max()
        logs = density.logpdf(points)
        zeros = int(np.isneginf(logs).sum())
        if blend:
            corner = np.vstack([density.atoms, points]).max(axis=0) if upper is None else upper
            box = as_corner(corner, "upper", density.dimension, density.columns)
            with np.errstate(divide="ignore"):
                uniform = SMUDensity([box], [1]).logpdf(points)
                logs = np.logaddexp(np.log1p(-blend) + logs, np.log(blend) + uniform)
        mean = -np.inf if np.isneginf(logs).any() else np.average(logs, weights=masses)
        return HeldOutScore(float(mean), zeros, len(points))

    def plot_diagnostic(self, ax: Axes | None = None) -> Axes:
        """Plot the empirical minus the fitted distribution function, with the alarm band.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> import densitylab as dl
        >>> ax = dl.smu_mle(dl.datasets.hedenfalk_pvalues().p).plot_diagnostic()
        """
        from densitylab.smu import plots

        return plots.diagnostic(self._comparison, self.alarm_distance, ax)

    def __repr__(self) -> str:
        title = "Exact SMU MLE" if self.method == "exact" else "Exemplar SMU fit"
        state = "certified" if self.converged else "NOT certified: stopped at max_time"
        rows = {"atoms": f"{len(self.density.atoms):,}"}
        rows["mean log-likelihood"] = f"{self.log_likelihood:.6f}"
        if self._restricted_to is None:
            rows["gap to the MLE"] = f"at most {self.solver_gap:.2g} ({state})"
        else:
            rows["gap, atoms on the data"] = f"at most {self.solver_gap:.2g} ({state})"
            known = "gap" in vars(self)
            rows["gap to the MLE"] = f"at most {self.gap:.2g}" if known else "ask for .gap"
        alarm = "TOO LARGE: over" if self.cdf_distance > self.alarm_distance else "alarm at"
        rows["distance from the data"] = (
            f"{self.cdf_distance:.3f} ({alarm} {self.alarm_distance:.3f})"
        )
        if self.floor is not None:
            rows["floor"] = ", ".join(f"{value:g}" for value in self.floor)
        heading = f"{title}: n = {self.n:,}, d = {self.density.dimension}"
        return "\n".join([heading, *(f"  {name:<24}{text}" for name, text in rows.items())])
