import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

import densitylab as dl
from densitylab.smu.count_bounds import nested_bounds
from densitylab.smu.intervals import pointwise_density
from densitylab.smu.recorded import Recorded
from densitylab.smu.solver.sample import merge_duplicates

pytestmark = pytest.mark.filterwarnings("ignore::densitylab.ModelFitWarning")

ROUNDINGS = {"nearest": np.round, "up": np.ceil, "down": np.floor}


def unfitted(x, floor=None):
    """A fit with the rows of x and the density of one row. Intervals use only the rows."""
    fit = dl.smu_mle(np.ones((1, x.shape[1])), floor=floor)
    sample = merge_duplicates(np.maximum(x, floor or 0), None)
    return replace(fit, _recorded=Recorded.of(sample, len(x), None))


def assert_rarely(misses, rate):
    assert binomtest(int(np.sum(misses)), len(misses), rate, alternative="greater").pvalue > 1e-4


def chance_of_staying_inside(n, places, least, most):
    """Follow the number of n uniform points below each place, by exact binomial steps."""
    counts, chances, previous = np.arange(n + 1), np.eye(n + 1)[0], 0
    for place, low, high in zip(places, least, most, strict=True):
        share = (place - previous) / (1 - previous)
        chances = chances @ binom.pmf(counts - counts[:, None], n - counts[:, None], share)
        chances, previous = chances * ((low <= counts) & (counts <= high)), place
    return chances.sum()


@pytest.mark.parametrize("alpha", [0.025, 0.25])
@pytest.mark.parametrize(("n", "d"), [(1, 1), (2, 1), (7, 5), (60, 1), (60, 2)])
def test_the_exact_error_rate_of_nested_bounds_is_below_alpha_and_not_far_below(n, d, alpha):
    k, s = nested_bounds(n, d, alpha, "lower")
    too_many = 1 - chance_of_staying_inside(n, s, 0 * k, k - 1)
    k, s = (values[:-1] for values in nested_bounds(n, d, alpha, "upper"))
    k, s = k[s < 1], s[s < 1]
    too_few = 1 - chance_of_staying_inside(n, s, k + 1, 0 * k + n)
    assert max(too_many, too_few) <= alpha
    assert n < 60 or min(too_many, too_few) > alpha / 2


@pytest.mark.parametrize(("n", "d"), [(3, 1), (300, 1), (300, 2), (100, 4)])
def test_each_end_keeps_its_error_rate_on_a_flat_density(n, d):
    rng, points = np.random.default_rng(0), [[0.4] * d, [0] + [0.5] * (d - 1), [1] * d]
    fits = (unfitted(rng.random((n, d))) for _ in range(200))
    rows = (fit._recorded.ranges(None, "unknown", False) for fit in fits)
    # pdf_interval would hide the misses in which the ends cross.
    ends = np.array([pointwise_density(each, np.array(points), 0.4) for each in rows])
    for low, high in ends.T:
        assert_rarely(low > 1, 0.2)
        assert_rarely(high < 1, 0.2)


def test_the_band_holds_the_whole_density():
    rng, truth = np.random.default_rng(0), dl.SMUDensity([0.01, 1, 2], [0.1, 0.4, 0.5])
    x = np.append(np.linspace(0, 2.5, 501), np.nextafter([0.01, 1, 2], 3))
    fits = (dl.smu_mle(truth.sample(300, rng=rng)) for _ in range(60))
    low, high = np.stack([fit.pdf_interval(x, 0.8, simultaneous=True) for fit in fits], axis=1)
    crossed = np.isinf(high) & (x > 0)
    assert_rarely(((low > truth.pdf(x)) | (high < truth.pdf(x)) | crossed).any(axis=1), 0.2)
    assert np.median(high[:, 100] / low[:, 100]) < 3


