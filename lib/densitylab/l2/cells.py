"""The recording cells of one column: the interval that each rounded or heaped value stands for."""

from __future__ import annotations

from dataclasses import dataclass
from math import sqrt

import numpy as np

from densitylab.common.types import Booleans, Floats, Integers

# Ratios are a little off round numbers, so that no comparison on a lattice hangs on the last bit.
_SAME_GAP = 1.1037
_WIDEST_CELL = 2.47
_NOISE_JUMP = 300
_HEAP_RATIO = 1.5
_SPIKE_RATIO = 2.5
_FEWEST_HEAPS = 5
POINT_MASS_SHARE = 0.01


@dataclass(frozen=True)
class Tally:
    """A column's distinct values in increasing order, and how many rows hold each."""

    values: Floats
    counts: Integers

    @property
    def tied_pairs(self) -> int:
        """The number of pairs of rows with equal values."""
        return int(self.counts @ (self.counts - 1)) // 2

    def adjacent_pairs(self) -> int:
        """Count the pairs one step apart. Rounding alone makes twice as many as it makes ties."""
        from scipy.ndimage import minimum_filter1d

        gaps = np.diff(self.values)
        steps = minimum_filter1d(gaps, max(51, int(sqrt(len(gaps)))) | 1)
        return int((self.counts[1:] * self.counts[:-1]) @ (gaps <= _SAME_GAP * steps))


@dataclass(frozen=True)
class Layer:
    """Some of the rows at some of a tally's values, and the cells over which they are spread."""

    places: Integers  # indices into the tally
    counts: Integers
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Cells:
    """How a column was recorded. The first layer is plain rounding, and later ones are heaps."""

    layers: list[Layer]
    step: float
    round_heaps: bool
    point_mass: int | None  # an index into the tally

    @property
    def heaped_rows(self) -> int:
        """The number of rows that sit on heaps, above the level of their neighbours."""
        return sum(int(layer.counts.sum()) for layer in self.layers[1:])


def tally(ordered: Floats) -> Tally:
    """Tally a sorted column. Values that differ only by arithmetic error count as one."""
    gaps = np.diff(ordered)
    starts = np.flatnonzero(np.append(True, gaps > _arithmetic_error(gaps)))
    return Tally(ordered[starts], np.diff(starts, append=len(ordered)))


def find_cells(column: Tally) -> Cells | None:
    """Find a column's cells, or None if its ties are too few to matter."""
    n = column.counts.sum()
    if column.tied_pairs <= sqrt(n) and not evenly_spaced(column.values):
        return None
    places, counts = np.arange(len(column.values)), column.counts
    step = _lattice_step(column.values)
    ties_are_rounding = step > 0 and _explains_ties(column, step)
    sparse = ties_are_rounding and column.tied_pairs < n
    layers: list[Layer] = []
    round_heaps, point_mass = False, None
    while True:  # each round passes the excess of the heaps on to a coarser layer
        values = column.values[places]
        excess, spikes = _heap_excess(counts), _spikes(counts)
        heaps_are_round = evenly_spaced(values[excess > 0])
        round_heaps |= heaps_are_round
        if not heaps_are_round and counts[spikes].max(initial=0) >= POINT_MASS_SHARE * n:
            point_mass = int(places[np.argmax(counts * spikes)])
        last = not excess.any()
        if last:
            excess = spikes * (counts - _largest_nearby(counts, 3))
        reach = (step / 2, step / 2) if sparse and not layers else _half_gaps(values)
        layers.append(Layer(places, counts - excess, values - reach[0], values + reach[1]))
        places, counts = places[excess > 0], excess[excess > 0]
        if last:
            break
    if len(places):  # small heaps with no others to mark out their cells
        quartiles = column.values[np.searchsorted(column.counts.cumsum(), [n / 4, 3 * n / 4])]
        values, half = column.values[places], np.ptp(quartiles) / 4
        layers.append(Layer(places, counts, values - half, values + half))
    if not ties_are_rounding and evenly_spaced(column.values):
        step = _usual_width(layers[0])
    return Cells(layers, step, round_heaps, point_mass)


