"""What the test cells of an assignment use. It needs nothing beyond the library."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


class BorrowedAnswerError(AssertionError):
    """An answer called a package that the task rules out."""


@contextmanager
def own_work(*packages: str) -> Iterator[None]:
    """Fail if any code of densitylab, or of the other `packages`, runs inside the block.

    It watches which files run, so the name under which a function was imported does not matter.
    It catches shortcuts, and is no defence against code that sets out to disable it.

    Examples
    --------
    >>> from densitylab import SMUDensity as Mine
    >>> with own_work("scipy"):
    ...     Mine([1], [1])
    Traceback (most recent call last):
    densitylab.classroom.testing.BorrowedAnswerError: Your answer calls densitylab. Write ...
    """
    owners = {
        os.path.join(folder, ""): name
        for name in ("densitylab", *packages)
        if (spec := find_spec(name))
        for folder in spec.submodule_search_locations or ()
    }
    folders, caught, watching = tuple(owners), [], True

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and watching:
            file = frame.f_code.co_filename
            if file.startswith(folders) and frame.f_globals is not globals():
                name = next(owners[folder] for folder in folders if file.startswith(folder))
                caught.append(BorrowedAnswerError(f"Your answer calls {name}. Write it yourself."))
                raise caught[0]

    before, before_in_threads = sys.getprofile(), threading.getprofile()
    threading.setprofile(watch)
    sys.setprofile(watch)
    try:
        yield
    finally:
        watching = False
        sys.setprofile(before)
        threading.setprofile(before_in_threads)
        if caught:  # also when the answer has swallowed the error
            raise caught[0] from None


def expect(
    actual: Any, wanted: ArrayLike, what: str, *, rtol: float = 1e-8, atol: float = 1e-12
) -> None:
    """Fail, and say how, unless `actual` has the shape of `wanted` and nearly its values.

    Examples
    --------
    >>> expect([1, 2], [1, 3], "the knots")
    Traceback (most recent call last):
    AssertionError: the knots: expected [1. 3.], got [1. 2.]
    """
    if actual is None:
        raise AssertionError(f"{what}: got None. Is a `return` missing?")
    got, wanted = np.asarray(actual, float), np.asarray(wanted, float)
    if got.shape != wanted.shape:
        raise AssertionError(f"{what}: expected the shape {wanted.shape}, got {got.shape}")
    if not np.allclose(got, wanted, rtol=rtol, atol=atol):
        with np.printoptions(threshold=12):
            raise AssertionError(f"{what}: expected {wanted}, got {got}")
