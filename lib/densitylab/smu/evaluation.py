"""The density and distribution function of a mixture, at many points and in any units.

A table on the atoms' own grid is used where it is cheaper than visiting every atom for every
point. Neither way builds a matrix of points by atoms.
"""

from math import prod

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.search import first_at_or_above
from densitylab.common.threads import thread_map
from densitylab.common.types import Floats, Integers

LARGEST_TABLE = 10**7
VISITS_PER_CELL = 100  # a table's cell costs about as much as this many visits of an atom
VISITS_PER_CALL = 10**8  # compiled code cannot be interrupted, so each call is kept short
BLOCK = 512  # points that are handled together, within the processor's cache
BAND = 600.0  # heights within this range of logarithms can be added as plain doubles


def log_density(atoms: Floats, weights: Floats, x: Floats) -> Floats:
    """Compute log p at nonnegative points."""
    log_heights = np.log(weights) - np.log(atoms).sum(axis=1)
    lines = _lines_if_cheaper(atoms, len(x))
    result = np.full(len(x), -np.inf)
    bands = (log_heights.max() - log_heights) // BAND
    for band in np.unique(bands):
        corners, logs = atoms[bands == band], log_heights[bands == band]
        heights = np.exp(logs - logs.max())
        if lines is None:
            total = sum_over_boxes(corners, heights, x)
        else:
            table = _scatter(lines, corners, heights)
            for axis in range(table.ndim):
                np.cumsum(np.flip(table, axis), axis=axis, out=np.flip(table, axis))
            total = np.pad(table, (0, 1))[_cells(lines, x)]
        with np.errstate(divide="ignore"):
            part = np.log(total) + logs.max()
        result = np.logaddexp(result, part) if band else part
    return result


def distribution_function(atoms: Floats, weights: Floats, x: Floats) -> Floats:
    """Compute P(X <= x) at nonnegative points."""
    lines = _lines_if_cheaper(atoms, len(x))
    if lines is None:
        return np.minimum(sum_over_boxes(atoms, weights, x, shares=True), 1.0)
    # The function is multilinear in each cell, so its values at the nodes determine it.
    table = _scatter(lines, atoms, weights)
    for axis, line in enumerate(lines):
        _integrate(table.reshape(prod(table.shape[:axis]), len(line), -1), line)
    x = np.minimum(x, [line[-1] for line in lines])
    cells = np.column_stack(_cells(lines, x))
    edges = np.zeros((len(lines), 1 + max(map(len, lines))))
    for edge, line in zip(edges, lines, strict=True):
        edge[1 : len(line) + 1] = line
    table = np.pad(table, (1, 0))
    strides = np.array(table.strides) // table.itemsize
    return np.minimum(_interpolate(table.ravel(), strides, edges, cells, x), 1.0)


def empirical_distribution(rows: Floats, weights: Floats, x: Floats) -> Floats:
    """Add up the weights of the rows that are at most each point on all axes."""
    lines = _lines_if_cheaper(x, len(rows))
    if lines is None:
        return sum_over_boxes(-rows, weights, -x)
    table = _scatter([np.append(line, np.inf) for line in lines], rows, weights)
    for axis in range(table.ndim):
        np.cumsum(table, axis=axis, out=table)
    return table[_cells(lines, x)]


def sum_over_boxes(corners: Floats, values: Floats, x: Floats, *, shares: bool = False) -> Floats:
    """For each point, add up the values of the corners that are at least as large on all axes.

    With `shares`, every value counts instead, times the share of its box that is below the point.
    """
    rows = BLOCK * (1 + VISITS_PER_CALL // (BLOCK * corners.size))
    corners, values = np.array(corners, order="C"), np.array(values)
    parts = np.split(x, range(rows, len(x), rows))
    return np.concatenate(
        thread_map(lambda p: _visit_all(corners, values, p.T.copy(), shares), parts)
    )


def _lines_if_cheaper(atoms: Floats, points: int) -> list[Floats] | None:
    budget = points * len(atoms) // VISITS_PER_CELL
    lines = [np.unique(column) for column in atoms.T]
    cells = prod(len(line) + 1 for line in lines)
    fits = cells <= max(LARGEST_TABLE, len(atoms) + 1)
    return lines if fits and cells <= budget and 2 ** len(lines) < len(atoms) else None


def _cells(lines: list[Floats], x: Floats) -> tuple[Integers, ...]:
    return tuple(
        first_at_or_above(line, column.copy()) for line, column in zip(lines, x.T, strict=True)
    )


def _scatter(lines: list[Floats], corners: Floats, values: Floats) -> Floats:
    table = np.zeros([len(line) for line in lines])
    np.add.at(table, _cells(lines, corners), values)
    return table


@jit
def _visit_all(corners: Floats, values: Floats, columns: Floats, shares: bool) -> Floats:
    result, terms = np.zeros(columns.shape[1]), np.empty(BLOCK)
    for first in range(0, len(result), BLOCK):
        sums = result[first : first + BLOCK]
        for k in range(len(corners)):
            terms[:] = values[k]
            for axis in range(len(columns)):
                x, edge = columns[axis, first:], corners[k, axis]
                if shares:
                    for i in range(len(sums)):
                        terms[i] *= min(x[i], edge) / edge
                else:
                    for i in range(len(sums)):
                        terms[i] *= x[i] <= edge
            for i in range(len(sums)):
                sums[i] += terms[i]
    return result


@jit
def _integrate(table: Floats, line: Floats) -> None:
    """Along the middle axis, put the sum of table[b] min(1, line[a] / line[b]) in table[a]."""
    above = np.empty(table.shape[1:])
    for plane in table:
        above[-1] = 0.0
        for a in range(len(line) - 2, -1, -1):
            for i in range(plane.shape[1]):
                above[a, i] = (above[a + 1, i] + plane[a + 1, i]) * (line[a] / line[a + 1])
        for i in range(plane.shape[1]):
            below = 0.0
            for a in range(len(line)):
                below += plane[a, i]
                plane[a, i] = below + above[a, i]


@jit
def _interpolate(
    table: Floats, strides: Integers, edges: Floats, cells: Integers, x: Floats
) -> Floats:
    d = x.shape[1]
    result, shares = np.zeros(len(x)), np.empty(d)
    for i in range(len(x)):
        origin = 0
        for axis in range(d):
            left, right = edges[axis, cells[i, axis]], edges[axis, cells[i, axis] + 1]
            shares[axis] = (x[i, axis] - left) / (right - left)
            origin += cells[i, axis] * strides[axis]
        for node in range(1 << d):
            weight, at = 1.0, origin
            for axis in range(d):
                up = node >> axis & 1
                weight *= shares[axis] if up else 1 - shares[axis]
                at += up * strides[axis]
            result[i] += weight * table[at]
    return result
