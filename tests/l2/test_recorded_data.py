import numpy as np
import pytest

import densitylab as dl
from densitylab.theory.l2.densities import named
from outside_data import read_outside


def rounded(x, step):
    return step * np.round(x / step)


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def partly(share, x, replacement):
    return np.where(np.random.default_rng(1).random(x.shape) < share, replacement, x)


def one_digit(x):
    return rounded(x, 10 ** np.floor(np.log10(x)))


@pytest.mark.parametrize("name", ["normal", "logistic", "laplace"])
@pytest.mark.parametrize("n", [500, 20_000])
@pytest.mark.parametrize("steps_per_deviation", [10, 100, 1000])
def test_rounding_is_reported_and_costs_under_3_percent(name, n, steps_per_deviation):
    x = named(name).sample(n, rng=0)
    step = x.std() / steps_per_deviation
    result, unrounded = dl.l2_norm(rounded(x, step)), dl.l2_norm(x)
    assert result.squared == pytest.approx(unrounded.squared, rel=0.03)
    assert result.step == pytest.approx([step])
    assert [unrounded.step, result.heaped, result.repeats_dropped] == [0, 0, 0]


@pytest.mark.parametrize("d", [1, 2])
def test_coarse_rounding_gives_the_norm_of_the_cell_averages(d):
    x = np.round(normal(50_000, d))
    shares = np.unique(x, axis=0, return_counts=True)[1] / len(x)
    assert dl.l2_norm(x).squared == pytest.approx(shares @ shares, rel=0.01)


RECORDINGS = {
    "converted after rounding": lambda x: (np.round(32 + 1.8 * x, 1) - 32) / 1.8,
    "converted and rounded again": lambda x: np.round((np.round(32 + 1.8 * x) - 32) / 1.8, 1),
    "rounded again more coarsely": lambda x: np.round(0.4536 * np.round(x / 0.4536)),
    "single precision": lambda x: x.astype(np.float32),
    "half precision": lambda x: x.astype(np.float16),
    "mixed precision": lambda x: partly(0.5, x.round(1), x.round(1).astype(np.float32)),
    "integers": lambda x: np.round(x).astype(np.int16),
    "an offset that leaves few bits": lambda x: x + 1e15,
    "differences of readings": lambda x: (x + x[::-1]).round(1) - x[::-1].round(1),
}


@pytest.mark.parametrize("n", [1000, 40_000])
@pytest.mark.parametrize("name", RECORDINGS)
def test_other_ways_of_recording_cost_under_3_percent(name, n):
    x = 20 * normal(n)
    assert dl.l2_norm(RECORDINGS[name](x)).squared == pytest.approx(dl.l2_norm(x).squared, rel=0.03)


HEAPINGS = {
    "on a finer lattice": lambda x: partly(0.3, np.round(x), rounded(x, 10)),
    "among exact values": lambda x: partly(0.3, x, rounded(x, 10)),
    "of nearly all rows": lambda x: partly(0.9, x, rounded(x, 5)),
    "at fives and tens": lambda x: partly(0.3, rounded(x, 1), rounded(x, 5 + 5 * (x % 0.1 < 0.05))),
    "on a log scale": lambda x: 50 * np.log(partly(0.4, np.exp(x / 50), one_digit(np.exp(x / 50)))),
}


@pytest.mark.parametrize("shape", [(2000,), (40_000,), (4000, 2)])
@pytest.mark.parametrize("name", HEAPINGS)
def test_heaps_are_smoothed_over_and_reported(name, shape):
    x = 50 * normal(*shape)
    result = dl.l2_norm(HEAPINGS[name](x))
    assert result.squared == pytest.approx(dl.l2_norm(x).squared, rel=0.04)
    assert (result.heaped > 0.15).all()
    assert "heaped rows" in repr(result)


def test_old_faithful_is_near_its_histogram():
    data = dl.datasets.faithful()
    counts, n = data["waiting"].value_counts(), len(data)
    by_minute = (counts * (counts - 1)).sum() / (n * (n - 1))
    waiting = dl.l2_norm(data["waiting"])
    assert waiting.squared == pytest.approx(by_minute, abs=waiting.standard_error)
    assert dl.l2_norm(data).step == pytest.approx([1 / 60, 1], rel=0.05)


def test_insurance_losses_are_near_a_histogram_whose_bins_hold_their_heaps():
    loss = read_outside("loss_alae.csv")["loss"]
    counts, n = np.bincount((loss.to_numpy(int) - 1) // 2500), len(loss)
    result = dl.l2_norm(loss)
    assert result.squared == pytest.approx(counts @ (counts - 1) / (n * (n - 1) * 2500), rel=0.15)
    assert result.heaped > 0.3


@pytest.mark.parametrize("d", [1, 2])
@pytest.mark.parametrize("most_copies", [2, 6])
def test_copied_rows_are_dropped_and_reported(d, most_copies):
    x = normal(1000, d)
    copied = np.repeat(x, np.random.default_rng(1).integers(1, most_copies + 1, len(x)), axis=0)
    result = dl.l2_norm(copied)
    assert result.squared == pytest.approx(dl.l2_norm(x).squared)
    assert (result.n, result.repeats_dropped) == (1000, len(copied) - 1000)


def test_a_rounded_table_pasted_twice_counts_once():
    x = normal(1000).round(1)
    twice = dl.l2_norm(np.tile(x, 2))
    assert (twice.n, twice.squared) == (1000, pytest.approx(dl.l2_norm(x).squared))


def test_ties_from_rounding_to_two_units_are_not_taken_for_copies():
    x = 25 * normal(500)
    result = dl.l2_norm(partly(0.5, np.round(x), rounded(x, 2.54)))
    assert result.repeats_dropped == 0
    assert result.squared == pytest.approx(dl.l2_norm(x).squared, rel=0.03)


@pytest.mark.parametrize("n", [200, 20_000])
def test_a_stray_value_does_not_turn_an_edge_into_a_point_mass(n):
    x = np.floor(4 * np.random.default_rng(0).exponential(size=n))
    assert dl.l2_norm([*x, -999]).squared == pytest.approx(dl.l2_norm(x).squared, rel=20 / n)
