import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from scipy.stats import rankdata

from densitylab import SMUDensity as Renamed
from densitylab.classroom.testing import BorrowedAnswerError, expect, own_work

BUILT_EARLIER = Renamed([1], [1])


def swallowed():
    with suppress(Exception):
        Renamed([1], [1])


def in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(Renamed, [1], [1])


@pytest.mark.parametrize(
    "answer", [lambda: Renamed([1], [1]), lambda: BUILT_EARLIER.pdf(0.5), swallowed, in_a_thread]
)
def test_the_library_is_noticed_however_it_is_reached(answer):
    with pytest.raises(BorrowedAnswerError, match="densitylab"), own_work():
        answer()
    assert sys.getprofile() is None
    assert BUILT_EARLIER.pdf(0.5) == 1


def test_other_packages_are_allowed_unless_named():
    with own_work("not_installed"):
        expect(rankdata([5, 3]), [2, 1], "ranks")
    with pytest.raises(BorrowedAnswerError, match="scipy"), own_work("scipy"):
        rankdata([5, 3])


@pytest.mark.parametrize(
    ("actual", "message"), [(None, "return"), (1, "shape"), ([1, np.nan], "got"), ([1, 2], "got")]
)
def test_expect_neither_broadcasts_nor_accepts_nan(actual, message):
    with pytest.raises(AssertionError, match=message):
        expect(actual, [1, 1], "ones")


def test_students_need_nothing_from_the_instructors_extra():
    program = "import sys, densitylab.classroom.testing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"nbgrader", "nbformat", "psutil", "jinja2", "bs4"} & set(loaded)
