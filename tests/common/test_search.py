import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from densitylab.common.search import first_at_or_above

numbers = st.lists(st.floats(allow_nan=False) | st.integers(0, 5).map(float))


@given(numbers, numbers)
def test_it_is_searchsorted(line, values):
    line, values = np.sort(np.array(line, float)), np.array(values * 100, float)
    np.testing.assert_array_equal(first_at_or_above(line, values), line.searchsorted(values))