@pytest.mark.parametrize(("d", "ratio"), [(1, 1.35), (2, 2.3)])
def test_the_interval_is_short_for_exponential_columns(d, ratio):
    rng = np.random.default_rng(0)
    fits = (unfitted(rng.exponential(size=(10_000, d))) for _ in range(300))
    low, high = np.array([fit.pdf_interval(np.full((1, d), 0.7)) for fit in fits]).T[0]
    assert np.median(high / low) <= ratio
    assert_rarely((low > np.exp(-0.7 * d)) | (high < np.exp(-0.7 * d)), 0.05)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 1000),
    n=st.sampled_from([1, 5, 400]),
    rule=st.sampled_from(list(ROUNDINGS)),
    step=st.sampled_from([0.01, 0.1, 0.5]),
    floor=st.sampled_from([0.001, 0.07, 0.12, 0.6]),
    told=st.booleans(),
)
def test_rounding_and_a_floor_only_widen_an_interval(seed, n, rule, step, floor, told):
    x = np.random.default_rng(seed).exponential(size=(n, 1))
    exact, coarse = unfitted(x), unfitted(ROUNDINGS[rule](x / step) * step, floor)
    at = np.arange(40) * 0.05
    for ask in (
        lambda fit, **how: fit.pdf_interval(at, 0.9999, **how),
        lambda fit, **how: fit.pdf_interval(at, 0.9999, simultaneous=True, **how),
        lambda fit, **how: fit.probability_interval(at, at + 0.1, **how),
    ):
        low, high = ask(exact, rounding="none")
        wide_low, wide_high = ask(coarse, rounding=rule if told else "unknown")
        assert (wide_low <= low * (1 + 1e-9)).all()
        assert (wide_high >= high * (1 - 1e-9)).all()


@pytest.mark.parametrize("rule", ROUNDINGS)
def test_a_large_rounded_sample_covers_the_truth_and_naming_the_rule_helps(rule):
    x = np.random.default_rng(0).exponential(size=(100_000, 2))
    fit = dl.smu_mle(ROUNDINGS[rule](x * 10) / 10, floor=0.05)
    at = np.array([[0.02, 0.3], [0.7, 0.7], [0.75, 0.75], [0.71, 0.79]])
    widths = []
    for rounding in ("unknown", rule):
        low, high = fit.pdf_interval(at, 0.999, rounding=rounding)
        assert ((low < np.exp(-at.sum(axis=1))) & (np.exp(-at.sum(axis=1)) < high)).all()
        widths.append(high[1] / low[1])
        low, high = fit.probability_interval(0, at, 0.999, rounding=rounding)
        truth = (1 - np.exp(-at)).prod(axis=1)
        assert ((low < truth) & (truth < high)).all()
    assert widths[1] < widths[0] < 12


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("shares", [(0.1, 0), (0.5, 0), (0.95, 0), (0.3, 0.3)])
def test_heaps_on_round_numbers_are_not_taken_for_density(shares, d):
    rng = np.random.default_rng(0)
    x, habit = rng.exponential(size=(20_000, d)), rng.random((20_000, 1))
    x = np.select([habit < shares[0], habit < sum(shares)], [(2 * x).round() / 2, x.round(1)], x)
    fit, at = unfitted(x, floor=0.01), np.array([0.45, 0.499, 0.5, 0.501, 0.99, 1.49, 2.99])
    points, density = np.repeat(at[:, None], d, axis=1), np.exp(-d * at)
    for truth, (low, high) in [
        (density, fit.pdf_interval(points, 0.999)),
        (density, fit.pdf_interval(points, 0.999, simultaneous=d == 1)),
        ((1 - np.exp(-at)) ** d, fit.probability_interval(0, points, 0.999)),
    ]:
        assert ((low <= truth) & (truth <= high) & (high < np.inf)).all()


def test_a_cap_and_a_lone_tie_are_not_heaps():
    x = np.random.default_rng(0).exponential(size=(5000, 1))
    expected = unfitted(x).probability_interval(0, 0.2)
    assert unfitted(np.minimum(x, 2).round(2), 0.005).probability_interval(0, 0.2)[1] < 0.21
    assert unfitted(np.where(abs(x - 1) < 0.1, 1, x)).probability_interval(0, 0.2) == expected


def test_values_that_differ_by_floating_point_error_are_one_recorded_value():
    clean = np.repeat([0.1, 0.2, 0.3, 0.4, 0.5], 100)
    fuzzy = clean * (1 + np.resize([-2e-16, 0, 2e-16], 500))
    found = [dl.smu_mle(x).probability_interval(0.15, 0.45) for x in (clean, fuzzy)]
    assert found[0] == found[1]


def test_a_batch_that_was_stored_in_single_precision_changes_no_interval():
    clean = np.repeat(np.arange(1, 11) / 10, 100)
    mixed = np.where(np.arange(1000) % 2, clean, clean.astype("f4"))
    fits = [dl.smu_mle(x) for x in (clean, mixed)]
    np.testing.assert_allclose(*(fit.probability_interval(0, [0.19, 0.61]) for fit in fits))
    np.testing.assert_allclose(*(fit.pdf_interval([0.19, 0.61]) for fit in fits), rtol=1e-5)


