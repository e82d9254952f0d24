"""The one decorator behind every compiled loop."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def jit(function: Function) -> Function:
    """Compile on first call, without the GIL, and keep the code on disk where that is allowed."""
    try:
        compiled = numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # numba found no folder that it may write to
        compiled = numba.njit(function, nogil=True, error_model="numpy")
    return cast(Function, compiled)