def evenly_spaced(values: Floats) -> bool:
    """Tell whether a gap repeats the one before it far more often than by chance."""
    if len(values) < _FEWEST_HEAPS:
        return False
    gaps = np.diff(values)
    before, after = gaps[:-1], gaps[1:]
    alike = np.count_nonzero((after < _SAME_GAP * before) & (before < _SAME_GAP * after))
    return bool(alike > 0.1 * len(after) + sqrt(len(after)))  # chance gives a twentieth


def _arithmetic_error(gaps: Floats) -> float:
    """Find the size of the gaps, if any, that split equal values, as in 0.1 + 0.2 and 0.3.

    They are far smaller than all other gaps, and join no more than a few values each.
    """
    sizes = np.sort(gaps)
    sizes = sizes[np.searchsorted(sizes, 0, "right") :]
    jumps = np.flatnonzero(sizes[1:] / _NOISE_JUMP > sizes[:-1])
    jumps = jumps[(jumps >= 2) & (jumps < min(0.9 * len(sizes), len(sizes) - 10))]
    return float(sizes[jumps[-1]]) if len(jumps) else 0.0


def _lattice_step(values: Floats) -> float:
    """Return the smallest gap if the other small gaps are multiples of it, and otherwise 0."""
    gaps = np.diff(values)
    step = np.median(gaps[gaps < _SAME_GAP * gaps.min()])
    multiples = gaps[gaps < 50.5 * step] / step
    whole = np.abs(multiples - np.rint(multiples)) < 0.0213
    return float(step) if len(multiples) >= 4 and whole.all() else 0.0


def _explains_ties(column: Tally, step: float) -> bool:
    adjacent = (column.counts[1:] * column.counts[:-1]) @ (np.diff(column.values) < 1.5 * step)
    return bool(adjacent >= 1.6 * column.tied_pairs - 6 * sqrt(column.tied_pairs))


def _half_gaps(values: Floats) -> tuple[Floats, Floats]:
    """Let cells meet halfway between values, but not reach into a gap that is unusually wide."""
    from scipy.ndimage import median_filter

    gaps = np.diff(values)
    usual = median_filter(gaps, min(9, len(gaps) - 1 | 1), mode="mirror")
    gaps = np.where(gaps < _WIDEST_CELL * usual, gaps, usual)
    return np.append(usual[0], gaps) / 2, np.append(gaps, usual[-1]) / 2


def _usual_width(layer: Layer) -> float:
    """Return the median width of a cell, over the pairs of rows that share one."""
    widths, weights = layer.upper - layer.lower, layer.counts.astype(float) ** 2
    order = np.argsort(widths)
    return float(widths[order[np.searchsorted(weights[order].cumsum(), weights.sum() / 2)]])


def _heap_excess(counts: Integers) -> Integers:
    """Count the rows by which values top their neighbours; none unless clear heaps are common."""
    beside = np.pad(counts, 1, mode="reflect")
    level = (beside[:-2] + beside[2:]) / 2
    peaks = counts > _largest_nearby(counts, 1)
    score = (counts - level) / np.sqrt((counts + 2 * level) / 2)
    clear = peaks & (counts > _HEAP_RATIO * level) & (score > 2.5)
    by_chance = 0.006 * np.count_nonzero(counts > 4)
    if clear.sum() < _FEWEST_HEAPS + by_chance + 3 * sqrt(by_chance) - 0.99:
        return np.zeros_like(counts)
    return (peaks & (score > 0.7)) * (counts - np.ceil(level).astype(int))


def _spikes(counts: Integers) -> Booleans:
    """Mark the values that none of their neighbours approach, beyond what chance explains."""
    return counts - 2 * np.sqrt(counts) > _SPIKE_RATIO * _largest_nearby(counts, 3)


def _largest_nearby(counts: Integers, reach: int) -> Integers:
    padded = np.pad(counts, reach)
    shifts = [shift for shift in range(2 * reach + 1) if shift != reach]
    return np.max([padded[shift : shift + len(counts)] for shift in shifts], axis=0)
