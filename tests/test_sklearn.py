import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KernelDensity
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import densitylab as dl
from densitylab.sklearn import SMUDensityEstimator


@pytest.mark.filterwarnings("ignore::densitylab.ModelFitWarning")
def test_it_passes_the_estimator_checks():
    results = check_estimator(SMUDensityEstimator(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30
    check_dataframe_column_names_consistency("SMUDensityEstimator", SMUDensityEstimator())


def test_held_out_scores_are_finite_and_near_the_truth():
    x = np.random.default_rng(0).exponential(size=(3000, 2))
    ours = cross_val_score(SMUDensityEstimator(), x, cv=3).sum()
    assert 0 < (-x.sum() - ours) / len(x) < 0.15
    assert ours > cross_val_score(KernelDensity(bandwidth="scott"), x, cv=3).sum()
    with np.errstate(invalid="ignore"):
        assert cross_val_score(SMUDensityEstimator(blend=0), x, cv=3).min() == -np.inf


def test_the_blend_is_a_density():
    model = SMUDensityEstimator(blend=0.3).fit([[2.0]])
    pieces = [(-1, 0), (0, 2), (2, np.inf)]
    masses = [quad(lambda x: np.exp(model.score_samples([[x]])[0]), *ends)[0] for ends in pieces]
    np.testing.assert_allclose(masses, [0, 0.9, 0.1])


def test_it_is_the_mle_with_names_weights_and_zeros():
    x = pd.DataFrame({"a": [0, 1, 3], "b": [2, 5, 1]})
    model = SMUDensityEstimator(blend=0).fit(x, sample_weight=[2, 1, 1])
    fit = dl.smu_mle(x, weights=[2, 1, 1], floor=1)
    assert model.score(x, sample_weight=[2, 1, 1]) == pytest.approx(4 * fit.log_likelihood)
    assert model.density_.columns == ("a", "b")
    np.testing.assert_array_equal(model.sample(5, random_state=0), fit.density.sample(5, rng=0))


def test_counts_score_as_repeated_rows_beyond_the_data():
    x, counts = np.array([[1.0], [2.0], [3.0], [9.0]]), [500, 300, 100, 0]
    weighted = SMUDensityEstimator().fit(x, sample_weight=counts)
    repeated = SMUDensityEstimator().fit(x.repeat(counts, axis=0))
    assert weighted.score([[4.0]]) == pytest.approx(repeated.score([[4.0]]))


def test_masked_values_are_refused():
    x = np.ma.masked_equal([[1.0], [2.0], [99.0]], 99)
    for use in (SMUDensityEstimator().fit, SMUDensityEstimator().fit(x[:2]).score_samples):
        with pytest.raises(ValueError, match="masked"):
            use(x)


def test_durations_are_not_taken_for_numbers():
    days, fitted = np.array([[1], [2]], "m8[D]"), SMUDensityEstimator().fit([[1], [2]])
    for x in (days, pd.DataFrame(days)):
        for use in (SMUDensityEstimator().fit, fitted.score):
            with pytest.raises(ValueError, match="not a real number"):
                use(x)


def test_weights_in_another_order_than_the_rows_are_refused():
    x, weights = pd.DataFrame([1, 2]), pd.Series([1, 5])[::-1]
    for use in (SMUDensityEstimator().fit, SMUDensityEstimator().fit(x).score):
        with pytest.raises(ValueError, match="different row labels"):
            use(x, sample_weight=weights)


def test_a_row_of_weight_zero_does_not_set_the_floor():
    model = SMUDensityEstimator().fit([[0], [1e-9], [1], [2]], sample_weight=[1, 0, 1, 1])
    assert model.result_.floor == [1]
