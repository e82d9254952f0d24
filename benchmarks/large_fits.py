"""Large fits of `smu_mle`, each in a process of its own: time, and peak memory."""

import resource
import sys
import warnings
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np

import densitylab as dl
from benchmarks import inputs
from benchmarks.measure import argsort_seconds, seconds
from benchmarks.report import duration, figure, print_table

BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024  # of the peak that the system reports


class Case(NamedTuple):
    """A sample to fit."""

    label: str
    draw: inputs.Draw
    n: int
    d: int
    method: str = "exact"


CASES = [
    Case("Exponential", inputs.exponential, 10**6, 2),
    Case("P-values, 5% with signal", inputs.pvalues, 10**6, 2),
    Case("Dependent, with heavy tails", inputs.heavy_tails, 10**6, 2),
    Case("Exponential", inputs.exponential, 10**5, 3),
    Case("Exponential", inputs.exponential, 10**4, 4),
    Case("P-values, 5% of rows with signal in both", inputs.shared_signal, 10**6, 2),
    Case("P-values as extreme as a genome scan's", inputs.genome_scan, 70_000, 2),
    Case("P-values, rounded up", inputs.rounded_pvalues, 10**6, 3),
]


def fit_once(case: Case) -> tuple[int, float, float]:
    """Return the number of atoms, the seconds, and the peak of this process in GB."""
    warnings.simplefilter("ignore", dl.ModelFitWarning)
    x = case.draw(np.random.default_rng(2027), case.n, case.d)
    fit, fits = partial(dl.smu_mle, method=case.method, progress=False), []
    fit(x[: 6000 if case.d <= 3 else 100])  # enough rows to load the compiled code
    time = seconds(lambda: fits.append(fit(x)), repeats=1)[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * BYTES_PER_UNIT
    return len(fits[0].density.atoms), time, peak / 1e9


def print_fits(cases: Iterable[Case]) -> None:
    """Fit each case, and time a sort just before it."""

    def row(case: Case) -> list[str]:
        sort, size = argsort_seconds(), [case.label, str(case.d), f"{case.n:,}"]
        # A process that is forked from a small server does not inherit this one's peak.
        with ProcessPoolExecutor(1, get_context("forkserver")) as process:
            try:
                atoms, time, peak = process.submit(fit_once, case).result()
            except ValueError as refusal:
                return [*size, str(refusal), "", "", ""]
        return [*size, str(atoms), duration(time), figure(time / sort), f"{peak:.2f} GB"]

    headings = ["Sample", "Columns", "Rows", "Atoms", "Time", "In sorts", "Peak memory"]
    print_table(headings, map(row, cases))


def main() -> None:
    """Print the table."""
    print_fits(CASES)
