from math import log, sqrt

import numpy as np
import pytest

from densitylab.l2.grid import Grid
from densitylab.theory.l2.oracle import directional_oracle_risk, joins, norm_error, oracle_risk


def fraktur_u(exponents, squared_norm, height, m, q):
    count, log_m = m * np.exp(-sum(exponents)), log(m)
    kappa = max(256 * (12 * q + 2) * log_m / count, height) if count >= log_m else log_m
    upsilon = 17 * log_m / abs(log(count)) if count <= log_m**-2 else 10 * log_m
    roots = sqrt(kappa * squared_norm * log_m / m) + sqrt(squared_norm * log_m / (m * count))
    return roots + kappa * log_m / m + upsilon * log_m / (m * count)


@pytest.mark.parametrize("monotone", [False, True])
@pytest.mark.parametrize(("m", "d"), [(30, 1), (10**6, 1), (500, 2), (40, 3)])
def test_the_oracle_risks_are_their_definitions(m, d, monotone):
    rng, grid, q = np.random.default_rng(m), Grid(m, d), 3
    rows = [tuple(row) for row in grid.exponents]
    bias = dict(zip(rows, 50 * grid.volumes**0.3 * rng.uniform(1, 2, len(rows)), strict=True))
    printed = {h: fraktur_u(h, 0.8, 2, m, q) for h in rows}
    full, directional = [], []
    for h in rows:
        joined = {w: tuple(map(min, h, w)) for w in rows}
        upper = max(printed[joined[w]] for w in rows) if monotone else printed[h]
        full.append(bias[h] + max(abs(bias[joined[w]] - bias[w]) for w in rows) + upper)
        directional.append(bias[h] ** 2 + sqrt(0.8) * bias[h] + upper)
    remainder = log(m) ** (d / (2 * q)) / m**2
    options = {"squared_norm": 0.8, "height": 2, "m": m, "q": q, "monotone": monotone}
    for risk, terms in ((oracle_risk, full), (directional_oracle_risk, directional)):
        found = risk(grid, list(bias.values()), **options)
        assert found == pytest.approx(min(terms) + remainder, rel=1e-12)


def test_norm_error_bounds_the_error_of_the_root_and_can_be_attained():
    rng = np.random.default_rng(0)
    truth, estimate = rng.exponential(size=10_000), rng.normal(1, 2, size=10_000)
    error = np.abs(np.sqrt(np.abs(estimate)) - np.sqrt(truth))
    assert 0.95 < (error / norm_error(np.abs(estimate - truth), truth)).max() <= 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: joins(Grid(10**30, 2)), "table of pairs"),
        (lambda: oracle_risk(Grid(9, 1), [1], squared_norm=1, height=1, m=9), "each of 3"),
        (lambda: oracle_risk(Grid(9, 1), [1, -1, 0], squared_norm=1, height=1, m=9), "negative"),
        (lambda: norm_error(1, 0), "positive"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
