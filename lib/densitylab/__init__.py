"""Exact, certified density estimators."""

from densitylab import datasets
from densitylab.common.style import use_book_style
from densitylab.l2 import L2Estimate, l2_norm

__all__ = ["L2Estimate", "datasets", "l2_norm", "use_book_style"]
