import numpy as np
import pandas as pd
import polars as pl
import pytest

from densitylab.common.points import as_boxes, as_points

WIDE = {"note": ["text"], "b": [2.0], "c": [np.nan], "a": [1.0]}


@pytest.mark.parametrize("columns", [("a",), ("a", "b")])
@pytest.mark.parametrize(
    ("x", "shape"),
    [
        (pd.DataFrame(WIDE), (1,)),
        (pl.DataFrame(WIDE), (1,)),
        (pd.DataFrame(WIDE).iloc[0], None),
        (next(pd.DataFrame(WIDE).itertuples()), None),
    ],
)
def test_named_columns_are_found_among_others(x, shape, columns):
    rows, found = as_points(x, len(columns), columns)
    assert rows.tolist() == [[1, 2][: len(columns)]]
    assert shape in (found, None)


@pytest.mark.parametrize(
    ("x", "columns"),
    [
        (pd.DataFrame({"b": [1]}), ("a",)),
        (pd.DataFrame({"b": [1], "c": [1]}), ("a",)),
        (pd.Series([1], name="b"), ("a",)),
        (pl.Series("b", [1]), ("a",)),
        (pd.DataFrame({"c": [1], "d": [1]}), ("a", "b")),
        (pd.DataFrame([[1, 2, 3]], columns=["a", "b", "b"]), ("a", "b")),
        (pd.Series({"a": 1, "c": 2}), ("a", "b")),
    ],
)
def test_other_names_are_refused(x, columns):
    with pytest.raises(ValueError, match="Rename them"):
        as_points(x, len(columns), columns)


def test_data_without_names_go_by_position():
    for x in (pd.DataFrame([[1, 2]]), pd.Series([1, 2]), pd.DataFrame([[0, 0], [1, 2]]).iloc[1]):
        assert as_points(x, 2, ("a", "b"))[0].tolist() == [[1, 2]]
    assert as_points(pl.Series([1, 2]), 1, ("a",))[1] == (2,)


@pytest.mark.parametrize("frame", [pd.DataFrame([[1, 2]]), pd.DataFrame({"a": [1], "b": [2]})])
def test_two_columns_are_not_points_of_one_axis(frame):
    with pytest.raises(ValueError, match="1 axis"):
        as_points(frame, 1)


def test_a_mapping_gives_each_axis_its_coordinates():
    rows, shape = as_points({"b": [2, 3], "a": 1}, 2, ("a", "b"))
    assert (rows.tolist(), shape) == ([[1, 2], [1, 3]], (2,))
    with pytest.raises(ValueError, match="all 2 axes"):
        as_points({"a": 1}, 2, ("a", "b"))


def test_a_box_takes_one_number_for_all_axes_and_leaves_unnamed_sides_open():
    low, high, shape = as_boxes(0, {"b": [1, 2]}, 2, ("a", "b"))
    assert (low.tolist(), high.tolist(), shape) == ([[0, 0]] * 2, [[np.inf, 1], [np.inf, 2]], (2,))


@pytest.mark.parametrize(
    ("lower", "upper", "message"),
    [
        ([0, 2], [1, 1], r"above upper \(2 > 1\) on axis 1"),
        ([0, np.nan], 1, "missing value"),
        (np.zeros((2, 2)), np.ones((3, 2)), "do not match"),
        ({"c": 1}, 2, "no axis 'c'"),
        ({"a": 1, 0: 1}, 2, "twice"),
    ],
)
def test_a_bad_box_is_refused(lower, upper, message):
    with pytest.raises(ValueError, match=message):
        as_boxes(lower, upper, 2, ("a", "b"))


def test_a_key_that_is_one_axis_by_name_and_another_by_position_is_refused():
    with pytest.raises(ValueError, match="position of one axis and the name of another"):
        as_boxes({1: 0.5}, np.inf, 2, (1, 2))
    assert as_boxes({2020: 0.5}, 1, 2, (2019, 2020))[0].tolist() == [[-np.inf, 0.5]]


@pytest.mark.parametrize("columns", [(1, 0), (2, 0), (1,)])
def test_columns_picked_from_a_file_without_a_header_are_found_again(columns):
    frame = pd.DataFrame([[0, 1, 2]])
    for x in (frame, frame.iloc[:, : max(columns) + 1]):
        assert as_points(x, len(columns), columns)[0].tolist() == [list(columns)]
