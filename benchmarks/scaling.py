"""Draw the picture of time against n for the performance page."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import densitylab as dl
from benchmarks.inputs import exponential
from benchmarks.measure import seconds

PICTURE = Path(__file__).resolve().parents[1] / "book" / "_static" / "time_against_n.png"
LARGEST = {
    dl.smu_mle: {1: 10**7, 2: 200_000, 3: 8000, 4: 1500, 5: 600},
    dl.l2_norm: {1: 10**7, 2: 200_000, 3: 100_000, 4: 50_000, 5: 50_000},
}


def main() -> None:
    """Time both estimators on exponential samples, and save the picture."""
    dl.use_book_style()
    rng, figure = np.random.default_rng(2027), Figure(figsize=(6, 7))
    for ax, (estimator, largest) in zip(figure.subplots(2, sharex=True), LARGEST.items(), strict=True):
        for d, top in largest.items():
            sizes = np.geomspace(200, top, 5).astype(int)
            jobs = [partial(estimator, exponential(rng, n, d), progress=False) for n in sizes]
            times = seconds(*jobs[:3]) + seconds(*jobs[3:], repeats=1)
            ax.loglog(sizes, times, "o-", markersize=4, label=f"d = {d}")
        sizes = 10 ** np.arange(3, 8)
        sorts = seconds(*(partial(np.argsort, rng.random(n), kind="stable") for n in sizes), repeats=1)
        ax.loglog(sizes, sorts, "k--", linewidth=1, label="stable argsort")
        ax.set(title=estimator.__name__, xlabel="rows $n$", ylabel="seconds")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(PICTURE)
    print(f"Wrote {PICTURE.name}")
