"""Rows that repeat more often than rounding explains: they are copies, not new observations."""

from __future__ import annotations

from math import sqrt

import numpy as np

from densitylab.common.types import Integers
from densitylab.l2.cells import Tally, evenly_spaced
from densitylab.l2.neighbours import cell_keys

_CLEAR_EXCESS = 6
_MOST_COPIES = 2.0


def find_repeats(
    ranks: Integers, columns: list[Tally], round_heaps: list[bool]
) -> tuple[Integers, float]:
    """Choose the rows to keep, and bound how many copies a row may still have among them.

    `ranks` holds each entry's place in its column's tally. Rounding makes a row's own cell no
    more crowded than the next one, so any excess of equal rows comes from copying or heaping.
    """
    n = len(ranks)
    keys, first, counts = np.unique(cell_keys(ranks), return_index=True, return_counts=True)
    equal = int(counts @ (counts - 1)) / 2
    if len(columns) == 1:
        expected = columns[0].adjacent_pairs() / 2
        rounded = evenly_spaced(columns[0].values[columns[0].counts > 1])
    else:
        steps = cell_keys(np.eye(len(columns), dtype=int))
        expected = max(_pairs_apart(keys, counts, step) for step in steps) / 2
        rounded = False
    if equal > _CLEAR_EXCESS * expected + sqrt(n) / 4 and not rounded and not all(round_heaps):
        return first, 0.0
    times = np.gcd.reduce(counts)
    if times > 1 and len(counts) >= 20 and np.ptp(counts) > 0:  # the whole table, over again
        return np.repeat(first, counts // times), 0.0
    excess = equal - expected - 2 * sqrt(equal)
    return np.arange(n), float(np.clip(2 * excess / n, 0, _MOST_COPIES))


def _pairs_apart(keys: Integers, counts: Integers, step: int) -> int:
    places = np.minimum(np.searchsorted(keys, keys + step), len(keys) - 1)
    return int((counts * counts[places]) @ (keys[places] == keys + step))
