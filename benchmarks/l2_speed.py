"""Speed of `l2_norm`, as ratios to a sort and to a brute-force implementation."""

from collections.abc import Callable
from functools import partial
from time import process_time

import numpy as np

import densitylab as dl
from benchmarks.l2_cases import space_cases
from benchmarks.l2_report import Figure, print_figures
from benchmarks.measure import baseline
from densitylab.common.types import Floats
from densitylab.theory.densities import named


def processor_seconds(run: Callable[[], object], repeats: int = 5) -> float:
    """Take the least processor time of several runs, which leaves out compilation and load."""
    times = []
    for _ in range(repeats):
        start = process_time()
        run()
        times.append(process_time() - start)
    return min(times)


def default_seconds(x: Floats, repeats: int = 5) -> float:
    """Time the default rule."""
    return processor_seconds(partial(dl.l2_norm, x, progress=False), repeats)


def line_figures() -> list[Figure]:
    """Time the default on a million values, over a stable argsort of the same values."""
    normal = named("normal").sample(10**6, rng=0)
    samples = {
        "normal": normal,
        "cauchy": named("cauchy").sample(10**6, rng=0),
        "claw": named("claw").sample(10**6, rng=0),
        "normal rounded to 0.01": normal.round(2),
        "normal in single precision": normal.astype(np.float32),
    }
    return [
        Figure(
            f"default over argsort, d = 1, n = 1e6, {name}",
            default_seconds(x) / processor_seconds(partial(np.argsort, x, kind="stable")),
            at_most=6,
        )
        for name, x in samples.items()
    ]


def paper_figures() -> list[Figure]:
    """Time the paper's selection over the reference's, where there is a copy of that."""
    reference = baseline("l2_reference")
    figures = []
    for d in (1, 2):
        x, ratio = np.random.default_rng(0).normal(size=(4000, d)), None
        if reference is not None:
            ours = processor_seconds(partial(dl.l2_norm, x, rule="selection", shuffle=False))
            ratio = ours / processor_seconds(partial(reference["estimate"], x), repeats=2)
        figures.append(
            Figure(f"selection over brute force, d = {d}, m = 2000", ratio, at_most=0.02)
        )
    return figures


def size_figures() -> list[Figure]:
    """Time the default in seconds, on the slowest of the six densities."""
    figures = []
    for d in (2, 3, 5):
        for n in (1000, 100_000):
            samples = (case.density.sample(n, rng=0) for case in space_cases(d).values())
            slowest = max(default_seconds(x, repeats=2) for x in samples)
            figures.append(Figure(f"default in seconds, d = {d}, n = {n}, slowest of six", slowest))
    return figures


def main() -> None:
    """Print each timing beside its target."""
    print_figures("Speed of l2_norm", [*line_figures(), *paper_figures(), *size_figures()])


if __name__ == "__main__":
    main()
