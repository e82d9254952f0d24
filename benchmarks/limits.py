"""A fit at each of the size limits of `smu_mle`."""

import numpy as np
from numpy.random import Generator

from benchmarks import large_fits
from benchmarks.inputs import dependent, exponential
from benchmarks.large_fits import Case, print_fits
from densitylab.common.types import Floats
from densitylab.smu.limits import MAX_ATOMS, MAX_COLUMNS, MAX_ROWS, SMALL_GRID


def on_largest_grid(rng: Generator, n: int, d: int) -> Floats:
    """Round exponential columns up to the finest grid that lifts the limit on rows."""
    values = int(SMALL_GRID ** (1 / d))
    return np.minimum(np.ceil(exponential(rng, n, d) * values / 5), values)


def antichain(rng: Generator, n: int, d: int) -> Floats:
    """Draw rows that sum to 1. None lies below another, so each is an exemplar's atom."""
    return rng.dirichlet(np.ones(d), n)


def at_limit(method: str, d: int, n: int) -> Case:
    """Use independent columns, except where they would need too many atoms."""
    if (method, d) == ("exemplar", 5):
        return Case(f'`"{method}"`, dependent columns', dependent, n, d, method)
    return Case(f'`"{method}"`', exponential, n, d, method)


CASES = [
    *(at_limit(method, d, n) for method, limits in MAX_ROWS.items() for d, n in limits.items()),
    Case('`"exact"`, the most columns', exponential, min(MAX_ROWS["exact"].values()), MAX_COLUMNS),
    Case('`"exact"`, the largest grid', on_largest_grid, 10**6, 3),
    Case('`"exemplar"`, the most atoms', antichain, MAX_ATOMS, 2, "exemplar"),
]


def main() -> None:
    """Print the table, without the fits that `large_fits` shows."""
    shown = [case._replace(label='`"exact"`') for case in large_fits.CASES]
    print_fits(case for case in CASES if case not in shown)
