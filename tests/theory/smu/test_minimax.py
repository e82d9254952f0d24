from math import ceil, exp, log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from densitylab.theory.smu.codes import varshamov_gilbert
from densitylab.theory.smu.minimax import assouad_bound, fano_bound

seeded = settings(derandomize=True, deadline=None, max_examples=40)


@seeded
@given(st.integers(1, 50), st.integers(0, 1000))
def test_codes_are_large_and_far_apart(length, seed):
    code = varshamov_gilbert(length, rng=seed)
    assert code.shape == (ceil(exp(length / 8)), length)
    assert np.unique(code).tolist() == [0, 1]
    assert pdist(code, "cityblock").min() >= length / 4


def test_long_codes_need_a_size():
    assert varshamov_gilbert(10_000, size=3, rng=0).shape == (3, 10_000)
    with pytest.raises(ValueError, match="size of at most"):
        varshamov_gilbert(69)
    with pytest.raises(ValueError, match="size must"):
        varshamov_gilbert(8, size=4)


@pytest.mark.parametrize("n", [100, 1e6, 1e9, 1e10, 1e12])
def test_bounds_are_the_best_over_a_grid_of_heights(n):
    bits, w, rho = 32, 7 / 8, 49 / 225
    v = np.geomspace(1e-4, 1, 10**5) / 2890137600
    loss = (1 - rho) * bits * v / (w + 1 / 2)
    assouad = loss / 32 * (1 - np.sqrt(n * v / (4 * w)))
    fano = loss / 64 * (1 - (n * (1 + rho) * bits * v / (2 * w) + log(2)) / (bits / 8))
    assert assouad_bound(n, 2, resolution=4) == pytest.approx(assouad.max(), rel=1e-6, abs=0)
    assert fano_bound(n, 2, resolution=4) == pytest.approx(fano.max(), rel=1e-6, abs=0)


@seeded
@given(st.floats(0, 40), st.integers(1, 5))
def test_the_search_finds_the_best_resolution(digits, d):
    n = 10**digits
    for bound in (assouad_bound, fano_bound):
        assert bound(n, d) == max(bound(n, d, resolution=m) for m in range(0, 80, 2 * d))
        assert 0 < bound(2 * n, d) <= bound(n, d)
    assert fano_bound(n, d) < assouad_bound(n, d)


@pytest.mark.parametrize("n", [1, 10, 1000])
def test_the_bound_is_below_the_risk_of_ignoring_the_data(n):
    # With one bit, the guess halfway between the two members loses about v / 16.
    assert 1 / 840 / 16 / 10 < assouad_bound(n, 1) < 1 / 840 / 16


@pytest.mark.parametrize("d", [1, 2, 20])
def test_the_largest_size_does_not_underflow(d):
    assert 0 < fano_bound(1e250, d) < assouad_bound(1e250, d) < 1e250 ** (-2 / 3)


@pytest.mark.parametrize(("n", "d"), [(0, 1), (np.nan, 1), (1e300, 1), (10, 0), (10, 1.5)])
def test_bad_input_is_refused(n, d):
    with pytest.raises(ValueError, match="must be"):
        assouad_bound(n, d)
