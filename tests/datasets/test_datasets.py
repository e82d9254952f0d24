import numpy as np
from scipy.stats import t

import densitylab as dl
from outside_data import read_outside


def test_the_leukaemia_pvalues_follow_from_the_readings_by_welchs_formula():
    readings = read_outside("golub_expression.csv.gz").set_index("probe")
    samples, shipped = read_outside("golub_samples.csv"), dl.datasets.golub_pvalues()
    assert shipped.index.equals(readings.index)
    for label in shipped:
        groups = [readings.to_numpy()[:, rows] for rows in samples.groupby(label).indices.values()]
        errors = [group.var(axis=1, ddof=1) / group.shape[1] for group in groups]
        parts = [error**2 / (g.shape[1] - 1) for error, g in zip(errors, groups, strict=True)]
        score = (groups[0].mean(axis=1) - groups[1].mean(axis=1)) / np.sqrt(sum(errors))
        expected = 2 * t.sf(np.abs(score), sum(errors) ** 2 / sum(parts))
        np.testing.assert_allclose(shipped[label], expected, rtol=1e-9)


def test_each_call_gives_a_fresh_copy():
    first = dl.datasets.faithful()
    first.iloc[0, 0] = -1
    assert dl.datasets.faithful().iloc[0, 0] == 3.6
