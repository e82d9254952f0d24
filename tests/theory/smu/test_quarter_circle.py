import numpy as np
import pytest

from densitylab.theory.smu.mixtures import quarter_circle


def test_the_quarter_circle_is_close_to_its_continuous_limit():
    p = quarter_circle()
    # The integral of 1 / ((1 + cos t)(1 + sin t)) from 0 to pi / 2 is 2 - 2 log 2.
    assert p.pdf([1, 1]) == pytest.approx(2 / np.pi * (2 - 2 * np.log(2)) / 25, rel=1e-3)
    xs, ys = p.atoms[::-1].T
    assert np.diff(xs, prepend=0) @ ys == pytest.approx(75 + 25 * np.pi / 4, abs=0.03)
