"""Public software that can do the same jobs: cvxpy, and three R packages where installed."""

import warnings
from functools import partial
from time import perf_counter

import numpy as np
from cvxpy import SolverError

import densitylab as dl
from benchmarks.cvxpy_forms import FORMS
from benchmarks.measure import heading, row, run_r, seconds
from densitylab.common.types import Floats
from densitylab.smu.reference import critical_corners
from densitylab.theory.smu.mixtures import quarter_circle


def against_cvxpy(x: Floats) -> None:
    """Compare with the fastest formulation that comes within 1e-6 of the optimum."""
    optimum, times = dl.smu_mle(x).log_likelihood, {}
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
    ours = seconds(partial(dl.smu_mle, x), repeats=20)[0]
    row(f"Exact MLE, d = 2, n = {len(x)}", ours, f"cvxpy, {best}", times[best], 1 / 1000)


def against_r(work: str, job: partial, package: str, call: str, data: Floats) -> None:
    """Time one call in R, leaving out its start and the reading of the data."""
    if (printed := run_r(package, f'cat(system.time({call})[["elapsed"]])', data)) is not None:
        row(work, seconds(job, repeats=5)[0], f"R, {package}", printed[0])


def main() -> None:
    """Print the table."""
    rng = np.random.default_rng(2027)
    heading()
    against_cvxpy(quarter_circle().sample(200, rng=rng))
    pairs, line = quarter_circle().sample(30, rng=rng), rng.exponential(size=10**6)
    solve = f"mixsqp(matrix(x, {len(pairs)}), control = list(verbose = FALSE))"
    matrix = critical_corners(pairs)[1]
    against_r("Exact MLE, d = 2, n = 30", partial(dl.smu_mle, pairs), "mixsqp", solve, matrix)
    solve = "grenander(ecdf(x))"
    against_r("Exact MLE, d = 1, n = 1e6", partial(dl.smu_mle, line), "fdrtool", solve, line)
    solve = (
        "ks:::kfe.1d(x, hpi.kfe(x, deriv.order = 0, binned = TRUE), deriv.order = 0, binned = TRUE)"
    )
    against_r("Default `l2_norm`, d = 1, n = 1e6", partial(dl.l2_norm, line), "ks", solve, line)
