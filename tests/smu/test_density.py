import copy
import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import densitylab as dl
from smu_oracles import SAMPLES, log_density


def mixture(rng, k, d, kind="exponential"):
    return dl.SMUDensity(SAMPLES[kind](rng, (k, d)), rng.dirichlet(np.ones(k)))


# The two sizes take the two routes: a visit to every atom, and a table on the atoms' grid.
@pytest.mark.parametrize("points", [20, 30_000])
@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize("kind", ["exponential", "few values", "all doubles", "subnormal"])
def test_logpdf_and_cdf_follow_their_definitions(kind, d, points):
    rng = np.random.default_rng(d)
    p = mixture(rng, 12, d, kind)
    x = np.concatenate([SAMPLES[kind](rng, (points, d)), p.atoms])
    np.testing.assert_allclose(p.logpdf(x), log_density(p, x), atol=1e-11)
    shares = (np.minimum(x[:, None], p.atoms) / p.atoms).prod(axis=2)
    np.testing.assert_allclose(p.cdf(x), shares @ p.weights, atol=1e-14)


def test_edges_of_the_support():
    p = dl.SMUDensity([[1, 2]], [1])
    x = [[0, 0], [1, 2], [-1, 1], [1, np.nextafter(2, 3)], [np.inf, 1]]
    np.testing.assert_allclose(p.pdf(x), [0.5, 0.5, 0, 0, 0])
    np.testing.assert_allclose(p.cdf(x), [0, 1, 0, 1, 0.5])


def test_shapes_follow_the_points():
    line, plane = dl.SMUDensity([2], [1]), dl.SMUDensity([[2, 2]], [1])
    assert np.shape(line.pdf(1)) == np.shape(plane.pdf([1, 1])) == ()
    assert line.pdf(np.ones((3, 4))).shape == plane.cdf(np.ones((3, 4, 2))).shape == (3, 4)
    assert plane.pdf(np.empty((0, 2))).shape == (0,)
    with pytest.raises(ValueError, match="2 axes"):
        plane.pdf([1, 1, 1])


def test_samples_follow_the_distribution_function():
    rng = np.random.default_rng(0)
    p = mixture(rng, 6, 3)
    x = p.sample(50_000, rng=1)
    np.testing.assert_array_equal(x, p.sample(50_000, rng=1))
    for corner in rng.exponential(size=(10, 3)):
        inside = int((x <= corner).all(axis=1).sum())
        assert binomtest(inside, len(x), p.cdf(corner)).pvalue > 1e-5


def test_a_marginal_is_the_distribution_with_the_other_axes_left_free():
    rng = np.random.default_rng(0)
    p, x = mixture(rng, 20, 3, "rounded"), rng.exponential(size=(30, 2))
    free = np.column_stack([x[:, 1], np.full(30, np.inf), x[:, 0]])
    np.testing.assert_allclose(p.marginal([2, 0]).cdf(x), p.cdf(free))
    for axes in ([], [0, 0], [3], "p"):
        with pytest.raises(ValueError, match="ax"):
            p.marginal(axes)


def test_named_columns_are_matched_by_name():
    p = dl.SMUDensity(pd.DataFrame({"a": [1], "b": [4]}), [1])
    assert p.pdf(pd.DataFrame({"b": [3], "a": [0.5]})) == [0.25]
    assert p.marginal("b").atoms == [[4]]
    with pytest.raises(ValueError, match="Rename them"):
        p.pdf(pd.DataFrame({"b": [3], "c": [0.5]}))


@pytest.mark.parametrize(
    ("atoms", "weights", "message"),
    [
        ([1, 0], [0.5, 0.5], "not positive"),
        ([1, 2], [1, 1], "sum to 2"),
        ([1, 2], [1], "one weight"),
    ],
)
def test_a_bad_mixture_is_refused(atoms, weights, message):
    with pytest.raises(ValueError, match=message):
        dl.SMUDensity(atoms, weights)


@pytest.mark.parametrize("d", [2, 3])
def test_a_million_points_need_no_matrix_of_points_by_atoms(d):
    p = mixture(np.random.default_rng(0), 300, d)
    x = p.sample(10**6, rng=0)
    tracemalloc.start()
    assert (p.pdf(x) > 0).all()
    assert (p.cdf(x) <= 1).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(x) * len(p.atoms) / 2


def cells(p, *cuts):
    """The centres, widths and probabilities of the cells on which the density is constant."""
    lines = [np.unique([0, *column]) for column in np.vstack([p.atoms, *cuts]).T]
    centres = np.stack(np.meshgrid(*[(line[1:] + line[:-1]) / 2 for line in lines]), axis=-1)
    widths = np.stack(np.meshgrid(*map(np.diff, lines)), axis=-1)
    centres, widths = centres.reshape(-1, p.dimension), widths.reshape(-1, p.dimension)
    return centres, widths, np.exp(log_density(p, centres)) * widths.prod(axis=1)


