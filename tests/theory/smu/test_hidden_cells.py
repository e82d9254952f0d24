from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from densitylab.theory.smu.hidden_cells import hidden_cell_bound, hidden_cell_density, layer


@given(st.integers(2, 4), st.integers(5, 8), st.integers(0, 10**6))
def test_members_differ_only_in_which_cell_of_a_pair_they_fill(d, k, seed):
    cells = np.array(list(product(range(1, k + 1), repeat=d)))
    in_layer = cells.sum(axis=1) == k
    assert (cells[in_layer] == layer(k, d)).all()
    p, q = (hidden_cell_density(k, d, rng=seed + i).pdf((cells - 0.5) / k) for i in (0, 1))
    assert p[~in_layer] == pytest.approx(q[~in_layer])
    pairs = np.sort(p[in_layer][: in_layer.sum() // 2 * 2].reshape(-1, 2))
    assert (pairs[:, 0] == 0).all()
    assert pairs[:, 1] == pytest.approx(q[in_layer].max())


@pytest.mark.parametrize("d", [2, 3, 4])
def test_the_bound_uses_the_true_mass_of_a_cell_and_the_best_grid(d):
    def by_hand(k):
        masses = hidden_cell_density(k, d, rng=0).pdf((layer(k, d) - 0.5) / k) / k**d
        return np.sum(masses / 2 * (1 - masses) ** 500), k

    assert hidden_cell_bound(500, d) == pytest.approx(max(map(by_hand, range(d + 1, 20))))


@pytest.mark.parametrize("d", [2, 3, 4])
def test_the_bound_has_the_stated_exponent(d):
    ratio = hidden_cell_bound(1e15, d)[0] / hidden_cell_bound(1e13, d)[0]
    assert np.log10(ratio) / 2 == pytest.approx(-d / (2 * d - 1), abs=0.003)


@pytest.mark.parametrize(("k", "d", "message"), [(3, 3, "k"), (5, 1, "d"), (1000, 3, "limit")])
def test_bad_input_is_refused(k, d, message):
    with pytest.raises(ValueError, match=message):
        layer(k, d)
