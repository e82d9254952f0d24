import ast
import inspect
import pickle

import numpy as np
import pytest
from matplotlib import pyplot

import densitylab as dl
from densitylab.l2 import plot as l2_plot
from densitylab.smu import plots, view
from smu_oracles import SAMPLES


def test_steps_have_the_heights_of_the_density():
    heights, edges, _ = dl.SMUDensity([1, 2], [0.5, 0.5]).plot().patches[0].get_data()
    np.testing.assert_allclose(heights, [0.75, 0.25])
    assert edges.tolist() == [0, 1, 2]


def test_a_heat_map_shows_each_cell_and_each_atom():
    mesh, atoms = dl.SMUDensity([[1, 4], [2, 1]], [0.5, 0.5]).plot().collections
    assert mesh.get_coordinates()[[0, -1], [0, -1]].tolist() == [[0, 0], [2, 4]]
    np.testing.assert_allclose((10 ** mesh.get_array()).filled(0), [[3 / 8, 1 / 4], [1 / 8, 0]])
    assert atoms.get_offsets().tolist() == [[1, 4], [2, 1]]


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("k", "d"), [(1, 1), (1, 2), (30, 1), (500, 2), (30, 3)])
@pytest.mark.parametrize("kind", ["exponential", "log-uniform"])
def test_every_picture_can_be_drawn_with_labels_that_stay_text(kind, k, d, log):
    names = [r"$\cost$", "b", "c"][:d]
    p = dl.SMUDensity(
        SAMPLES[kind](np.random.default_rng(0), (k, d)), np.ones(k) / k, columns=names
    )
    drawn = [p.plot(log=log)] + ([p.plot_surface(log=log)] if d == 2 else [])
    for panels in drawn:
        ax = np.atleast_2d(panels)[-1, 0]
        ax.figure.canvas.draw()
        assert ax.get_xlabel() == r"\$\cost\$"


def test_pairs_can_be_drawn_inside_one_axes():
    ax = pyplot.subplots()[1]
    assert dl.SMUDensity([[1, 2, 3]], [1]).plot(ax).shape == (3, 3)
    assert len(ax.child_axes) == 9


def test_surfaces_can_share_one_colour_scale():
    ax = dl.SMUDensity([[1, 1], [2, 2]], [0.5, 0.5]).plot_surface(vmin=0, vmax=3)
    assert ax.collections[0].get_clim() == (0, 3)


def strong_pvalues(d, k=600):
    """Half the probability is null, and the rest has a tail that runs down to 1e-257."""
    atoms = 10 ** -np.minimum(np.random.default_rng(0).pareto(1.2, (k, d)), 257)
    atoms[:2] = [[1], [1e-257]]
    return dl.SMUDensity(atoms, np.append(0.5, np.full(k - 1, 0.5 / (k - 1))))


def test_strong_pvalues_get_logarithmic_axes_that_show_the_bulk():
    p = strong_pvalues(2)
    ax = p.plot()
    (left, right), (bottom, _) = ax.get_xlim(), ax.get_ylim()
    assert ax.get_xscale() == "log"
    assert 1e-13 < left < 1 < right < 2
    assert p.probability([left, bottom], np.inf) > 0.9
    assert dl.SMUDensity([1, 2], [0.5, 0.5]).plot().get_xscale() == "linear"


@pytest.mark.parametrize("log", [False, True])
def test_a_zoom_redraws_the_cells_and_the_colours(log):
    p = strong_pvalues(2)
    ax = p.plot(log=log)
    ax.set(xlim=(0.1, 0.2), ylim=(0.1, 0.2))
    mesh, atoms = ax.collections
    ends = np.log10(p.pdf([[0.2, 0.2], [0.1, 0.1]]))
    np.testing.assert_allclose(mesh.get_clim(), ends, atol=0.02)
    corners = mesh.get_coordinates()
    centres = (corners[1:, 1:] + corners[:-1, :-1]) / 2
    np.testing.assert_allclose(10 ** mesh.get_array(), p.pdf(centres))
    assert atoms.get_clip_on()


def test_linear_axes_can_be_made_logarithmic_and_zoomed():
    p = strong_pvalues(2)
    ax = p.plot(log=False)
    ax.set(xscale="log", yscale="log", xlim=(0.1, 0.2), ylim=(0.1, 0.2))
    ends = np.log10(p.pdf([[0.2, 0.2], [0.1, 0.1]]))
    np.testing.assert_allclose(ax.collections[0].get_clim(), ends, atol=0.02)


def test_a_heat_map_can_be_pickled_like_any_figure():
    ax = pickle.loads(pickle.dumps(dl.SMUDensity([[1, 4]], [1]).plot()))
    np.testing.assert_allclose(10 ** ax.collections[0].get_array(), 1 / 4)


def test_a_zoom_keeps_the_colours_that_the_user_chose():
    chosen, later = strong_pvalues(2, 20).plot(vmin=0, vmax=3), strong_pvalues(2, 20).plot()
    later.collections[0].set_clim(0, 3)
    for ax in (chosen, later):
        ax.set(xlim=(0.1, 1))
        assert ax.collections[0].get_clim() == (0, 3)


def test_the_height_of_steps_ignores_the_spike_and_follows_a_zoom():
    p = strong_pvalues(1)
    ax = p.plot(log=False)
    assert p.pdf(0.01) < ax.get_ylim()[1] < p.pdf(0.001)
    ax.set_xlim(0.5, 1)
    assert p.pdf(0.51) < ax.get_ylim()[1] < 1.1 * p.pdf(0.5)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("d", "weight"), [(1, 0.5), (2, 0.5), (3, 0.001)])
def test_an_atom_at_1e_300_can_be_drawn(d, weight, log):
    panels = dl.SMUDensity([[1e-300] * d, [1] * d], [weight, 1 - weight]).plot(log=log)
    ax = np.atleast_2d(panels)[-1, 0]
    ax.figure.canvas.draw()
    assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()


def test_each_pair_has_a_colour_bar():
    panels = dl.SMUDensity([[1, 2, 3]], [1]).plot()
    assert all(panel.collections[0].colorbar for panel in panels[np.tril_indices(3, -1)])


def test_the_band_drawn_holds_the_simultaneous_interval():
    fit = dl.smu_mle(dl.datasets.hedenfalk_pvalues().p)
    high, edges, low = fit.plot(band=True, level=0.9).patches[-1].get_data()
    at_least, at_most = fit.pdf_interval((edges[1:] + edges[:-1]) / 2, 0.9, simultaneous=True)
    assert (low <= at_least).all()
    assert (np.minimum(at_most, 1e280) <= high).all()
    assert np.median(high - low) < 1.1 * np.median(at_most - at_least)
    with pytest.raises(ValueError, match="one column"):
        dl.smu_mle([[1, 2]]).plot(band=True)


@pytest.mark.parametrize("module", [plots, view, l2_plot])
def test_plots_do_not_import_what_they_draw(module):
    nodes = ast.walk(ast.parse(inspect.getsource(module)))
    sources = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    estimators = ("densitylab.smu", "densitylab.l2")
    assert {name for name in sources if name.startswith(estimators)} <= {view.__name__}
