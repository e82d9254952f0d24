"""Names for the array types that recur in annotations."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]
Booleans = NDArray[np.bool_]
Seed = int | np.random.SeedSequence | np.random.Generator | None
