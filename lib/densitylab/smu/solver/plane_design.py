"""The products of `tree_design` for d = 2, from cumulative sums on the atoms' own grid.

With k atoms each costs O(n + k^2), and is several times faster than the tree.
"""

from typing import NamedTuple

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.search import first_at_or_above
from densitylab.common.types import Floats, Integers


class Cells(NamedTuple):
    """The grid lines through the atoms, and the cell of each atom and point."""

    xs: Floats
    ys: Floats
    atom_row: Integers
    atom_column: Integers
    row: Integers
    column: Integers
    discount: Floats  # from each point to the upper corner of its cell


class PlaneDesign:
    """The matrix A for one set of atoms. `columns` is the transposed sample."""

    def __init__(self, columns: Floats, atoms: Floats) -> None:
        corners = np.ascontiguousarray(atoms.T)
        # A last line at the largest value gives a cell to the points that no atom covers.
        xs, ys = map(np.unique, np.concatenate([corners, columns.max(axis=1)[:, None]], axis=1))
        row, column = first_at_or_above(xs, columns[0]), first_at_or_above(ys, columns[1])
        discount = (columns[0] / xs.take(row)) * (columns[1] / ys.take(column))
        atom_cells = first_at_or_above(xs, corners[0]), first_at_or_above(ys, corners[1])
        self.cells = Cells(xs, ys, *atom_cells, row, column, discount)

    def fitted(self, weights: Floats) -> Floats:
        """Compute A weights."""
        return _fitted(self.cells, weights)

    def gradient(self, demand: Floats) -> Floats:
        """Compute A' demand."""
        return _sums_below(self.cells, demand, False)[self.cells.atom_row, self.cells.atom_column]

    def gram(self, diagonal: Floats) -> Floats:
        """Compute A' diag(diagonal) A."""
        return _gram(self.cells, _sums_below(self.cells, diagonal, True))


@jit
def _steps(lines: Floats, squared: bool) -> Floats:
    """Compute the discount from each line's predecessor to it, with a 0 at both ends."""
    steps = np.zeros(len(lines) + 1)
    for a in range(1, len(lines)):
        ratio = lines[a - 1] / lines[a]
        steps[a] = ratio * ratio if squared else ratio
    return steps


@jit
def _accumulate(table: Floats, row_steps: Floats, column_steps: Floats) -> None:
    """Replace each entry by the discounted sum of the entries up to it."""
    for a in range(table.shape[0]):
        run, before = 0.0, max(a - 1, 0)
        for b in range(table.shape[1]):
            run = run * column_steps[b] + table[a, b]
            table[a, b] = run + table[before, b] * row_steps[a]


@jit
def _sums_below(cells: Cells, values: Floats, squared: bool) -> Floats:
    xs, ys, _, _, row, column, discount = cells
    table = np.zeros((len(xs), len(ys)))
    for i in range(len(values)):
        table[row[i], column[i]] += values[i] * discount[i] * (discount[i] if squared else 1.0)
    _accumulate(table, _steps(xs, squared), _steps(ys, squared))
    return table


@jit
def _fitted(cells: Cells, weights: Floats) -> Floats:
    xs, ys, atom_row, atom_column, row, column, discount = cells
    table = np.zeros((len(xs), len(ys)))  # upside down, since a point sums the atoms above it
    last_row, last_column = len(xs) - 1, len(ys) - 1
    for k in range(len(weights)):
        table[last_row - atom_row[k], last_column - atom_column[k]] += weights[k]
    _accumulate(table, _steps(xs, False)[::-1].copy(), _steps(ys, False)[::-1].copy())
    fitted = np.empty(len(row))
    for i in range(len(row)):
        fitted[i] = discount[i] * table[last_row - row[i], last_column - column[i]]
    return fitted


@jit
def _gram(cells: Cells, table: Floats) -> Floats:
    """Read each entry off the table: two boxes meet in the box below their smaller coordinates."""
    xs, ys, row, column = cells.xs, cells.ys, cells.atom_row, cells.atom_column
    gram = np.empty((len(row), len(row)))
    for k in range(len(row)):
        for m in range(k + 1):
            a, b = min(row[k], row[m]), min(column[k], column[m])
            overlap = (xs[a] / xs[max(row[k], row[m])]) * (ys[b] / ys[max(column[k], column[m])])
            gram[k, m] = gram[m, k] = table[a, b] * overlap
    return gram