def test_a_floor_that_was_stored_in_single_precision_is_still_the_floor():
    x = np.maximum(np.random.default_rng(0).random(1000), 0.1).astype("f4")
    low, high = dl.smu_mle(x, floor=0.1).probability_interval(0, 0.05, rounding="none")
    assert low < 0.05 < high


def test_exact_data_get_the_clopper_pearson_interval():
    x = np.random.default_rng(0).random((500, 2))
    fit = unfitted(x)
    for corner in (0.001, 0.2, 1):
        expected = binomtest(int((x <= corner).all(axis=1).sum()), 500).proportion_ci(0.9)
        found = fit.probability_interval(0, corner, 0.9, rounding="none")
        assert found == pytest.approx(tuple(expected))
    assert fit.probability_interval(-1, np.inf) == (1, 1)
    assert fit.probability_interval([0.5, 0], [0.5, 1]) == (0, 0)


def test_the_corner_that_the_fit_overstates_is_covered():
    rng = np.random.default_rng(0)
    fits = (unfitted(rng.random((1000, 2))) for _ in range(200))
    low, high = np.array([fit.probability_interval(0, 0.05) for fit in fits]).T
    assert_rarely((low > 0.05**2) | (high < 0.05**2), 0.05)


def test_edges_and_points_beyond_the_data():
    fit = unfitted(np.random.default_rng(0).random((5000, 2)))
    low, high = fit.pdf_interval([[0, 0], [1e-9, 0.9], [1, 1], [2, 0.5], [-1, 1], [np.inf, 1]])
    assert (low[:2] > 0.5).all()
    assert not low[2:].any()
    assert high[0] == np.inf
    assert 1 < high[2] < 1.2
    assert 0 < high[3] < 0.02
    assert not high[4:].any()
    assert fit.pdf_interval(np.empty((0, 2)))[0].shape == (0,)


def test_names_units_row_order_and_pickling_change_nothing():
    x = pd.DataFrame(np.random.default_rng(0).exponential(size=(300, 2)), columns=["a", "b"])
    at, units = np.array([[0.5, 0.2], [0, 0.4]]), np.array([2.0**-900, 2.0**800])
    other = pickle.loads(pickle.dumps(dl.smu_mle(x[::-1] * units)))
    named = pd.DataFrame(at * units, columns=["a", "b"])[["b", "a"]]
    fit = dl.smu_mle(x)
    scaled = np.multiply(other.pdf_interval(named), units.prod())
    np.testing.assert_allclose(scaled, fit.pdf_interval(at))
    found = other.probability_interval({"b": units[1]}, np.inf)
    assert found == fit.probability_interval([0, 1], np.inf)


def test_fifty_columns_get_an_interval():
    low, high = unfitted(np.random.default_rng(0).random((200, 50))).pdf_interval(np.ones(50))
    assert low == 0
    assert 1 <= high < np.inf


@pytest.mark.parametrize("d", [1, 2])
def test_weights_that_are_counts_act_as_repeated_rows(d):
    rng = np.random.default_rng(0)
    x, weights, at = rng.exponential(size=(60, d)), rng.integers(0, 9, 60), np.full(d, 0.4)
    weighted, repeated = dl.smu_mle(x, weights=weights), dl.smu_mle(x.repeat(weights, axis=0))
    assert weighted.pdf_interval(at, counts=True) == repeated.pdf_interval(at)
    assert weighted.probability_interval(0, at, counts=True) == repeated.probability_interval(0, at)
    selected = dl.smu_mle(x, weights=np.sign(weights))
    assert selected.pdf_interval(at) == dl.smu_mle(x[weights > 0]).pdf_interval(at)


@pytest.mark.parametrize(
    ("weights", "counts"), [([1, 2], False), ([1, 0.5], True), ([1, 1e308], True)]
)
def test_other_weights_are_refused_with_the_reason(weights, counts):
    with pytest.raises(ValueError, match="number of independent rows"):
        dl.smu_mle([1, 2], weights=weights).pdf_interval(1, counts=counts)


@pytest.mark.parametrize("level", [0, 1, 95, np.nan, "0.95"])
def test_a_level_is_a_probability(level):
    with pytest.raises(ValueError, match="level"):
        dl.smu_mle([1, 2]).probability_interval(0, 1, level)


def test_ends_that_cross_bring_a_warning_and_claim_nothing():
    fit = dl.smu_mle(dl.datasets.faithful()["waiting"])
    with pytest.warns(dl.ModelFitWarning, match="denser just above"):
        low, high = fit.pdf_interval(42)
    assert (low, high) == (0, np.inf)