@pytest.mark.parametrize("d", [1, 2, 3])
def test_probabilities_and_moments_agree_with_quadrature(d):
    rng = np.random.default_rng(d)
    p = mixture(rng, 8, d)
    lower, upper = np.sort(rng.exponential(0.5, (2, 3, d)), axis=0)
    centres, widths, masses = cells(p, lower, upper)
    inside = ((lower[:, None] < centres) & (centres < upper[:, None])).all(axis=2)
    np.testing.assert_allclose(p.probability(lower, upper), inside @ masses, atol=1e-15)
    np.testing.assert_allclose(p.probability(-np.inf, upper), p.cdf(upper))
    np.testing.assert_allclose(p.mean(), masses @ centres)
    between = np.cov(centres.T, aweights=masses, ddof=0)
    np.testing.assert_allclose(p.cov(), between + np.diag(masses @ widths**2 / 12))


def test_a_far_tail_keeps_its_digits():
    p = dl.SMUDensity([[1, 1], [4, 4]], [1, 1e-30])
    assert p.probability(2, np.inf) == pytest.approx(0.25e-30, rel=1e-12, abs=0)


@pytest.mark.parametrize("kind", ["exponential", "few values", "log-uniform"])
def test_quantiles_invert_the_distribution_function(kind):
    p, q = mixture(np.random.default_rng(0), 30, 1, kind), np.linspace(0, 1, 102).reshape(2, 51)
    x = p.ppf(q)
    np.testing.assert_allclose(np.minimum(x[..., None], p.atoms.T) / p.atoms.T @ p.weights, q)
    assert (p.ppf(0), p.ppf(1)) == (0, p.atoms.max())


@pytest.mark.parametrize("given", [{"b": 0.3}, {"c": 0.2, 0: 0}, pd.Series({"b": 0.3})])
def test_a_conditional_is_the_joint_density_over_the_marginal(given):
    rng = np.random.default_rng(0)
    p = dl.SMUDensity(rng.exponential(size=(40, 3)), np.ones(40) / 40, columns="abc")
    q = p.conditional(given)
    fixed = {"a" if axis == 0 else axis: value for axis, value in given.items()}
    x = pd.DataFrame(rng.exponential(0.3, (50, q.dimension)), columns=q.columns).assign(**fixed)
    joint = np.exp(log_density(p, x[list("abc")]))
    np.testing.assert_allclose(q.pdf(x), joint / p.marginal(list(fixed)).pdf(x))


def test_a_conditional_works_in_any_units():
    p = dl.SMUDensity([[1e-300, 1e-300, 1], [3e-300, 1e-300, 2]], [0.5, 0.5])
    np.testing.assert_allclose(p.conditional({0: 1e-300, 1: 0}).weights, [0.75, 0.25])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda p: p.conditional({0: 2}), "density is 0"),
        (lambda p: p.conditional({0: -1}), "density is 0"),
        (lambda p: p.conditional({0: 1, 1: 1}), "leave an axis free"),
        (lambda p: p.conditional({0: [0.1, 0.2]}), "one number"),
        (lambda p: p.conditional({0: np.nan}), "missing value"),
        (lambda p: p.conditional([0.5]), "map axes to values"),
        (lambda p: p.ppf(0.5), "marginal"),
        (lambda p: p.marginal(0).ppf(95), "from 0 to 1"),
    ],
)
def test_a_question_without_an_answer_is_refused(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(dl.SMUDensity([[1, 1]], [1]))


@pytest.mark.parametrize(
    "keep",
    [
        copy.deepcopy,
        lambda p: pickle.loads(pickle.dumps(p, protocol=4)),
        lambda p: dl.SMUDensity(**json.loads(json.dumps(p.to_dict()))),
    ],
)
def test_a_kept_density_is_the_same_and_read_only(keep):
    atoms = SAMPLES["all doubles"](np.random.default_rng(0), (4, 2))
    kept = keep(dl.SMUDensity(atoms, [0.25] * 4, columns=["a", "b"]))
    np.testing.assert_array_equal(kept.atoms, atoms)
    assert (kept.columns, kept.weights.tolist()) == (("a", "b"), [0.25] * 4)
    assert not kept.atoms.flags.writeable
    assert not kept.weights.flags.writeable


@pytest.mark.parametrize(
    ("name", "kept"),
    [(np.int64(2020), 2020), (("a", "b"), "('a', 'b')"), (np.datetime64("2020"), "2020")],
)
def test_any_name_of_a_column_can_be_kept_as_json(name, kept):
    text = json.dumps(dl.SMUDensity([1], [1], columns=[name]).to_dict())
    assert dl.SMUDensity(**json.loads(text)).columns == (kept,)


def test_a_marginal_does_not_guess_between_a_name_and_a_position():
    p = dl.SMUDensity([[3, 5]], [1], columns=[1, 2])
    with pytest.raises(ValueError, match="position of one axis and the name of another"):
        p.marginal(1)
    assert p.marginal(2).atoms == [[5]]
    assert dl.total_variation(p, dl.SMUDensity([[5, 3]], [1], columns=[2, 1])) == 0
    assert p.plot().get_xlabel() == p.plot_surface().get_xlabel() == "1"
