"""Upper triangular factors R with R'R = H, made and changed in place.

A factor may fill only the leading square of its array, so that it can shrink without a copy.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from densitylab.common.jit import jit
from densitylab.common.types import Floats, Integers

NOT_SUBNORMAL = 1e-60  # added to each entry, since subnormal numbers in the factor are very slow


def factorise(matrix: Floats, chosen: Integers, ridge: float, factor: Floats) -> None:
    """Fill `factor` for the chosen rows and columns, with their diagonal raised by a share `ridge`.

    Only the upper triangle of the matrix is read.
    """
    _copy_submatrix(matrix, chosen, ridge, factor)
    if dpotrf(factor.T, lower=True, overwrite_a=True)[1]:
        raise np.linalg.LinAlgError("rounding has made the Hessian indefinite")


def solve(factor: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Solve R'Rz = right. Return Rz and z."""
    lower = factor[: len(right)].T
    reduced = dtrtrs(lower, right, lower=True)[0]
    return reduced, dtrtrs(lower, reduced, lower=True, trans=1)[0]


@jit
def _copy_submatrix(matrix: Floats, chosen: Integers, ridge: float, into: Floats) -> None:
    for a in range(len(chosen)):
        for b in range(a, len(chosen)):
            row, column = np.uint64(min(chosen[a], chosen[b])), np.uint64(max(chosen[a], chosen[b]))
            into[a, b] = matrix[row, column] + NOT_SUBNORMAL
        into[a, a] *= 1 + ridge


@jit
def delete_column(factor: Floats, reduced: Floats, column: int, size: int) -> None:
    """Delete a column of a triangular system, and make it triangular again by Givens rotations."""
    for a in range(size):
        row = factor[a, max(column, a - 1) : size]
        for b in range(len(row) - 1):
            row[b] = row[b + 1]
    for a in range(column, size - 1):
        upper, lower = factor[a, a : size - 1], factor[a + 1, a : size - 1]
        norm = np.hypot(upper[0], lower[0])
        cos, sin = upper[0] / norm, lower[0] / norm
        for b in range(len(upper)):
            upper[b], lower[b] = cos * upper[b] + sin * lower[b], cos * lower[b] - sin * upper[b]
        top, bottom = reduced[a], reduced[a + 1]
        reduced[a], reduced[a + 1] = cos * top + sin * bottom, cos * bottom - sin * top
