"""Pictures of mixtures and fits. The methods that call these functions document them."""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.patches import StepPatch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

from densitylab.common.inputs import as_number
from densitylab.common.style import axes_or_new, plain_text
from densitylab.common.types import Floats
from densitylab.smu.view import Mixture, first_view, mesh_lines, pixels, start

MOST_LINES = 400  # a finer mesh than this cannot be seen
BAND_STEPS = 1000  # of each kind: at quantiles, evenly spaced, and evenly spaced in logarithms
SURFACE_LINES = 70  # matplotlib draws each facet alone, and more of them take seconds
MOST_PANELS = 10  # along each side of a grid; more are too small to read
TALLEST = 1e280  # matplotlib needs room above the top


class FiniteLogLocator(LogLocator):
    """Logarithmic ticks. matplotlib adds some beyond the view, where they may overflow."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        """Leave out the ticks that a double cannot hold."""
        with np.errstate(over="ignore"):
            ticks = np.asarray(super().tick_values(vmin, vmax))
        return ticks[(ticks > 0) & (ticks < np.inf)]


def steps(density: Mixture, ax: Axes | None, *, log: bool, **options: Any) -> Axes:
    """Draw a density of one variable."""
    ax = axes_or_new(ax)
    knots = np.unique(density.atoms[density.weights > 0])
    heights = np.minimum(density.pdf(knots), TALLEST)
    view = first_view(density, 0, log)
    if log:
        _use_log_scales(ax)
    options = {"baseline": None if log else 0, "linewidth": 1.8} | options
    patch = _unscaled_stairs(ax, heights, np.append(start(knots, log), knots), **options)
    ax.update_datalim(np.column_stack([view, _visible_heights(patch, view, log)]))
    ax.callbacks.connect("xlim_changed", _refit_heights)
    ax.set(xlabel=_label(density, 0), ylabel="density")
    return ax


def band_edges(values: Floats) -> Floats:
    """Choose where a band may change its height, given the sorted values of a sample."""
    even = np.linspace(0, values[-1], BAND_STEPS)[1:]
    logarithmic = np.geomspace(start(values, log=True), values[-1], BAND_STEPS)
    return np.unique(np.concatenate([values[:: 1 + len(values) // BAND_STEPS], even, logarithmic]))


def band(ax: Axes, edges: Floats, low: Floats, high: Floats, label: str) -> Axes:
    """Shade a band, given by its heights between the edges, around the steps last drawn."""
    colour, log = ax.patches[-1].get_edgecolor(), ax.get_yscale() == "log"
    low = np.clip(low, 1 / TALLEST if log else 0, TALLEST)
    look = {"fill": True, "color": colour, "alpha": 0.2, "linewidth": 0, "label": label}
    _unscaled_stairs(ax, np.minimum(high, TALLEST), edges, baseline=low, **look)
    return ax


def heat_map(
    density: Mixture,
    ax: Axes | None,
    *,
    log: bool,
    atoms: bool = True,
    colorbar: bool = True,
    **options: Any,
) -> Axes:
    """Draw a density of two variables, in colours that follow its logarithm."""
    ax = axes_or_new(ax)
    if log:
        _use_log_scales(ax)
    xlim, ylim = (first_view(density, axis, log, margin=atoms) for axis in (0, 1))
    ax.set(xlabel=_label(density, 0), ylabel=_label(density, 1), xlim=xlim, ylim=ylim)
    xs, ys, powers = _cells_in_view(density, ax)
    chosen = options.get("vmin"), options.get("vmax")
    options.setdefault("rasterized", True)
    mesh = ax.pcolormesh(xs, ys, powers, **options)
    automatic = None if "norm" in options else _refit_colours(mesh, density, ax, chosen)

    def follow_zoom(_: Axes) -> None:
        nonlocal automatic
        xs, ys, powers = _cells_in_view(density, ax)
        np.copyto(np.asarray(mesh.get_coordinates()), np.stack(np.meshgrid(xs, ys), axis=-1))
        mesh.set_array(powers)
        if mesh.get_clim() == automatic:  # or else the user has set the colours
            automatic = _refit_colours(mesh, density, ax, chosen)

    ax.callbacks.connect("xlim_changed", follow_zoom)
    ax.callbacks.connect("ylim_changed", follow_zoom)
    if colorbar:
        _add_colorbar(mesh, density, ax, label="density")
    if atoms:
        size = 3 + 60 * np.sqrt(density.weights / density.weights.max())
        x, y = density.atoms.T
        ax.scatter(x, y, size, "white", edgecolors="black", linewidths=0.5)
    return ax


def pairs(
    density: Mixture, ax: Any, *, log: bool, colorbar: bool = True, **options: Any
) -> np.ndarray:
    """Draw each single marginal on the diagonal, and each pair below it."""
    d = density.dimension
    if d > MOST_PANELS:
        raise ValueError(f"The limit is {MOST_PANELS} axes. Plot density.marginal([...]) instead.")
    if ax is None:
        ax = pyplot.subplots(d, d, figsize=(2.7 * d, 2.1 * d), layout="constrained")[1]
    elif isinstance(ax, Axes):
        ax.set_axis_off()
        boxes = [[(j + 0.2) / d, (d - i - 0.8) / d, 0.55 / d, 0.7 / d] for i, j in np.ndindex(d, d)]
        ax = np.reshape([ax.inset_axes(box) for box in boxes], (d, d))  # type: ignore[arg-type]
    if np.shape(ax) != (d, d):
        raise ValueError(f"ax must be one Axes, or an array of them of shape ({d}, {d}).")
    panels = np.asarray(ax)
    options = {"atoms": False, "colorbar": False} | options
    for (row, column), panel in np.ndenumerate(panels):
        if row < column:
            panel.set_axis_off()
            continue
        if row == column:
            steps(density.marginal(row), panel, log=log)
        else:
            pair = density.marginal([column, row])
            heat_map(pair, panel, log=log, **options)
            if colorbar:  # each pair has its own units, and so its own scale
                mesh = next(a for a in panel.collections[::-1] if isinstance(a, QuadMesh))
                _add_colorbar(mesh, pair, panel, cax=panel.inset_axes((1.04, 0, 0.06, 1)))
        panel.set_ylabel("" if column else _label(density, row) if row else "density")
        panel.set_xlabel(_label(density, column) if row == d - 1 else "")
    return panels


def surface(density: Mixture, ax: Any, *, log: bool, crop: float, **options: Any) -> Axes:
    """Draw a density of two variables in perspective, seen from the far corner."""
    if density.dimension != 2:
        raise ValueError("A surface needs two axes. Plot density.marginal([i, j]) instead.")
    crop = as_number(crop, "crop", at_least=0, at_most=0.9)
    ax = axes_or_new(ax, projection="3d")
    if ax.name != "3d":
        raise ValueError("ax must be made with projection='3d'.")
    lines = []
    for position in (0, 1):
        ends = first_view(density, position, log)
        low, high = np.log10(ends) if log else ends
        lines.append(np.linspace(low + crop * (high - low), high, SURFACE_LINES))
    xs, ys = lines
    if log:
        heights = _powers_of_ten(
            density, *np.minimum(10 ** np.array(lines).T, density.atoms.max(0)).T
        )
        heights[np.isinf(heights)] = np.nan
        for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
            axis.set_major_formatter(_power_of_ten)
    else:
        heights = density.pdf(np.stack(np.meshgrid(xs, ys), axis=-1))
    look = {"cmap": "viridis", "antialiased": False}
    counts = {"rcount": SURFACE_LINES, "ccount": SURFACE_LINES}
    ax.plot_surface(*np.meshgrid(xs, ys), heights, **look | counts | options)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_major_locator(MaxNLocator(3, integer=log))
    ax.set(xlabel=_label(density, 0), ylabel=_label(density, 1), zlabel="density")
    ax.view_init(elev=25, azim=40)
    ax.set_box_aspect(None, zoom=0.85)
    return ax


def diagnostic(fitted: Floats, empirical: Floats, alarm: float, ax: Axes | None) -> Axes:
    """Draw the difference of the distribution functions at each corner compared."""
    ax = axes_or_new(ax)
    ax.axhspan(-alarm, alarm, color="0.9", label="no warning")
    ax.axhline(0, color="0.4", linewidth=0.8)
    ax.plot(fitted, empirical - fitted, ".", markersize=2)
    ax.set(xlabel="fitted probability of a box", ylabel="observed minus fitted", xlim=(0, 1))
    ax.set_title(f"largest distance {np.abs(empirical - fitted).max():.3f}")
    ax.margins(y=0.2)
    ax.legend(loc="upper right")
    return ax


def _label(density: Mixture, axis: int) -> str:
    if density.columns is not None:
        return plain_text(density.columns[axis])
    return "$x$" if density.dimension == 1 else f"$x_{{{axis + 1}}}$"


def _power_of_ten(power: float, _: int) -> str:
    return f"{10**power:.3g}" if abs(power) <= 2 else f"$10^{{{power:g}}}$"


def _use_log_scales(ax: Axes) -> None:
    ax.set(xscale="log", yscale="log")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(FiniteLogLocator())


def _unscaled_stairs(ax: Axes, heights: Floats, edges: Floats, **options: Any) -> StepPatch:
    """Draw steps without stretching the axes to hold them all."""
    limits = ax.dataLim.frozen()
    patch = ax.stairs(heights, edges, **options)
    ax.dataLim.set(limits)
    return patch


def _visible_heights(patch: StepPatch, view: Any, log: bool) -> Floats:
    """Find the bottom and the top that a staircase needs within a range of x."""
    heights, edges, _ = patch.get_data()
    ends = pixels(view, log)[0], max(view)
    first, last = np.minimum(edges[1:].searchsorted(ends), len(heights) - 1)
    return np.array([heights[last] if log else 0, heights[first]])


def _refit_heights(ax: Axes) -> None:
    """After a zoom along x, fit the other axis to the steps, if it is free and they are alone."""
    stairs = [patch for patch in ax.patches if isinstance(patch, StepPatch)]
    alone = len(stairs) == len(ax.patches) and not ax.lines and not ax.collections
    if stairs and alone and ax.get_autoscaley_on() and not ax.get_autoscalex_on():
        view, log = ax.get_xlim(), ax.get_xscale() == "log"
        curves = [patch for patch in stairs if not patch.get_fill()] or stairs  # not the bands
        heights = [_visible_heights(patch, view, log) for patch in curves]
        ax.dataLim.intervaly = np.min(heights), np.max(heights)
        ax.autoscale_view(scalex=False)


def _cells_in_view(density: Mixture, ax: Axes) -> tuple[Floats, Floats, Floats]:
    xs, ys = (
        mesh_lines(np.unique(column), *view, MOST_LINES)
        for column, view in zip(density.atoms.T, _views(ax), strict=True)
    )
    return xs, ys, np.ma.masked_invalid(_powers_of_ten(density, xs[1:], ys[1:]))


def _refit_colours(mesh: QuadMesh, density: Mixture, ax: Axes, chosen: Any) -> tuple[float, float]:
    """Spread the colours over what can be seen, keeping either end that the user has chosen."""
    powers = _powers_of_ten(density, *(pixels(*view) for view in _views(ax)))
    if (seen := powers[np.isfinite(powers)]).size:
        low, high = chosen
        low, high = seen.min() if low is None else low, seen.max() if high is None else high
        if low >= high:  # one colour fills the view, and a scale needs two ends
            low, high = (low, low + 1) if chosen[1] is None else (high - 1, high)
        with mesh.norm.callbacks.blocked():  # a colour bar would react to half the change
            mesh.set_clim(low, high)
        mesh.changed()
    return mesh.get_clim()


def _add_colorbar(mesh: QuadMesh, density: Mixture, ax: Axes, **placement: Any) -> None:
    peak = density.logpdf([0, 0]) / np.log(10)
    extend = "max" if peak > mesh.get_clim()[1] else "neither"
    labels = FuncFormatter(_power_of_ten)
    bar = ax.figure.colorbar(mesh, ax=ax, extend=extend, format=labels, **placement)
    bar.locator = MaxNLocator(5, integer=True, steps=[1, 2, 5, 10])


def _views(ax: Axes) -> list[tuple[Any, bool]]:
    views = (ax.get_xlim(), ax.get_xscale()), (ax.get_ylim(), ax.get_yscale())
    # An axis that has just been made logarithmic still starts at 0.
    return [(ends, scale == "log" and min(ends) > 0) for ends, scale in views]


def _powers_of_ten(density: Mixture, xs: Floats, ys: Floats) -> Floats:
    return density.logpdf(np.stack(np.meshgrid(xs, ys), axis=-1)) / np.log(10)
