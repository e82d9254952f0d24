"""The default rule: the box kernel on all pairs, at the bandwidth with the best lower bound."""

from __future__ import annotations

from math import log, sqrt
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from densitylab.common.inputs import Table
from densitylab.common.types import Floats
from densitylab.l2.frame import THINNEST, whitening, width_with
from densitylab.l2.kernel import kernel_of_order
from densitylab.l2.pair_sums import box_ladder, sums_by_point
from densitylab.l2.recording import Recording, read_recording
from densitylab.l2.result import L2Estimate

if TYPE_CHECKING:
    from tqdm import tqdm

MAX_COLUMNS = 5
_RUNGS_PER_COLUMN = 44
_FEWEST_PAIRS_PER_ROW = 0.25
_BASE_PENALTY = 4.0
_PENALTY_GROWTH = 2.0
_SOFTNESS = 0.5
_SINGULAR_GROWTH = 1.6


def practical_rule(table: Table, status: tqdm) -> L2Estimate:
    """Estimate with no tuning. The paper's theorems do not cover this rule."""
    recording = read_recording(table)
    matrix = whitening(recording.versions[0], status)
    _refuse_collinear(table, recording, matrix)
    versions = [version @ matrix for version in recording.versions]
    n, d = versions[0].shape

    widths, estimates, errors = _ladder(versions, status)
    rung = _best_rung(widths, estimates, errors, recording.copies / n, d)
    width = widths[0] * 2 ** (-rung / d)
    squared, error = np.mean([_jackknife(points, width, status) for points in versions], axis=0)
    error = max(error, np.interp(rung, np.arange(len(errors)), errors))
    bias = _bias_allowance(table, estimates, errors, rung, d)

    edges = recording.scales[:, None] * np.linalg.inv(matrix).T
    per_volume = _inverse_volume(table, recording.scales)
    return L2Estimate(
        rule="practical",
        n=n,
        squared=float(squared * per_volume),
        standard_error=float(error * per_volume),
        bias_allowance=float(bias * per_volume),
        window=width * edges,
        table={
            "bandwidth": np.outer(widths, np.hypot.reduce(edges, axis=1)),
            "n": estimates * per_volume,
            "noise": errors * per_volume,
        },
        step=recording.steps,
        heaped=recording.heaped,
        repeats_dropped=len(table.values) - n,
    )


def _ladder(versions: list[Floats], status: tqdm) -> tuple[Floats, Floats, Floats]:
    """Halve the window's volume until few pairs are left in it.

    Returns the widths, N at each, and the part of N's standard error that grows as they shrink.
    """
    n, d = versions[0].shape
    mates = 11 * n ** (1 / 3) if d == 1 else 360 / 2**d
    top = width_with(min(mates, n / 3.5), versions[0])
    widths = top * 2 ** (-np.arange(_RUNGS_PER_COLUMN * d) / d)
    first, _ = box_ladder(versions[0], widths, status, _FEWEST_PAIRS_PER_ROW * n)
    widths = widths[: len(first)]
    estimates = np.mean([first, *(box_ladder(v, widths, status)[0] for v in versions[1:])], axis=0)
    t_squared = 4 - 4 * (3 / 4) ** d + (2 / 3) ** d  # the integral of T² for the box
    variances = 2 * t_squared * np.maximum(estimates, estimates[0]) / (n * (n - 1) * widths**d)
    return widths, estimates, np.sqrt(variances)


def _best_rung(widths: Floats, estimates: Floats, errors: Floats, copied: float, d: int) -> float:
    """Find where the lower confidence bound peaks: by (2.11) the bias is never upwards.

    A soft maximum moves smoothly with the data, and does not reward a lucky rung. `copied` is the
    share of pairs that may be copies, each of which adds T(0) = 1 over the window's volume.
    """
    penalties = np.sqrt(_BASE_PENALTY + _PENALTY_GROWTH * np.log(widths[0] / widths))
    bounds = estimates - penalties * errors - 1.5 * copied / widths**d
    weights = np.exp((bounds - bounds.max()) / (_SOFTNESS * errors[bounds.argmax()]))
    return float(np.average(np.arange(len(widths)), weights=weights))


def _jackknife(points: Floats, width: float, status: tqdm) -> tuple[float, float]:
    """Return N at one bandwidth, and its jackknife standard error."""
    n, d = points.shape
    (sums,) = sums_by_point(points, None, np.full(d, width), kernel_of_order(1), status)
    heights = sums / ((n - 1) * width**d)
    return heights.mean(), 2 * heights.std() * (n - 1) / ((n - 2) * sqrt(n - 1))


def _bias_allowance(table: Table, estimates: Floats, errors: Floats, rung: float, d: int) -> float:
    """Guess how far N lies below the truth, from its rise since twice the bandwidth."""
    rungs = np.arange(len(estimates))
    here, wider = np.interp([rung, rung - d], rungs, estimates)
    if here > _SINGULAR_GROWTH * wider and rung > rungs[-1] - 2 * d:
        raise ValueError(
            f"{table.name} has no density with a finite norm, as far as {len(table.values):,} rows "
            f"can show: the estimate grows {here / wider:.1f}-fold when the bandwidth is halved, "
            "down to the smallest. Rows may lie on a curve or surface, nearly repeat, or pile up "
            "at a point. Leave out derived columns and repeats, or transform the data."
        )
    return max(here - wider, 0.0)


def _refuse_collinear(table: Table, recording: Recording, matrix: Floats) -> None:
    """Refuse points whose thinnest direction is no wider than arithmetic or rounding makes it."""
    directions, stretches, _ = np.linalg.svd(matrix)
    thinnest = directions[:, 0]
    flat = stretches[0] * THINNEST > stretches[-1]
    if len(matrix) > 1 and recording.steps.any() and not flat:
        thinnest = _flattest_direction(recording.versions[0])
        rounding = np.linalg.norm(thinnest * recording.steps / recording.scales) / sqrt(12)
        spread = np.ptp(np.quantile(recording.versions[0] @ thinnest, [0.16, 0.84])) / 2
        flat = spread < 1.7 * rounding  # rounding, then spreading, gives sqrt(2) by itself
    if flat:
        _refuse_columns(table, np.flatnonzero(np.abs(thinnest) > 0.02))


def _flattest_direction(points: Floats) -> Floats:
    """Find the direction of least variance, without the rows that lie far out."""
    distances = np.abs(points).max(axis=1)
    central = points[distances <= np.quantile(distances, 0.9)]
    return np.linalg.eigh(np.cov(central.T))[1][:, 0]


def _refuse_columns(table: Table, axes: np.ndarray) -> NoReturn:
    names = [str(axis) if table.columns is None else repr(table.columns[axis]) for axis in axes]
    raise ValueError(
        f"{table.name} has no density: in all or many rows, one of the columns {', '.join(names)} "
        "is a multiple or linear combination of the rest, up to rounding. Leave one of them out, "
        "or, if they do differ slightly, replace it by that difference."
    )


def _inverse_volume(table: Table, scales: Floats) -> float:
    log_volume = np.log(scales).sum()
    if not abs(log_volume) < 290 * log(10):
        raise ValueError(
            f"The squared norm of {table.name} is about 1e{-log_volume / log(10):.0f} in these "
            "units, too extreme for floating point. Rescale the columns."
        )
    return float(np.exp(-log_volume))
