"""Time things side by side, and print the ratios."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np

from densitylab.common.types import Floats

OUTSIDE = Path(__file__).resolve().parents[2] / "shared"


def outside_file(name: str) -> Path | None:
    """Find a file that may not be redistributed, or say that it is missing."""
    if (OUTSIDE / name).exists():
        return OUTSIDE / name
    print(f"Skipping what needs {name}: there is no copy beside the checkout.")
    return None


def baseline(name: str) -> dict[str, Any] | None:
    """Load a baseline program's functions by name, if it is there."""
    path = outside_file(f"baselines/{name}.py")
    if path is None:
        return None
    sys.path.append(str(path.parent))
    return vars(import_module(name))


def run_r(package: str, program: str, data: Floats) -> Floats | None:
    """Run R with a package loaded and the data in `x`, and read the numbers that it prints."""
    load = f"suppressPackageStartupMessages(library({package}))"
    found = shutil.which("Rscript")
    if not found or subprocess.run(["Rscript", "-e", load], capture_output=True).returncode:
        print(f"Skipping what needs R's package {package}: it is not installed.")
        return None
    with TemporaryDirectory() as folder:
        data.astype(float).tofile(Path(folder, "data"))
        read = f'x <- readBin("data", "double", {data.size})'
        Path(folder, "job.R").write_text("\n".join([load, read, program]))
        done = subprocess.run(["Rscript", "job.R"], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        print(f"R's package {package} failed: {' '.join(done.stderr.split())}")
        return None
    return np.array(done.stdout.split(), float)


def seconds(*jobs: Callable[[], object], repeats: int = 3) -> list[float]:
    """Run the jobs in turn several times, and give the best time of each.

    Taking turns exposes all to the same load, and the minimum leaves out compilation.
    """
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for k, job in enumerate(jobs):
            start = perf_counter()
            job()
            best[k] = min(best[k], perf_counter() - start)
    return best


def heading() -> None:
    """Print the head of a Markdown table."""
    print("| Work | Time | Peer | Its time | Ratio | Target | Met |\n|---|--:|---|--:|--:|--:|---|")


def row(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> None:
    """Print our time over a peer's, and whether that is at most the target."""
    cells = [work, _duration(ours), peer, _duration(theirs), _ratio(ours / theirs)]
    verdict = (
        ["", ""] if target is None else [_ratio(target), "yes" if ours <= target * theirs else "NO"]
    )
    print(f"| {' | '.join(cells + verdict)} |", flush=True)


def _duration(time: float) -> str:
    return f"{time:.3g} s" if time >= 1 else f"{1000 * time:.3g} ms"


def _ratio(value: float) -> str:
    return f"{value:.2f}" if value >= 0.1 else f"1/{1 / value:.0f}"
