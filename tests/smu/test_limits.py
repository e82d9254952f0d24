import _thread
import itertools
import re

import numpy as np
import pytest
from benchmarks.inputs import pvalues, rounded_pvalues

import densitylab as dl
from densitylab.smu import limits
from densitylab.smu.solver import column_generation
from smu_oracles import SAMPLES, certificate, log_density

pytestmark = pytest.mark.filterwarnings("ignore::densitylab.ModelFitWarning")


def exponential(n, d):
    return np.random.default_rng(0).exponential(size=(n, d))


def test_a_size_that_cannot_finish_is_refused_with_the_alternatives():
    with pytest.raises(ValueError, match=r"limit .* 500 rows.*subsample.*exemplar.*max_time"):
        dl.smu_mle(exponential(10_000, 10))


def test_the_refusal_of_many_triples_gives_code_that_fits_them(monkeypatch):
    monkeypatch.setitem(limits.MAX_ROWS["exact"], 3, 200)
    x = pvalues(np.random.default_rng(0), 1000, 3)
    with pytest.raises(ValueError, match="round up") as refusal:
        dl.smu_mle(x)
    rounding, call = re.search(r"grid: (.*); (.*) does so", str(refusal.value)).groups()
    names = {"np": np, "x": x, "smu_mle": dl.smu_mle}
    exec(rounding, names)
    fit = eval(call, names)
    # For atoms on the grid, the rounded rows have the likelihood of the true ones.
    assert fit.log_likelihood == pytest.approx(log_density(fit.density, x).mean())
    assert certificate(fit.density, rounded_pvalues(np.random.default_rng(0), 1000, 3)) <= 1e-8


def test_many_rows_on_a_small_grid_are_not_refused():
    x = np.random.default_rng(0).integers(1, 4, (5000, 7))
    assert certificate(dl.smu_mle(x).density, x) <= 1e-8


def test_too_many_atoms_are_refused_before_their_matrix_is_made(monkeypatch):
    monkeypatch.setattr(column_generation, "MAX_ATOMS", 100)
    monkeypatch.setattr(column_generation, "LARGEST_BATCH", 20)
    sizes, refit = [], column_generation.refit
    monkeypatch.setattr(
        column_generation, "refit", lambda *a: sizes.append(len(a[2].atoms)) or refit(*a)
    )
    with pytest.raises(ValueError, match="more atoms than the limit"):
        dl.smu_mle(SAMPLES["antichain"](np.random.default_rng(0), (2000, 2)), method="exemplar")
    assert max(sizes) <= 120


def test_the_exemplar_gap_keeps_the_limits_of_the_exact_method():
    fit = dl.smu_mle(exponential(600, 8), method="exemplar")
    with pytest.raises(ValueError, match="solver_gap"):
        _ = fit.gap


@pytest.mark.parametrize("method", ["exact", "exemplar"])
@pytest.mark.parametrize("shape", [(400, 2), (60, 3)])
def test_the_gap_is_a_true_bound_wherever_time_runs_out(monkeypatch, shape, method):
    x = exponential(*shape)
    optimum, stopped = dl.smu_mle(x, method=method).log_likelihood, 0
    for ticks in range(0, 60, 4):
        clock = itertools.chain(itertools.repeat(-np.inf, ticks), itertools.repeat(np.inf))
        monkeypatch.setattr(column_generation, "monotonic", clock.__next__)
        fit = dl.smu_mle(x, method=method, max_time=1)
        assert fit.log_likelihood == pytest.approx(log_density(fit.density, x).mean())
        assert optimum - fit.log_likelihood <= fit.solver_gap < np.inf
        assert ("NOT certified" in repr(fit)) != fit.converged
        stopped += not fit.converged
    assert stopped > 2


def test_max_time_lifts_the_limit_on_rows():
    fit = dl.smu_mle(exponential(2000, 10), max_time=0)
    assert not fit.converged
    assert np.isfinite([fit.gap, fit.log_likelihood]).all()


def test_a_fit_without_a_certificate_is_not_returned(monkeypatch):
    monkeypatch.setattr(column_generation, "MAX_ROUNDS", 2)
    with pytest.raises(RuntimeError, match="No certificate"):
        dl.smu_mle(exponential(400, 2))


def test_ctrl_c_is_not_swallowed(monkeypatch):
    monkeypatch.setattr(column_generation, "monotonic", lambda: _thread.interrupt_main() or 0)
    with pytest.raises(KeyboardInterrupt):
        dl.smu_mle(exponential(400, 2))


@pytest.mark.parametrize("progress", [True, False])
def test_progress_goes_to_standard_error_on_request(capsys, progress):
    dl.smu_mle(exponential(100, 2), progress=progress)
    printed = capsys.readouterr()
    assert (printed.out, "SMU fit" in printed.err) == ("", progress)
