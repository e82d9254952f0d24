"""Run compiled kernels, which release the GIL, on several cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply the function to each item, on at most ``NUMBA_NUM_THREADS`` threads.

    numba's own parallel loops would abort if two of the user's threads called them at once.
    """
    threads = min(len(items), numba.config.NUMBA_NUM_THREADS)
    if threads < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
