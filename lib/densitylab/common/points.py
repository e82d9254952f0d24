"""Read the points at which a density is evaluated, matching named columns to its axes."""

from collections.abc import Hashable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from densitylab.common.inputs import Names, as_array, as_table, column_names, from_arrow
from densitylab.common.types import Floats

Shape = tuple[int, ...]


def as_points(
    x: Any, d: int, columns: Names | None = None, name: str = "x"
) -> tuple[Floats, Shape]:
    """Return rows of d coordinates in the order of `columns`, and the shape of a result.

    An array has shape (..., d), and for d = 1 the last axis may be left out. A data frame has one
    point in each row. A mapping gives the coordinates for each axis.
    """
    if isinstance(x, Mapping):
        x = _stacked(x, d, columns, name, None)
    x = named_columns(x, columns, name)
    cells = as_array(x, name)
    shape = cells.shape
    if len(shape) == 2 and shape[1] == d:
        return as_table(x, name).values, shape[:1]
    if hasattr(x, "columns") or (d > 1 and shape[-1:] != (d,)):
        raise ValueError(
            f"{name} has shape {shape}, but the density has {d} ax{'i' if d == 1 else 'e'}s. "
            f"Pass one point of shape ({d},), or rows of shape (n, {d})."
        )
    rows = (x if np.ma.isMaskedArray(x) else cells).reshape(-1, d)
    return as_table(rows, name).values, shape if d == 1 else shape[:-1]


def as_boxes(lower: Any, upper: Any, d: int, columns: Names | None) -> tuple[Floats, Floats, Shape]:
    """Return both corners of boxes as rows, and the shape of a result.

    One number stands for all axes, and a mapping leaves open the sides that it does not name.
    """
    corners = []
    for corner, name, open_side in ((lower, "lower", -np.inf), (upper, "upper", np.inf)):
        if isinstance(corner, Mapping):
            corner = _stacked(corner, d, columns, name, open_side)
        elif d > 1 and as_array(corner, name).ndim == 0:
            corner = [corner] * d
        rows, shape = as_points(corner, d, columns, name)
        corners.append(rows.reshape(*shape, d))
    low, high = _broadcast(corners, "lower and upper")
    if (low > high).any():
        *box, axis = first = tuple(np.argwhere(low > high)[0].tolist())
        raise ValueError(
            f"lower is above upper ({low[first]:g} > {high[first]:g}) on axis {axis}"
            f"{f' of box {box}' if box else ''}. Give the lower corner first."
        )
    return low.reshape(-1, d), high.reshape(-1, d), low.shape[:-1]


def named_columns(x: Any, columns: Names | None, name: str) -> Any:
    """Pick `columns` from a data frame, or from one of its rows. Data without names pass as is."""
    if columns is None:
        return x
    x = from_arrow(x)
    labels = _labels(x, columns)
    if labels is None or labels == columns:
        return x
    if len(set(columns)) < len(columns) or any(labels.count(column) != 1 for column in columns):
        raise ValueError(
            f"{name} has the columns {list(labels)}, but the density needs {list(columns)}, each "
            "once. Rename them, or pass a plain array in the density's order."
        )
    if isinstance(x, tuple):
        return [x[labels.index(column)] for column in columns]
    return x[list(columns)]


def axis_position(axis: Hashable, d: int, columns: Names | None) -> int:
    """Find an axis by name or by position, and refuse an integer that could mean either of two."""
    if isinstance(axis, Integral) and not isinstance(axis, bool) and -d <= int(axis) < d:
        if columns and axis in columns and columns[int(axis)] != axis:
            raise ValueError(
                f"{axis} is the position of one axis and the name of another. "
                "Give the columns names that are text."
            )
        return int(axis) % d
    if columns is not None and columns.count(axis) == 1:
        return columns.index(axis)
    names = "" if columns is None else f", or one of the names {list(columns)}"
    raise ValueError(f"There is no axis {axis!r}. Give a position from 0 to {d - 1}{names}.")


def by_position(values: Any, d: int, columns: Names | None, name: str) -> dict[int, Any]:
    """Turn a mapping from axes, or a row of a data frame, into a mapping from positions."""
    if not hasattr(values, "items"):
        raise ValueError(f"{name} must map axes to values, such as {{0: 1.5}}, not {values!r}.")
    found = {axis_position(axis, d, columns): value for axis, value in values.items()}
    if len(found) < len(values):
        raise ValueError(f"{name} names an axis twice: {list(values.keys())}.")
    return found


def _labels(x: Any, columns: Names) -> Names | None:
    """Find the names of the columns, which a pandas series has in its index if it is a row."""
    if isinstance(x, tuple):  # a row from itertuples has fields
        return getattr(x, "_fields", None)
    if hasattr(x, "iloc") and x.ndim == 1:
        is_row = len(columns) > 1 or (x.name != columns[0] and columns[0] in x.index)
        if is_row:
            numbered = x.index.dtype.kind in "iu" and not all(c in x.index for c in columns)
            return None if numbered else tuple(x.index)
    # The default labels 0, 1, ... are names after all if the density's were picked from them.
    labels = tuple(getattr(x, "columns", ()))
    return labels if all(c in labels for c in columns) else column_names(x)


def _stacked(values: Any, d: int, columns: Names | None, name: str, default: float | None) -> Any:
    given = by_position(values, d, columns, name)
    if default is None and len(given) < d:
        raise ValueError(f"{name} must give all {d} axes, not only {list(values)}.")
    parts = [as_points(given.get(axis, default), 1, name=name) for axis in range(d)]
    coordinates = _broadcast([rows.reshape(shape) for rows, shape in parts], f"The axes of {name}")
    return coordinates[0] if d == 1 else np.stack(coordinates, axis=-1)


def _broadcast(arrays: list[Floats], names: str) -> tuple[Floats, ...]:
    try:
        return np.broadcast_arrays(*arrays)
    except ValueError:
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise ValueError(f"{names} have the shapes {shapes}, which do not match.") from None
