import numpy as np
import pytest
from scipy import stats

from densitylab.theory.l2 import densities
from densitylab.theory.l2 import rough_densities as rough

ON_THE_LINE = {name: densities.named(name) for name in densities.NAMES if name != "far modes"} | {
    "beta": densities.beta(2, 5),
    "student": densities.student(3),
    "stretched": densities.transformed(densities.named("gamma 2"), -3),
    "digits": rough.binary_digits(0.35, 0.6, digits=6),
    "cosines": rough.lacunary_cosines(0.5, 0.35, terms=4),
    "spline": rough.uniform_sum(3),
    "dense bumps": rough.alternating_bumps(7, 0.25, order=3),
    "one pair of bumps": rough.alternating_bumps(1, 0.5, order=4),
    "sparse bumps": rough.alternating_bumps(5, 0.125, mass=0.25),
}


@pytest.mark.parametrize("name", ON_THE_LINE)
def test_integrals_and_sampler_agree_with_quadrature_of_the_pdf(name):
    f = ON_THE_LINE[name]
    edges = np.sinh(np.linspace(-11, 11, 400_001))
    heights, widths = f.pdf((edges[1:] + edges[:-1]) / 2), np.diff(edges)
    integrals = [heights**power @ widths for power in (1, 2, 3)]
    assert integrals == pytest.approx([1, f.squared_norm, f.cube_integral], rel=3e-4)
    cdf = np.cumsum(heights * widths)
    assert stats.kstest(f.sample(20_000, rng=0), lambda x: np.interp(x, edges[1:], cdf))[1] > 1e-4


@pytest.mark.parametrize(
    "f",
    [
        densities.named("far modes"),
        densities.student(3, dimension=3),
        densities.independent(densities.named("claw"), densities.student(2, dimension=2)),
        densities.transformed(densities.student(5, dimension=2), [[2, 1], [0, 3]]),
        rough.binary_digits(0.15, 0.4),
        rough.alternating_bumps(10**9, 1e-9),
    ],
)
def test_the_mean_of_the_pdf_over_a_sample_is_the_squared_norm(f):
    n = 40_000
    heights = f.pdf(f.sample(n, rng=0))
    error = heights.std() / n**0.5
    assert heights.mean() == pytest.approx(f.squared_norm, abs=4 * error)
    assert 2 * error == pytest.approx(f.efficiency_bound(n), rel=0.1)


def test_marron_and_wands_numbers_match_their_names():
    for number, name in {3: "strongly skewed", 10: "claw", 14: "smooth comb"}.items():
        assert densities.marron_wand(number).squared_norm == densities.named(name).squared_norm


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: densities.named("gaussian"), "one of 'normal'"),
        (lambda: densities.marron_wand(16), "from 1 to 15"),
        (lambda: densities.normal_mixture([(0.5, 0, 1)]), "sum to 1"),
        (lambda: rough.lacunary_cosines(0.1, 0.9), "amplitude must be at most"),
    ],
)
def test_parameters_that_give_no_density_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()
