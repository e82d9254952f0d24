"""The sizes beyond which a fit is refused. The book's performance page says how they were set."""

from math import prod

import numpy as np

from densitylab.common.types import Floats

MAX_COLUMNS = 50
MAX_ATOMS = 7000  # the solver holds two dense matrices of about this order, which take 1 GB
# Distinct rows, by the number of columns that vary. The last entry holds for all higher numbers.
MAX_ROWS = {
    "exact": {2: 3_000_000, 3: 100_000, 4: 10_000, 5: 2000, 6: 1000, 7: 500},
    "exemplar": {2: 5_000_000, 3: 300_000, 4: 100_000, 5: 50_000},
}
SMALL_GRID = 10**7  # a table of this many corners is summed in 0.05 s, whatever the number of rows


def grid_size(points: Floats) -> int:
    """Count the corners whose coordinates occur in the data."""
    return prod(len(np.unique(column)) for column in points.T)


def require_feasible(points: Floats, method: str, alternatives: str) -> None:
    """Refuse a sample, of distinct rows and varying columns, that is too large for `method`."""
    n, d = points.shape
    if d < 2:
        return
    limit = min(rows for columns, rows in MAX_ROWS[method].items() if columns <= d)
    if n > limit and grid_size(points) > SMALL_GRID:
        raise ValueError(
            f"x has {n:,} distinct rows in {d} varying columns, and the limit of the {method} "
            f"method there is {limit:,} rows. {alternatives}"
        )


def too_many_atoms() -> ValueError:
    """Make the error for a fit that has outgrown `MAX_ATOMS`."""
    return ValueError(
        f"The fit needs more atoms than the limit of {MAX_ATOMS:,}. Fit a random subsample or "
        "fewer columns, or raise floor= to merge tiny values. With method='exemplar', every point "
        "that no other exceeds needs its own atom, and method='exact' may need far fewer."
    )
