"""`smu_mle` as a scikit-learn estimator. It needs the extra ``sklearn``."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from densitylab.common.inputs import Table, as_number, as_table, as_weights
from densitylab.common.types import Floats, Seed
from densitylab.smu.mle import smu_mle

try:
    from sklearn.base import BaseEstimator, DensityMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("This module needs scikit-learn: pip install 'scikit-learn>=1.6'") from error


class SMUDensityEstimator(DensityMixin, BaseEstimator):
    r"""A density estimator for pipelines and cross-validation, used like ``KernelDensity``.

    The MLE is 0 beyond its own data, so nearly every held-out fold would score ``-inf``. Scores
    therefore blend in a little of the heavy-tailed density :math:`\prod_j m_j / (m_j + x_j)^2`,
    where :math:`m` is the mean of the fit. The blend is a proper density that depends on the
    training data alone, so its scores compare fairly with those of other estimators.

    A negative value still scores ``-inf``. So in a pipeline, scale with ``MaxAbsScaler``: a scaler
    that shifts the data, as ``MinMaxScaler`` does, can move a held-out row below 0.

    Parameters
    ----------
    method, tol, max_time
        As for `smu_mle`.
    floor : float or array_like of shape (d,), optional
        As for `smu_mle`. By default, zeros are raised to the smallest positive value of their
        column, as scikit-learn expects an estimator of nonnegative data to accept them.
    blend : float, optional
        The weight of the heavy-tailed density; by default 1 / (n + 1). With 0, the MLE is scored.

    Attributes
    ----------
    result_ : SMUFit
        The fit, with its intervals and its diagnostic.
    density_ : SMUDensity
        The MLE, without the blend.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> import densitylab as dl
    >>> from densitylab.sklearn import SMUDensityEstimator
    >>> x = dl.datasets.golub_pvalues()
    >>> scores = cross_val_score(SMUDensityEstimator(), x, cv=3)
    >>> print(f"{scores.sum() / len(x):.1f} for each row")
    0.6 for each row
    """

    def __init__(
        self,
        *,
        method: str = "exact",
        floor: ArrayLike | None = None,
        blend: float | None = None,
        tol: float = 1e-8,
        max_time: float | None = None,
    ) -> None:
        self.method = method
        self.floor = floor
        self.blend = blend
        self.tol = tol
        self.max_time = max_time

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def fit(
        self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> SMUDensityEstimator:
        """Fit the nonnegative rows of `X`, of shape (n, d). `y` is ignored."""
        table = self._table(X, ensure_non_negative=True)
        rows, weights = table.values, _weights(sample_weight, table)
        n = max(np.count_nonzero(weights), weights.sum())  # counts act as repeated rows
        blend = 1 / (n + 1) if self.blend is None else self.blend
        self.blend_ = as_number(blend, "blend", at_least=0, at_most=1)
        floor = self.floor
        if floor is None and not rows.all():
            floor = rows.min(axis=0, where=(rows > 0) & (weights[:, None] > 0), initial=np.inf)
            floor[np.isinf(floor)] = 1  # a column of zeros has no scale, and adds 0 to each score
        self.result_ = smu_mle(
            X if hasattr(self, "feature_names_in_") else rows,
            method=self.method,
            weights=sample_weight,
            floor=floor,
            tol=self.tol,
            max_time=self.max_time,
        )
        self.density_ = self.result_.density
        return self

    def score_samples(self, X: Any) -> Floats:
        """Compute the log density of each row. It is finite unless a value is negative."""
        check_is_fitted(self)
        rows, scales = self._table(X, reset=False).values, self.density_.mean()
        with np.errstate(divide="ignore"):
            wide = (np.log(scales) - 2 * np.log(scales + np.abs(rows))).sum(axis=1)
            wide[(rows < 0).any(axis=1)] = -np.inf
            fitted = self.density_.logpdf(rows)
            return np.logaddexp(np.log1p(-self.blend_) + fitted, np.log(self.blend_) + wide)

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Compute the total log density of the rows, as ``KernelDensity`` does. `y` is ignored."""
        logs = self.score_samples(X)
        weights = _weights(sample_weight, as_table(X, "X"))
        return float(weights[weights > 0] @ logs[weights > 0])

    def sample(self, n_samples: int = 1, random_state: Any = None, *, rng: Seed = None) -> Floats:
        """Draw rows from `density_`. ``random_state`` is scikit-learn's name for ``rng``."""
        check_is_fitted(self)
        return self.density_.sample(n_samples, rng=rng if random_state is None else random_state)

    def _table(self, X: Any, **options: bool) -> Table:
        validate_data(self, X, dtype=float, **options)
        return as_table(X, "X")  # scikit-learn would take durations and masked values for numbers


def _weights(sample_weight: ArrayLike | None, rows: Table) -> Floats:
    return np.ones(len(rows.values)) if sample_weight is None else as_weights(sample_weight, rows)
