from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

from densitylab.common.inputs import as_integer, as_sample, as_weights
from densitylab.common.points import as_points


@pytest.mark.parametrize(
    "data",
    [
        [1, 2],
        (Decimal(1), Fraction(2)),
        range(1, 3),
        np.array([1, 2], ">f4"),
        np.array([[1], [2]]),
        pd.Series([1, 2], dtype="Float64"),
        pd.Series([1, 2], dtype="category"),
    ],
)
def test_numbers_of_any_type_become_one_column_of_doubles(data):
    values = as_sample(data).values
    assert (values.dtype, values.tolist()) == (np.float64, [[1], [2]])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([1, "2"], r"text \('2'\) at row 1"),
        ([True, False], "bool value"),
        ([1j], "complex128 value"),
        (pd.Series([1, pd.NA], dtype="Int64"), "missing value.*row 1"),
        (pd.to_datetime(["2020-01-01"]), "not a real number"),
        ([10**400], "above 1.8e308"),
        ({"a": [1]}, "single dict"),
        ("data.csv", "single str"),
    ],
)
def test_anything_else_is_named(data, message):
    with pytest.raises(ValueError, match=message):
        as_sample(data)


def test_weights_in_another_order_than_the_rows_are_ambiguous():
    rows = as_sample(pd.Series([1, 2], index=["a", "b"]))
    with pytest.raises(ValueError, match="different row labels"):
        as_weights(pd.Series([1, 2], index=["b", "a"]), rows)


@pytest.mark.parametrize("value", [1.5, -1, True, "3", None, np.nan, np.inf])
def test_a_count_must_be_a_whole_number_in_range(value):
    assert as_integer(1e3, "n", at_least=0) == 1000
    with pytest.raises(ValueError, match="n must be"):
        as_integer(value, "n", at_least=0)


@pytest.mark.parametrize(
    "value", [date(2020, 1, 1), datetime(2020, 1, 1), time(1), timedelta(1), True]
)
def test_polars_does_not_pass_off_other_types_as_numbers(value):
    frame = pl.DataFrame({"size": [1.5], "other": [value]})
    for data in (frame, frame.select("other"), frame["other"]):
        with pytest.raises(ValueError, match=r"not a real number.*'other'"):
            as_sample(data)


def test_polars_numbers_keep_their_names():
    table = as_sample(pl.DataFrame({"a": [1], "b": [2.5], "c": [Decimal("0.5")]}))
    assert (table.values.tolist(), table.columns) == ([[1, 2.5, 0.5]], ("a", "b", "c"))


class ArrowTable:
    """Like pyarrow's table, whose `columns` are the data and not the names."""

    column_names = property(lambda self: list(self.data))

    def __init__(self, **data):
        self.data, self.columns = data, list(data.values())

    def __array__(self, *_, **__):
        return np.column_stack(self.columns)

    def to_pandas(self):
        return pd.DataFrame(self.data)


def test_an_arrow_table_is_read_like_any_frame():
    assert as_sample(ArrowTable(a=[1], b=[2.5])).columns == ("a", "b")
    wide = ArrowTable(b=[2], note=["text"], a=[1])
    assert as_points(wide, 2, ("a", "b"))[0].tolist() == [[1, 2]]
    with pytest.raises(ValueError, match=r"not a real number.*'flag'"):
        as_sample(ArrowTable(a=[1.5], flag=[True]))


def test_the_name_of_a_whole_matrix_is_not_that_of_a_column():
    class NamedArray(np.ndarray):  # as in xarray and h5py
        name = "losses"

    assert as_sample(np.ones((3, 2)).view(NamedArray)).columns is None
    assert as_sample(np.ones(3).view(NamedArray)).columns == ("losses",)
