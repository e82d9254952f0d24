"""Names for the types that recur in annotations."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]
Booleans = NDArray[np.bool_]
Seed = int | np.random.SeedSequence | np.random.Generator | None
Tick = Callable[[], None]  # called during long work, to show progress or to stop it
