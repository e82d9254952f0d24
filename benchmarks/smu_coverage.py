"""How often the intervals of an SMU fit hold the truth, and how wide they are."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
from scipy import stats

import densitylab as dl
from benchmarks.report import figure, print_table

REPLICATIONS = 400
SEED = 1
BAND_POINTS = 500  # quantiles of the truth at which a simultaneous band is compared with it
FLAT, EXPONENTIAL, HEAVY, SIGNAL = (
    stats.uniform(),
    stats.expon(),
    stats.lomax(1),
    stats.beta(0.3, 1),
)


@dataclass(frozen=True)
class Case:
    """Independent columns with one distribution, and a point to ask about."""

    law: Any
    n: int
    point: tuple[float, ...]
    record: Callable[[np.ndarray], np.ndarray] = np.asarray
    floor: float | None = None
    rounding: str = "unknown"


def tenths(x: np.ndarray) -> np.ndarray:
    """Round to one decimal."""
    return x.round(1)


def heaped(x: np.ndarray) -> np.ndarray:
    """Round every third row to one decimal, and leave the others exact."""
    return np.concatenate([tenths(x[::3]), x[1::3], x[2::3]])


CASES = {
    "Exponential": [
        Case(EXPONENTIAL, n, (0.7,) * d) for d in (1, 2) for n in (10, 1000, 10_000)
    ] + [Case(EXPONENTIAL, 10_000, (0.7,) * 3), Case(EXPONENTIAL, 10_000, (5,))],
    "Uniform": [Case(FLAT, 1000, point) for point in [(0.5,), (0.5, 0.5), (0.05, 0.05)]],
    "Beta(0.3, 1)": [Case(SIGNAL, 1000, (0.001,))],
    "Pareto tail of index 1": [Case(HEAVY, 1000, (10, 1))],
    "Exponential in tenths": [Case(EXPONENTIAL, 10_000, (0.7,), tenths, 0.05)],
    'The same, `rounding="nearest"`': [Case(EXPONENTIAL, 10_000, (0.7,), tenths, 0.05, "nearest")],
    "Exponential, a third in tenths": [Case(EXPONENTIAL, 10_000, (0.69,), heaped, 0.05)],
}  # fmt: skip


def measure(case: Case, rng: np.random.Generator) -> list[tuple[bool, float]]:
    """Say whether each kind of interval covers, with its upper end over its lower end."""
    law, point, d = case.law, np.array(case.point), len(case.point)
    x = case.record(law.rvs((case.n, d), random_state=rng))
    # The intervals use the rows alone, so the solver need not run to its end.
    fit = dl.smu_mle(x, floor=case.floor, max_time=0, progress=False)
    options = {"rounding": case.rounding}
    found = [
        (law.pdf(point).prod(), *fit.pdf_interval([point], **options)),
        (law.cdf(point).prod(), *fit.probability_interval(0, [point], **options)),
    ]
    if d == 1:
        grid = np.append(point, law.ppf(np.arange(1, BAND_POINTS) / BAND_POINTS))
        found.append((law.pdf(grid), *fit.pdf_interval(grid, simultaneous=True, **options)))
    with np.errstate(divide="ignore"):
        return [
            (((low <= truth) & (truth <= high)).all(), high[0] / low[0])
            for truth, low, high in found
        ]


def rows() -> Iterator[list[str]]:
    """Measure each case."""
    for name, cases in CASES.items():
        for case in cases:
            label = f"{name} | {case.n:,} | {', '.join(map(str, case.point))}"
            rng = np.random.default_rng([SEED, crc32(label.encode())])
            with warnings.catch_warnings(action="ignore", category=dl.ModelFitWarning):
                covered, ratios = np.array([measure(case, rng) for _ in range(REPLICATIONS)]).T
            cells = [
                f"{share:.3f} ({figure(ratio)})".replace("inf", "∞")
                for share, ratio in zip(covered.mean(1), np.median(ratios, 1), strict=True)
            ]
            yield [label, *cells, "none"][:4]


def main() -> None:
    """Print the coverage of each 95% interval, and the median ratio of its ends."""
    print_table(["Columns", "Rows", "Point", "Density", "Box", "Band"], rows())


if __name__ == "__main__":
    main()
