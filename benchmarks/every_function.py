"""Time every public function: the estimators on many inputs, and the rest on their examples."""

import contextlib
import doctest
import io
import pkgutil
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import pyplot

import densitylab as dl
from benchmarks.inputs import HELD_OUT
from benchmarks.measure import seconds
from densitylab.common.types import Floats
from densitylab.simulate import replicate

SHAPES = [(200, 1), (10**6, 1), (200, 2), (30_000, 2), (200, 3), (2000, 3)]


def jobs_on(x: Floats) -> dict[str, Callable[[], object]]:
    """List the calls that a user might make with one sample."""
    mle, norm = partial(dl.smu_mle, progress=False), partial(dl.l2_norm, progress=False)
    fit, half = mle(x), mle(x[::2]).density
    p, exemplar = fit.density, mle(x, method="exemplar")
    return {
        "argsort": lambda: x.argsort(axis=0, kind="stable"),
        "smu_mle": lambda: mle(x),
        "from a frame": lambda: mle(pd.DataFrame(x)),
        "from a list": partial(mle, x.tolist()),
        "with weights": lambda: mle(x, weights=np.arange(len(x)) % 5),
        "exemplar": lambda: mle(x, method="exemplar"),
        "its gap": lambda: type(exemplar).gap.func(exemplar),
        "score": lambda: fit.score(x, blend=0.01),
        "pdf": lambda: p.pdf(x),
        "cdf": lambda: p.cdf(x),
        "sample": lambda: p.sample(len(x), rng=0),
        "marginal": lambda: p.marginal(0),
        "hellinger": lambda: dl.hellinger_squared(p, half),
        "variation": lambda: dl.total_variation(p, half),
        "monte carlo": lambda: dl.monte_carlo_distance(p, half, rng=0),
        "plot": lambda: (p.plot(), pyplot.gcf().canvas.draw(), pyplot.close()),
        "l2_norm": lambda: norm(x),
        "selection": lambda: norm(x, rule="selection"),
        "fixed": lambda: norm(x, rule="fixed"),
    }


def milliseconds(job: Callable[[], object]) -> float:
    """Time a job, or give NaN if it refuses its input. Only a quick job is worth repeating."""
    try:
        first = seconds(job, repeats=1)[0]
    except ValueError:
        return np.nan
    return 1000 * (min(first, *seconds(job, repeats=2)) if first < 0.2 else first)


def documented_examples() -> Iterator[doctest.DocTest]:
    """Find the docstring examples, of which every public function has one."""
    for module in pkgutil.walk_packages(dl.__path__, "densitylab."):
        if not module.name.endswith("__main__"):
            found = doctest.DocTestFinder().find(import_module(module.name))
            yield from (test for test in found if test.examples)


def run_example(test: doctest.DocTest) -> None:
    """Run one docstring's example, without showing what it prints."""
    with contextlib.redirect_stdout(io.StringIO()):
        exec("".join(example.source for example in test.examples if not example.exc_msg), dict(test.globs))
    pyplot.close("all")


def main() -> None:
    """Print milliseconds, for each kind of input and then for each example."""
    matplotlib.use("Agg")
    warnings.simplefilter("ignore", dl.ModelFitWarning)
    rng = np.random.default_rng(2027)
    for job in (job for d in (1, 2, 3) for job in jobs_on(rng.random((300, d))).values()):
        job()  # compile
    for kind, draw in HELD_OUT.items():
        samples = [draw(rng, n, d) for n, d in SHAPES]
        table = {str(x.shape): {k: milliseconds(job) for k, job in jobs_on(x).items()} for x in samples}
        text = pd.DataFrame(table).to_string(float_format="{:.1f}".format, na_rep="refused")
        print(f"Milliseconds on {kind}, by shape\n{text}\n", flush=True)
    overhead = seconds(lambda: replicate(lambda rng: 0, 10_000, rng=0))[0] / 10
    print(f"replicate adds {overhead:.3f} ms to each call\n")
    times = {}
    for test in documented_examples():
        times[test.name] = 1000 * seconds(partial(run_example, test), repeats=2)[0]
    text = pd.Series(times).sort_values().to_string(float_format="{:.1f}".format)
    print(f"Milliseconds for each public function's example\n{text}")
