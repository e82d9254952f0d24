"""The time of `smu_mle`, input checks and diagnostics included, beside its peers."""

import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from cvxpy import SolverError

import densitylab as dl
from benchmarks.cvxpy_forms import FORMS
from benchmarks.measure import baseline, heading, outside_file, row, seconds
from densitylab.common.types import Floats
from densitylab.theory.mixtures import quarter_circle

fit = partial(dl.smu_mle, progress=False)


def against_baseline(first_solver: Callable, work: str, samples: list[Floats]) -> None:
    """Time both solvers on the same samples, and make sure that they agree."""
    for x in samples:
        assert abs(fit(x).log_likelihood - first_solver(x)[2]) < 1e-7
    ours, theirs = seconds(
        lambda: [fit(x) for x in samples], lambda: [first_solver(x) for x in samples]
    )
    row(work, ours / len(samples), "baseline", theirs / len(samples), target=1)


def against_cvxpy(x: Floats) -> None:
    """Compare with the fastest formulation that comes within 1e-6 of the optimum."""
    optimum, times = fit(x).log_likelihood, {}
    for name, solve in FORMS.items():
        start = perf_counter()
        try:
            with warnings.catch_warnings(action="ignore"):
                density = solve(x)
        except SolverError:
            continue
        if optimum - density.logpdf(x).mean() < 1e-6:
            times[name] = perf_counter() - start
    best = min(times, key=times.__getitem__)
    ours = seconds(lambda: fit(x), repeats=20)[0]
    row(f"d = 2, n = {len(x)}", ours, f"cvxpy, {best}", times[best], target=1 / 1000)


def time_and_peak_memory(x: Floats) -> tuple[float, float]:
    """Fit once. In a new process on Linux, the peak is that of this fit and the imports, in GB."""
    fit(x[:500])
    time = seconds(lambda: fit(x), repeats=1)[0]
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return time, int(status["VmHWM"].split()[0]) * 1024 / 1e9


def main() -> None:
    """Print the table."""
    rng = np.random.default_rng(2027)
    program, tcga = baseline("smu_baseline"), outside_file("data/mediation_tcga_pvalues.csv")
    heading()
    for _ in range(2):
        against_cvxpy(quarter_circle().sample(200, rng=rng))
    if program is None:
        return
    compare = partial(against_baseline, program["fit"])
    compare("d = 2, n = 400", [quarter_circle().sample(400, rng=rng) for _ in range(20)])
    compare("leukaemia, n = 7129", [dl.datasets.golub_pvalues().to_numpy()])
    compare("d = 3, n = 1000", list(rng.exponential(size=(3, 1000, 3))))
    if tcga is not None:
        pairs = rng.exponential(size=(100_000, 2))
        yardstick = seconds(lambda: program["fit"](pairs), repeats=1)[0]
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            time, peak = process.submit(time_and_peak_memory, pd.read_csv(tcga).to_numpy()).result()
        row(f"TCGA, n = 69,602 (peak {peak:.2f} GB)", time, "yardstick", yardstick, target=3)
