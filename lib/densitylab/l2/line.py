"""Sums of T over pairs on the line, exactly and in linear time after sorting."""

from __future__ import annotations

from math import inf, nextafter

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.types import Floats, Integers
from densitylab.l2.kernel import Kernel


class Line:
    """The pairs between two sorted samples, or within one if `others` is left out."""

    def __init__(self, origins: Floats, others: Floats | None = None) -> None:
        targets = origins if others is None else others
        if others is None:
            rightwards = leftwards = np.arange(1, len(origins) + 1)
        else:
            rightwards = np.searchsorted(others, origins)
            leftwards = len(others) - rightwards[::-1]  # so that a tie is counted once
        self._right = origins, targets, rightwards
        self._left = -origins[::-1], -targets[::-1], leftwards
        self._counts, self._distances = np.empty((2, len(origins)))

    def within(self, radius: float) -> tuple[float, float]:
        """Count the pairs whose second point is up to `radius` to the right; sum their gaps."""
        _slide_window(*self._right, radius, self._counts, self._distances)
        return self._counts.sum(), self._distances.sum()

    def sums(self, bandwidth: float, kernel: Kernel) -> tuple[Floats, float]:
        """Sum T(difference / bandwidth) for each origin, and |T| over all pairs."""
        right, right_absolute = self._one_side(self._right, bandwidth, kernel)
        left, left_absolute = self._one_side(self._left, bandwidth, kernel)
        return right + left[::-1], right_absolute + left_absolute

    def _one_side(
        self, side: tuple[Floats, Floats, Integers], bandwidth: float, kernel: Kernel
    ) -> tuple[Floats, float]:
        sums, absolute = np.zeros(len(self._counts)), 0.0
        inner = np.zeros((2, len(sums)))
        for end, intercept, slope in zip(*kernel.linear_pieces(), strict=True):
            _slide_window(*side, _radius(end, bandwidth), self._counts, self._distances)
            piece = intercept * (self._counts - inner[0])
            piece += slope / bandwidth * (self._distances - inner[1])
            inner[0], inner[1] = self._counts, self._distances
            sums += piece
            absolute += abs(piece.sum())  # T has one sign on a piece
        return sums, absolute


def _radius(end: float, bandwidth: float) -> float:
    """Find the largest gap with gap / bandwidth <= end: on a lattice the last bit matters."""
    radius = end * bandwidth
    while radius / bandwidth <= end:
        radius = nextafter(radius, inf)
    while radius / bandwidth > end:
        radius = nextafter(radius, 0)
    return radius


@jit
def _slide_window(
    origins: Floats,
    targets: Floats,
    starts: Integers,
    radius: float,
    counts: Floats,
    distances: Floats,
) -> None:
    """For each origin, count the targets from its start up to `radius` away, and sum the gaps.

    The running sum holds only gaps inside the window. Prefix sums of the positions would lose
    every digit at the smallest bandwidths.
    """
    start = stop = 0
    total = previous = 0.0
    for i in range(len(origins)):
        origin = origins[i]
        if starts[i] >= stop:
            start = stop = starts[i]
            total = 0.0
        else:
            while start < starts[i]:
                total -= targets[start] - previous
                start += 1
            total -= (stop - start) * (origin - previous)
        while stop < len(targets) and targets[stop] - origin <= radius:
            total += targets[stop] - origin
            stop += 1
        counts[i], distances[i], previous = stop - start, total, origin
