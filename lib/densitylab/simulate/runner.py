"""Run a random trial many times, each on its own stream of random numbers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from numpy.typing import ArrayLike

from densitylab.common.inputs import as_integer
from densitylab.common.progress import status_line
from densitylab.common.types import Floats, Seed
from densitylab.simulate.curve import Curve
from densitylab.simulate.fingerprint import fingerprint
from densitylab.simulate.store import Folder, Store, stream_key

Trial = Callable[[Generator], ArrayLike]

MAX_REPLICATIONS = 10**7


def replicate(
    trial: Trial,
    replications: int,
    *,
    rng: Seed = None,
    workers: int | None = None,
    progress: bool | None = None,
    cache: Folder | None = None,
) -> Floats:
    """Collect the results of independent calls of ``trial(rng)``.

    Parameters
    ----------
    trial : callable
        Takes a ``numpy.random.Generator``, draws from nothing else, and returns a number or an
        array of a fixed shape.
    replications : int
        The number of calls, at most 1e7. More replications leave the earlier ones as they were.
    rng : int or numpy.random.Generator, optional
        The source of the streams.
    workers : int, optional
        The number of processes; -1 means one for each core. The default is one, or whatever an
        enclosing ``joblib.parallel_config`` says, such as ``backend="dask"`` for a cluster.
    progress : bool, optional
        Show a progress bar always or never. By default it appears after two seconds.
    cache : path, optional
        A folder in which results are kept as they arrive, so that the same call resumes after an
        interruption. They are reused only if the trial's code, all the code and values that it
        refers to, the installed packages and `rng` are the same. Files that the trial reads are
        not watched: load data outside it.

    Returns
    -------
    ndarray, shape (replications, ...)

    Examples
    --------
    >>> from densitylab.simulate import mean_of, replicate
    >>> largest = replicate(lambda rng: rng.random(4).max(), 2000, rng=0)
    >>> print(round(mean_of(largest).estimate, 1))
    0.8
    """
    return _run([trial], [replications], [_source(rng, cache)], workers, progress, cache)[0]


def study(
    trial: Callable[[int, Generator], ArrayLike],
    sizes: Sequence[int],
    replications: int | Sequence[int],
    *,
    rng: Seed = None,
    workers: int | None = None,
    progress: bool | None = None,
    cache: Folder | None = None,
) -> Curve:
    """Replicate ``trial(n, rng)`` independently at each sample size n.

    Parameters
    ----------
    trial : callable
        As for `replicate`, with the sample size as its first argument.
    sizes : sequence of int
        The sample sizes.
    replications : int or sequence of int
        At least 2: one number for all sizes, or one for each.
    rng, workers, progress, cache
        As for `replicate`.

    Returns
    -------
    Curve

    Examples
    --------
    >>> from densitylab.simulate import study
    >>> curve = study(lambda n, rng: rng.normal(size=n).mean() ** 2, [10, 100, 1000], 2000, rng=0)
    >>> print(round(curve.slope().estimate, 1))
    -1.0
    """
    ns = [as_integer(n, "each size", at_least=1) for n in sizes]
    counts = np.ravel(replications).tolist()
    if not ns or len(counts) not in (1, len(ns)):
        raise ValueError("Give at least one size, and one number of replications or one for each.")
    counts = [as_integer(count, "replications", at_least=2) for count in np.resize(counts, len(ns))]
    sources = _source(rng, cache).spawn(len(ns))
    draws = _run([partial(trial, n) for n in ns], counts, sources, workers, progress, cache)
    return Curve(np.array(ns), tuple(draws))


def _run(
    trials: Sequence[Trial],
    counts: Sequence[int],
    sources: Sequence[Generator],
    workers: int | None,
    progress: bool | None,
    cache: Folder | None,
) -> list[Floats]:
    counts = [as_integer(c, "replications", at_least=1, at_most=MAX_REPLICATIONS) for c in counts]
    results: list[Any] = [None] * sum(counts)
    with ExitStack() as stack:
        store = None if cache is None else stack.enter_context(closing(Store(cache)))
        names = [fingerprint(trial) if store else "" for trial in trials]
        known = {name: store.load(name) if store else {} for name in names}
        bar = stack.enter_context(status_line("Simulation", progress, total=len(results)))

        def unfinished_calls() -> Iterator[Any]:
            for place, k in enumerate(np.repeat(range(len(trials)), counts).tolist()):
                stream = sources[k].spawn(1)[0]
                key = stream_key(stream) if store else ""
                if key in known[names[k]]:
                    results[place] = known[names[k]][key]
                    bar.update()
                else:
                    yield delayed(_labelled)((place, names[k], key), trials[k], stream)

        pool = Parallel(workers, return_as="generator_unordered")
        for (place, name, key), result in pool(unfinished_calls()):
            results[place] = result
            if store:
                store.add(name, key, result)
            bar.update()
    return np.split(np.array(results), np.cumsum(counts)[:-1])


def _labelled(label: Any, trial: Trial, stream: Generator) -> tuple[Any, Floats]:
    result = trial(stream)
    if result is None:
        raise ValueError("The trial returned None. It must return a number or an array.")
    return label, np.array(result, float)


def _source(rng: Seed, cache: Folder | None) -> Generator:
    if rng is None and cache is not None:
        raise ValueError("A study can resume only with the same random numbers. Pass rng=, a seed.")
    return np.random.default_rng(rng)
