"""Turn recorded data into points that have a density, or say why there is none."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, sqrt
from typing import NoReturn

import numpy as np

from densitylab.common.inputs import Table
from densitylab.common.types import Floats, Integers
from densitylab.l2.cells import Cells, Tally, find_cells, tally
from densitylab.l2.frame import local_scale
from densitylab.l2.repeats import find_repeats

ROWS_PER_COLUMN = 20
FEWEST_VALUES = 5
_SPREAD_ROWS = 16_000
_MOST_SPREADS = 16
_SPREAD_SEED = 0x5CA77E2
_FARTHEST = 1e100


@dataclass(frozen=True)
class Recording:
    """A sample without its rounding, centred and in units of `scales`.

    Attributes
    ----------
    versions : list of ndarray of shape (n, d)
        The rows, each rounded value moved to a uniform place in its cell, which makes them a
        sample of the density averaged over cells. A small sample is spread several times, so
        that an average over versions hardly depends on the places.
    scales, steps, heaped : ndarray of shape (d,)
        Each column's unit, its rounding step in the user's units, and its share of heaped rows.
    copies : float
        How many copies of itself a row may have, on average, that could not be singled out.
    """

    versions: list[Floats]
    scales: Floats
    steps: Floats
    heaped: Floats
    copies: float = 0.0


def read_recording(table: Table) -> Recording:
    """Undo rounding, heaping and copied rows. Refuse a sample that is too small or is discrete."""
    values, copies = table.values, 0.0
    columns, cells = _read_columns(table, values)
    if all(column.tied_pairs > sqrt(len(values)) / 4 for column in columns):
        round_heaps = [found is not None and found.round_heaps for found in cells]
        kept, copies = find_repeats(_ranks(values, columns), columns, round_heaps)
        if len(kept) < len(values):
            values = values[kept]
            columns, cells = _read_columns(table, values)
    n = len(values)
    versions = _spread(values, columns, cells) if any(cells) else [values]
    ordered = np.sort(versions[0].T, axis=1)
    centres = ordered[:, (n - 1) // 2] / 2 + ordered[:, n // 2] / 2
    scales = np.array([local_scale(column) for column in ordered])
    return Recording(
        versions=[np.clip((v - centres) / scales, -_FARTHEST, _FARTHEST) for v in versions],
        scales=scales,
        steps=np.array([found.step if found else 0.0 for found in cells]),
        heaped=np.array([found.heaped_rows / n if found else 0.0 for found in cells]),
        copies=copies,
    )


def _read_columns(table: Table, values: Floats) -> tuple[list[Tally], list[Cells | None]]:
    n, d = values.shape
    if n < ROWS_PER_COLUMN * d:
        rows = "rows" if n == len(table.values) else "rows once repeated ones are dropped"
        raise ValueError(
            f"{table.name} is too small: it has {n} {rows}, and {d} column(s) need at least "
            f"{ROWS_PER_COLUMN * d}. Give more observations, one in each row."
        )
    columns = [tally(np.sort(column)) for column in values.T]
    cells = []
    for axis, column in enumerate(columns):
        if len(column.values) < FEWEST_VALUES:
            k = len(column.values)
            cause = "a constant column" if k == 1 else f"a discrete column, of only {k} values,"
            table.fail(0, axis, f"no density: {cause} starts", "Leave that column out.")
        cells.append(found := find_cells(column))
        if found and found.point_mass is not None:
            _refuse_point_mass(table, axis, column, found.point_mass)
    return columns, cells


def _refuse_point_mass(table: Table, axis: int, column: Tally, place: int) -> NoReturn:
    value, count = column.values[place], column.counts[place]
    table.fail(
        int(np.argmax(table.values[:, axis] == value)),
        axis,
        f"no density: a point mass of {count:,} rows ({count / column.counts.sum():.0%}) on the "
        f"value {value:.12g} starts",
        "If that value marks zeros, missing or censored data, leave those rows out.",
    )


def _ranks(values: Floats, columns: list[Tally]) -> Integers:
    ranks = np.empty(values.shape, int)
    for axis, column in enumerate(columns):
        places = np.repeat(np.arange(len(column.counts)), column.counts)
        ranks[np.argsort(values[:, axis]), axis] = places
    return ranks


def _spread(values: Floats, columns: list[Tally], cells: list[Cells | None]) -> list[Floats]:
    """Move each rounded value to a place in its cell, by a fixed stream of uniform numbers.

    The stream is dealt out in an order that depends only on the data's own pattern, so the result
    is the same for any order of rows and any units. It runs from the centre outwards, so an
    outlier takes the last numbers and disturbs no other row.
    """
    n = len(values)
    ranks = _ranks(values, columns)
    signs = np.array([_direction_of_skew(column) for column in columns])
    from_centre = (ranks - np.median(ranks, axis=0)) * signs
    axes = sorted(range(len(cells)), key=lambda axis: -columns[axis].tied_pairs)
    rounded = [(axis, found) for axis in axes if (found := cells[axis])]
    distance = np.abs(from_centre[:, [axis for axis, _ in rounded]]).max(axis=1)
    order = np.lexsort((*from_centre[:, axes].T, distance))
    values, ranks = values[order], ranks[order]
    versions = []
    for version in range(min(ceil(_SPREAD_ROWS / n), _MOST_SPREADS)):
        versions.append(values.copy())
        for stream, (axis, found) in enumerate(rounded):
            choice, place = np.random.default_rng([_SPREAD_SEED, version, stream]).random((n, 2)).T
            lower, upper = _cell_of_each_row(found, ranks[:, axis], choice)
            versions[-1][:, axis] = lower + (upper - lower) * (0.5 + signs[axis] * (place - 0.5))
    return versions


def _cell_of_each_row(cells: Cells, ranks: Integers, choice: Floats) -> tuple[Floats, Floats]:
    """Share the rows at each value among its layers, in the order of `choice`."""
    if len(cells.layers) == 1:
        return cells.layers[0].lower[ranks], cells.layers[0].upper[ranks]
    fields = ((layer.places, layer.counts, layer.lower, layer.upper) for layer in cells.layers)
    places, counts, lower, upper = map(np.concatenate, zip(*fields, strict=True))
    by_value = np.argsort(places, kind="stable")
    slots = np.empty(len(ranks), int)
    slots[np.lexsort((choice, ranks))] = np.repeat(by_value, counts[by_value])
    return lower[slots], upper[slots]


def _direction_of_skew(column: Tally) -> float:
    """Give the column a direction, 1 or -1, that turns round when the column is negated."""
    ordered = np.repeat(column.values, column.counts)
    tenth = len(ordered) // 10
    middle = ordered[tenth:-tenth]
    return 1.0 if np.mean(middle - np.median(middle)) >= 0 else -1.0
