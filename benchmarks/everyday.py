"""The time of everyday work, also as a multiple of a sort."""

import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
from numpy.random import Generator

import densitylab as dl
from benchmarks.inputs import dependent, exponential
from benchmarks.measure import argsort_seconds, seconds
from benchmarks.report import duration, figure, print_table

Jobs = Iterator[tuple[str, Callable[[], object]]]

fit, norm = partial(dl.smu_mle, progress=False), partial(dl.l2_norm, progress=False)

FIRST_FIT = "import densitylab as dl; dl.smu_mle([[1, 5], [2, 2], [3, 4], [6, 1]], progress=False)"
SHAPES = [(10**7, 1), (400, 2), (10**4, 2), (10**5, 2), (1000, 3), (10**4, 3), (500, 4), (200, 5)]


def smu_jobs(rng: Generator) -> Jobs:
    """List fits, and uses of a density."""
    for n, d in SHAPES:
        yield f"`smu_mle`, d = {d}, n = {n:,}", partial(fit, exponential(rng, n, d))
    yield "`smu_mle`, the leukaemia pairs", partial(fit, dl.datasets.golub_pvalues())
    pairs = exponential(rng, 10**5, 2)
    yield '`method="exemplar"`, d = 2, n = 100,000', partial(fit, pairs, method="exemplar")
    p = dl.SMUDensity(exponential(rng, 1000, 2), rng.dirichlet(np.ones(1000)))
    points = p.sample(10**6, rng=rng)
    yield "`pdf` of 1000 atoms at a million pairs", partial(p.pdf, points)
    yield "`cdf`, the same", partial(p.cdf, points)
    yield "`sample`, the same", partial(p.sample, 10**6, rng=0)


def l2_jobs(rng: Generator) -> Jobs:
    """List estimates of the norm."""
    line = rng.normal(size=10**6)
    yield "`l2_norm`, d = 1, n = 1,000,000", partial(norm, line)
    yield "The same, rounded to 0.01", partial(norm, line.round(2))
    yield "The same, in single precision", partial(norm, (100 + 15 * line).astype(np.float32))
    for d in (2, 3):
        yield f"`l2_norm`, d = {d}, n = 100,000", partial(norm, dependent(rng, 10**5, d))
    for d in (1, 2):
        x = rng.normal(size=(4000, d))
        yield f'`rule="selection"`, d = {d}, n = 4,000', partial(norm, x, rule="selection")


def first_fit(**environment: str) -> None:
    """Start Python, import the library, and fit four rows."""
    subprocess.run([sys.executable, "-c", FIRST_FIT], env=os.environ | environment, check=True)


def first_fit_ever() -> None:
    """Do the same with no compiled code on disk."""
    with TemporaryDirectory() as empty:
        first_fit(NUMBA_CACHE_DIR=empty)


def main() -> None:
    """Print the table."""
    warnings.simplefilter("ignore", dl.ModelFitWarning)
    rng, sort = np.random.default_rng(2027), argsort_seconds()

    def row(work: str, job: Callable[[], object], repeats: int = 3) -> list[str]:
        time = seconds(job, repeats=repeats)[0]
        return [work, duration(time), figure(time / sort)]

    rows = [row(*job) for jobs in (smu_jobs(rng), l2_jobs(rng)) for job in jobs]
    rows.append(row("A new process, to its first fit", first_fit))
    rows.append(row("The same after installing, when it compiles", first_fit_ever, repeats=1))
    print_table(["Work", "Time", "In sorts"], rows)
    print(f"A sort took {duration(sort)}.")
