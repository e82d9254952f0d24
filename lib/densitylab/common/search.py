"""Binary search for many values at once."""

import numpy as np

from densitylab.common.jit import jit
from densitylab.common.types import Floats, Integers

BLOCK = 512


@jit
def first_at_or_above(line: Floats, values: Floats) -> Integers:
    """Do numpy's ``searchsorted`` without branches, which is several times faster."""
    places = np.zeros(len(values), np.uint32)
    for first in range(0, len(values), BLOCK):
        block, place, size = values[first : first + BLOCK], places[first:], len(line) + 1
        while size > 1:
            half = size // 2
            for i in range(len(block)):
                place[i] += half * (line[np.uint64(place[i] + half - 1)] < block[i])
            size -= half
    return places
