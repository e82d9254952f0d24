"""What `l2_norm` returns."""

from __future__ import annotations

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from densitylab.common.inputs import Names, as_number
from densitylab.common.types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class L2Estimate:
    """An estimate of a density's L2 norm.

    Attributes
    ----------
    squared : float
        The estimate of the integral of f². For the paper's rules it is the absolute value of N.
    standard_error : float
        The jackknife standard error of `squared`.
    bias_allowance : float
        How far `squared` may lie below the truth through smoothing. The paper's rules make no
        such allowance, and it is 0.
    still_rising : bool
        Whether the practical rule saw the estimate climb steadily all the way to the chosen
        bandwidth. If so, the truth may lie above even the interval.
    rule : str
    n : int
        The number of rows used.
    window : ndarray of shape (d, d)
        Its columns are the edges of the kernel's unit cube, in the data's units. It is diagonal
        except under the practical rule, which tilts it to follow correlated columns.
    table : dict of ndarray
        A row for each bandwidth tried, largest first: "bandwidth", of shape (rows, d), and the
        estimate "n". Selection adds "j", "w" and "upper" of (2.13), the last before any scaling.
        The practical rule adds "noise", the part of the standard error due to the bandwidth.
    step, heaped : ndarray of shape (d,), or None under the paper's rules
        For each column, its usual rounding step (0 if it has none that matters), and the share of
        rows that sat on heaps and were smoothed over.
    repeats_dropped : int
        The number of rows left out as copies of others.
    columns : tuple or None
        The names of the data's columns.

    Examples
    --------
    >>> import densitylab as dl
    >>> estimate = dl.l2_norm(dl.datasets.faithful()["waiting"])
    >>> round(estimate.squared, 3), estimate.step
    (0.025, array([1.]))
    """

    squared: float
    standard_error: float
    bias_allowance: float = 0.0
    still_rising: bool = False
    rule: str
    n: int
    window: Floats
    table: dict[str, Floats]
    step: Floats | None = None
    heaped: Floats | None = None
    repeats_dropped: int = 0
    columns: Names | None = None

    @property
    def norm(self) -> float:
        """The estimate of the L2 norm, which is the root of `squared`."""
        return sqrt(self.squared)

    @property
    def bandwidth(self) -> Floats:
        """The chosen bandwidth along each column, in the data's units."""
        return np.hypot.reduce(self.window, axis=1)

    def confidence_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return (low, high) for `squared`.

        It is the normal interval, with `bias_allowance` added at the top. Under the paper's rules
        it covers only the mean of N at the chosen bandwidth, which may be far below the truth.

        Examples
        --------
        >>> import densitylab as dl
        >>> estimate = dl.l2_norm(np.random.default_rng(0).exponential(size=2000))
        >>> low, high = estimate.confidence_interval(0.99)
        >>> low < 1 / 2 < high
        True
        """
        level = as_number(level, "level", at_least=0, at_most=1)
        if level in (0, 1):
            raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95, not {level}.")
        margin = -NormalDist().inv_cdf((1 - level) / 2) * self.standard_error
        return max(self.squared - margin, 0.0), self.squared + margin + self.bias_allowance

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the estimate along the bandwidths, and the chosen one with its 95% interval.

        Examples
        --------
        >>> import densitylab as dl
        >>> dl.l2_norm(dl.datasets.faithful()["waiting"]).plot().get_xlabel()
        'bandwidth (waiting)'
        """
        from densitylab.l2.plot import plot_estimate

        return plot_estimate(self, ax)

    def __repr__(self) -> str:
        interval = "{:.4g} to {:.4g}".format(*self.confidence_interval())
        caveat = "" if self.rule == "practical" else ", ignoring bias"
        lines = {
            "norm": f"{self.norm:.4g}",
            "squared": f"{self.squared:.4g} (standard error {self.standard_error:.2g})",
            "95% interval": f"{interval} for the square{caveat}",
            "bandwidth": self._by_column(self.bandwidth, ".3g"),
        }
        if self.step is not None and self.step.any():
            lines["rounding step"] = self._by_column(self.step, ".3g")
        if self.heaped is not None and self.heaped.any():
            lines["heaped rows"] = self._by_column(self.heaped, ".1%") + ", smoothed over"
        if self.repeats_dropped:
            lines["repeated rows"] = f"{self.repeats_dropped:,} dropped"
        if self.still_rising:
            lines["caution"] = "still rising as the bandwidth shrinks, so it may be too low"
        title = f"L2 norm by the {self.rule} rule (n = {self.n:,}, d = {len(self.window)})"
        return "\n".join([title, *(f"  {name:<14} {text}" for name, text in lines.items())])

    def _by_column(self, numbers: Floats, style: str) -> str:
        named = self.columns is not None and len(numbers) > 1
        labels = [f" ({name})" for name in self.columns or ()] if named else [""] * len(numbers)
        return ", ".join(f"{x:{style}}{label}" for x, label in zip(numbers, labels, strict=True))
