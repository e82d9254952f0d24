"""Turn what users hold into a matrix of doubles, or say what is wrong with it and where."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from densitylab.common.types import Booleans, Floats

Names = tuple[Hashable, ...]

_SHAPE_REMEDY = "Pass an array, list or data frame with a row for each observation."


@dataclass(frozen=True)
class Table:
    """A user's numbers, with what is needed to point at one of them in an error."""

    name: str
    values: Floats  # (rows, columns), read-only: it may be the user's own memory
    columns: Names | None
    index: Any  # pandas' row labels, or None

    def refuse(self, wrong: Booleans, cause: str, remedy: str) -> None:
        """Raise ValueError at the first entry that `wrong` marks, if there is one."""
        if wrong.any():
            row, column = divmod(int(wrong.argmax()), wrong.shape[1])
            others = int(wrong.sum()) - 1
            self.fail(row, column, cause, remedy, f" (and {others:,} more)" if others else "")

    def fail(self, row: int, column: int, cause: str, remedy: str, more: str = "") -> NoReturn:
        """Raise ValueError about one entry. Rows and columns count from 0."""
        row_label = row if self.index is None else self.index[row]
        column_label = column if self.columns is None else self.columns[column]
        place = f"row {_labelled(row, row_label)}, column {_labelled(column, column_label)}"
        raise ValueError(f"{self.name} has {cause} at {place}{more}. {remedy}")


def as_sample(data: ArrayLike, name: str = "x") -> Table:
    """Read at least one row of finite numbers, of shape (n,) or (n, d)."""
    table = as_table(data, name)
    if table.values.size == 0:
        raise ValueError(f"{name} is empty: its shape is {np.shape(data)}. {_SHAPE_REMEDY}")
    table.refuse(np.isinf(table.values), "an infinite value", "Remove or replace such values.")
    return table


def as_table(data: ArrayLike, name: str) -> Table:
    """Read real numbers of shape (n,) or (n, d), none of them missing."""
    data = from_arrow(data)
    cells = as_array(data, name)
    if cells.ndim not in (1, 2):
        found = f"shape {cells.shape}" if cells.ndim else f"a single {type(data).__name__}"
        raise ValueError(f"{name} must have shape (n,) or (n, d), not {found}. {_SHAPE_REMEDY}")
    cells = cells[:, None] if cells.ndim == 1 else cells
    numeric = cells.dtype.kind in "iuf"
    with np.errstate(over="ignore"):
        values = np.ascontiguousarray(cells, float).view() if numeric else np.empty(cells.shape)
    index = getattr(data, "index", None)
    table = Table(name, values, column_names(data), None if callable(index) else index)
    if np.ma.isMaskedArray(data):
        masked = np.ma.getmaskarray(data).reshape(values.shape)
        table.refuse(masked, "a masked value", "Remove those rows, or fill them in.")
    if not numeric:
        _convert_cells(cells, table)
    values.flags.writeable = False
    remedy = "Remove those rows (with pandas, dropna()), or fill them in."
    table.refuse(np.isnan(values), "a missing value (NaN)", remedy)
    return table


def as_array(data: Any, name: str) -> np.ndarray:
    """Make an array of any shape and type, in which numbers that sit beside text stay numbers."""
    if hasattr(data, "get_columns") and not all(kind.is_numeric() for kind in data.dtypes):
        # polars would pass dates, durations and booleans off as the numbers that store them.
        return np.array(data.rows(), dtype=object)
    try:
        cells = np.asarray(from_arrow(data))
    except ValueError:
        raise ValueError(
            f"{name} has no regular shape: its rows differ in length. "
            "Give every row the same number of values."
        ) from None
    return np.asarray(data, dtype=object) if cells.dtype.kind in "US" else cells


def from_arrow(data: Any) -> Any:
    """Convert a pyarrow table, whose `columns` are the data and not the names, to pandas."""
    is_arrow = hasattr(type(data), "column_names") and hasattr(data, "columns")
    return data.to_pandas() if is_arrow else data


def as_weights(weights: ArrayLike, rows: Table) -> Floats:
    """Read one nonnegative weight for each of `rows`, not all zero."""
    table, n = as_sample(weights, "weights"), len(rows.values)
    if table.values.shape != (n, 1):
        raise ValueError(
            f"weights has shape {np.shape(weights)}, but {rows.name} has {n:,} rows. "
            "Give one weight for each row."
        )
    if table.index is not None and rows.index is not None and not table.index.equals(rows.index):
        raise ValueError(
            f"weights and {rows.name} have different row labels, so their pairing is ambiguous. "
            "Use weights.reindex(...) to pair by label, or weights.to_numpy() to pair by position."
        )
    table.refuse(table.values < 0, "a negative value", "Weights must be zero or positive.")
    if not table.values.any():
        raise ValueError("weights are all zero. Give at least one row a positive weight.")
    return table.values[:, 0]


def as_number(value: object, name: str, *, at_least: float, at_most: float = inf) -> float:
    """Read a finite option that lies in a closed range."""
    number = isinstance(value, Real) and not isinstance(value, bool)
    if not (number and isfinite(result := float(value)) and at_least <= result <= at_most):  # type: ignore[arg-type]
        raise ValueError(f"{name} must be a number {_range(at_least, at_most)}, not {value!r}.")
    return result


def as_integer(value: object, name: str, *, at_least: int, at_most: float = inf) -> int:
    """Read a whole-number option that lies in a closed range."""
    number = as_number(value, name, at_least=at_least, at_most=at_most)
    if not number.is_integer():
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    return int(number)


def require_choice(value: object, name: str, choices: Sequence[str]) -> None:
    """Refuse an option that is none of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def column_names(data: Any) -> Names | None:
    """Find a frame's column labels or a series' name, unless they are the defaults."""
    single = getattr(data, "name", None) if getattr(data, "ndim", 1) == 1 else None
    names = tuple(getattr(data, "columns", () if single is None else (single,)))
    return None if names in (tuple(range(len(names))), ("",)) else names


def _range(low: float, high: float) -> str:
    return f"of at least {low:g}" if high == inf else f"from {low:g} to {high:g}"


def _labelled(position: int, label: object) -> str:
    same = isinstance(label, Integral) and label == position
    return str(position) if same else f"{position} ({str(label)!r})"


def _convert_cells(cells: np.ndarray, table: Table) -> None:
    """Fill the table from cells of mixed type; a missing one becomes NaN."""
    from pandas import isna

    missing = isna(cells)
    table.values[missing] = np.nan
    present = cells[~missing]
    others = {kind for kind in set(map(type, present)) if not _is_real(kind)}
    if others:
        first = next(i for i, cell in enumerate(present) if type(cell) in others)
        row, column = np.argwhere(~missing)[first].tolist()
        cell = present[first]
        if isinstance(cell, str | bytes):
            remedy = "Leave text columns out, or convert them with pandas.to_numeric."
            table.fail(row, column, f"text ({cell[:40]!r})", remedy)
        cause = f"a {type(cell).__name__} value, which is not a real number,"
        table.fail(row, column, cause, "Leave that column out, or convert it to numbers.")
    try:
        table.values[~missing] = present
    except OverflowError:
        raise ValueError(f"{table.name} has a number above 1.8e308. Use larger units.") from None


def _is_real(kind: type) -> bool:
    return issubclass(kind, Real | Decimal) and not issubclass(kind, bool | np.timedelta64)
