"""The products of `tree_design`, from cumulative sums on the atoms' own grid.

Each costs O(n + cells). That is several times faster than the tree for d = 2, where k atoms make
k^2 cells at most, and for rounded data in any dimension.
"""

from typing import NamedTuple

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.search import first_at_or_above
from densitylab.common.types import Floats, Integers

ROWS_AT_ONCE = 8  # each step of a running sum waits for the last, so several sums take turns


class Grid(NamedTuple):
    """The grid lines through the atoms. The table's last axis varies fastest."""

    shape: Integers
    lines: Floats  # a row for each axis, of which the first shape[axis] entries count
    table: Floats  # flat work space with an entry for each cell, since fresh memory is slow


class TableDesign:
    """The matrix A for one set of atoms. `columns` is the transposed sample."""

    def __init__(self, columns: Floats, atoms: Floats) -> None:
        self.atom_columns = atoms.T.copy()
        # A last line at the largest value gives a cell to the points that no atom covers.
        lines = np.sort(np.column_stack([self.atom_columns, columns.max(axis=1)]))
        shape = _pool_lines(lines)
        self.grid = Grid(shape, lines, np.empty(shape.prod()))
        self.cell, self.discount = _locate(self.grid, columns)
        self.atom_cell = _locate(self.grid, self.atom_columns)[0]

    def fitted(self, weights: Floats) -> Floats:
        """Compute A weights."""
        return _fitted(self.grid, self.atom_cell, weights, self.cell, self.discount)

    def gradient(self, demand: Floats) -> Floats:
        """Compute A' demand."""
        return self._sums_below(demand, squared=False)[self.atom_cell]

    def gram(self, diagonal: Floats) -> Floats:
        """Compute the upper triangle of A' diag(diagonal) A."""
        self._sums_below(diagonal, squared=True)
        gram = np.zeros((len(self.atom_cell),) * 2)
        _read_gram(self.grid, self.atom_columns, gram)
        return gram

    def peaks(self, demand: Floats, count: int) -> tuple[Floats, Floats]:
        """Find the best corner, and its gradient, in each of about `count` blocks of the grid."""
        shape, lines, _ = self.grid
        table = self._sums_below(demand, squared=False)
        plane = table.reshape(shape[: len(shape) // 2].prod(), -1)
        best = _best_of_blocks(plane, 1 + int(np.sqrt(table.size / count)))
        places = np.column_stack(np.unravel_index(best, shape))
        return lines[np.arange(len(shape)), places], table[best]

    def _sums_below(self, values: Floats, squared: bool) -> Floats:
        return _sums_below(self.grid, self.cell, self.discount, values, squared)


@jit
def _pool_lines(ascending: Floats) -> Integers:
    """Move the distinct values of each row to its front, and return their numbers."""
    counts = np.empty(len(ascending), np.int64)
    for axis, row in enumerate(ascending):
        last = 0
        for value in row:
            last += value > row[last]
            row[last] = value
        counts[axis] = last + 1
    return counts


@jit
def _locate(grid: Grid, columns: Floats) -> tuple[Integers, Floats]:
    """Find the cell of each point, and its discount to the upper corner of that cell."""
    cell, discount = np.zeros(columns.shape[1], np.uint32), np.ones(columns.shape[1])
    for axis, values in enumerate(columns):
        lines = grid.lines[axis, : grid.shape[axis]]
        places = first_at_or_above(lines, values)
        for i in range(len(cell)):
            cell[i] = cell[i] * len(lines) + places[i]
            discount[i] *= values[i] / lines[places[i]]
    return cell, discount


@jit
def _accumulate(grid: Grid, squared: bool | np.bool_, reverse: np.bool_) -> None:
    """Replace each entry by the discounted sum of the entries up to it.

    With `reverse` the table holds the cells backwards, so each sum is over the cells above. Callers
    pass np.bool_, since numba would compile this once for each constant.
    """
    inner = len(grid.table)
    for axis, size in enumerate(grid.shape):
        lines, steps, inner = grid.lines[axis], np.empty(size), inner // size
        for a in range(1, size):
            ratio = lines[a - 1] / lines[a]
            steps[size - a if reverse else a] = ratio * ratio if squared else ratio
        if inner == 1:
            _sum_along_rows(grid.table.reshape(-1, size), steps)
            continue
        for plane in grid.table.reshape(-1, size, inner):
            for a in range(1, size):
                row, before, step = plane[a], plane[a - 1], steps[a]
                for b in range(inner):
                    row[b] += before[b] * step


@jit
def _sum_along_rows(table: Floats, steps: Floats) -> None:
    for top in range(0, len(table), ROWS_AT_ONCE):
        rows = table[top : top + ROWS_AT_ONCE]
        for b in range(table.shape[1] - 1):
            step = steps[b + 1]
            for a in range(len(rows)):
                rows[a, b + 1] += rows[a, b] * step


@jit
def _sums_below(
    grid: Grid, cell: Integers, discount: Floats, values: Floats, squared: bool
) -> Floats:
    table = grid.table
    table.fill(0.0)
    for i in range(len(values)):
        table[cell[i]] += values[i] * discount[i] * (discount[i] if squared else 1.0)
    _accumulate(grid, squared, np.bool_(False))
    return table


@jit
def _fitted(
    grid: Grid, atom_cell: Integers, weights: Floats, cell: Integers, discount: Floats
) -> Floats:
    table, last = grid.table, np.uint64(len(grid.table) - 1)
    table.fill(0.0)
    for k in range(len(weights)):
        table[last - atom_cell[k]] += weights[k]
    _accumulate(grid, np.bool_(False), np.bool_(True))
    fitted = np.empty(len(cell))
    for i in range(len(cell)):
        fitted[i] = discount[i] * table[last - cell[i]]
    return fitted


@jit
def _read_gram(grid: Grid, atom_columns: Floats, gram: Floats) -> None:
    """Read each entry off the table: two boxes meet in the box below their smaller coordinates."""
    places = [
        first_at_or_above(grid.lines[axis, : grid.shape[axis]], values)
        for axis, values in enumerate(atom_columns)
    ]
    cell = np.empty(len(gram), np.uint32)
    for k in range(len(gram)):
        entries = gram[k, k:]
        for m in range(len(entries)):
            cell[m], entries[m] = 0, 1.0
        for axis, size in enumerate(grid.shape):
            later_places, later = places[axis][k:], atom_columns[axis, k:]
            place, value = later_places[0], later[0]
            for m in range(len(entries)):
                cell[m] = cell[m] * size + min(place, later_places[m])
                entries[m] *= min(value, later[m]) / max(value, later[m])
        for m in range(len(entries)):
            entries[m] *= grid.table[cell[m]]


@jit
def _best_of_blocks(table: Floats, side: int) -> Integers:
    """Find the flat index of the largest entry in each square block."""
    height, width = table.shape
    count = ((height + side - 1) // side) * ((width + side - 1) // side)
    cells, block = np.empty(count, np.int64), 0
    for top in range(0, height, side):
        for left in range(0, width, side):
            best = -np.inf
            for a in range(top, min(top + side, height)):
                for b in range(left, min(left + side, width)):
                    if table[a, b] > best:
                        best, cells[block] = table[a, b], a * width + b
            block += 1
    return cells
