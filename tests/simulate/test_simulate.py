import numpy as np
import pytest
from scipy.stats import linregress, sem

from densitylab.simulate import mean_of, replicate, study


def test_any_number_of_workers_gives_the_same_draws():
    def trial(n, rng):
        return rng.normal(size=n).sum(), rng.random()

    alone, together = (study(trial, [3, 50], [40, 7], rng=5, workers=k) for k in (1, 2))
    for a, b in zip(alone.draws, together.draws, strict=True):
        np.testing.assert_array_equal(a, b)
    assert [draws.shape for draws in alone.draws] == [(40, 2), (7, 2)]


def test_streams_are_distinct_and_more_replications_extend_them():
    draws = replicate(lambda rng: rng.random(), 500, rng=0)
    assert len(set(draws)) == 500
    np.testing.assert_array_equal(replicate(lambda rng: rng.random(), 50, rng=0), draws[:50])
    source = np.random.default_rng(0)
    first, second = (study(lambda n, rng: rng.random(), [1, 2], 50, rng=source) for _ in "ab")
    assert len(np.unique([*first.draws, *second.draws])) == 200


def test_means_and_slopes_agree_with_scipy():
    curve = study(lambda n, rng: rng.random(n).min(), [5, 20, 300], 30, rng=0)
    np.testing.assert_allclose(curve.mean.standard_error, sem(curve.draws, axis=1))
    line = linregress(np.log(curve.sizes), np.log(np.mean(curve.draws, axis=1)))
    assert curve.slope().estimate == pytest.approx(line.slope)
    np.testing.assert_allclose(curve.plot().lines[0].get_ydata().astype(float), curve.mean.estimate)


def test_the_slopes_interval_covers_the_true_slope():
    def covers(rng):
        curve = study(lambda n, rng: rng.gamma(4) / n, [10, 30, 1000], [20, 30, 40], rng=rng)
        low, high = curve.slope().interval(0.8)
        return low < -1 < high

    coverage, error = mean_of(replicate(covers, 300, rng=0))
    assert abs(coverage - 0.8) < 4 * error


def test_progress_counts_the_replications(capsys):
    replicate(lambda rng: 0, 7, progress=True)
    assert "/7" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda: replicate(lambda rng: None, 3), "returned None"),
        (lambda: replicate(lambda rng: 0, 10**9), "replications must be"),
        (lambda: study(lambda n, rng: 0, [1, 2, 3], [5, 5]), "one for each"),
        (lambda: study(lambda n, rng: 0, [1, 2], 5).slope(), "positive means"),
        (lambda: mean_of([1]), "two draws"),
    ],
)
def test_a_study_that_cannot_work_says_why(run, message):
    with pytest.raises(ValueError, match=message):
        run()
