"""Exact, certified density estimators."""

from densitylab import datasets
from densitylab.common.style import use_book_style

__all__ = ["datasets", "use_book_style"]
