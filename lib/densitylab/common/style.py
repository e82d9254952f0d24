"""The look that all figures share. matplotlib loads on first use."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def use_book_style() -> None:
    """Draw all later matplotlib figures in the style of the book.

    Examples
    --------
    >>> import densitylab as dl
    >>> dl.use_book_style()
    """
    from matplotlib import style

    style.use(Path(__file__).with_name("book.mplstyle"))


def axes_or_new(ax: Axes | None, **subplot_options: Any) -> Axes:
    """Return `ax`, or the axes of a new figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot(**subplot_options)


def plain_text(label: object) -> str:
    """Keep matplotlib from reading a user's label as a formula."""
    return str(label).replace("$", r"\$")
