from fractions import Fraction

import numpy as np
import pytest
import sympy

from densitylab.checks import CLAIMS, at_most, below, between, check, close, control, equal
from densitylab.checks.records import METADATA_KEY, Record
from densitylab.simulate import MonteCarloEstimate as Estimate
from outside_data import outside_path

u = sympy.Symbol("u")


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (equal(Fraction(1, 3), sympy.Rational(1, 3)), equal(Fraction(1, 3), Fraction(33, 100))),
        (equal((u + 1) ** 2, u**2 + 2 * u + 1), equal((u + 1) ** 2, u**2 + 1)),
        (equal(sympy.eye(2), [[1, 0], [0, 1]]), equal(sympy.eye(2), 1)),
        (close([1, 2], [1, 2.001], rtol=1e-3), close([1, 2], [1, 2.003], rtol=1e-3)),
        (close(np.inf, np.inf), close(1, np.inf, rtol=0.1)),
        (close(Estimate(1.39, 0.1), 1), close(Estimate(1.41, 0.1), 1)),
        (close(Estimate(19, 3), Estimate(0, 4)), close(Estimate(21, 3), Estimate(0, 4))),
        (at_most([1, 2], 2), at_most([1, 2 + 1e-15], 2)),
        (at_most(1, np.inf), at_most(np.inf, 1e300)),
        (at_most(Estimate(1.3, 0.1), 1), at_most(Estimate(1.5, 0.1), 1)),
        (below(Estimate(0.5, 0.1), 1), below(Estimate(0.7, 0.1), 1)),
        (below(1, 2), below(2, 2)),
        (between([1, 2], 1, 2), between([1, 3], 1, 2)),
    ],
)
def test_a_check_wants_true_evidence_and_a_control_false(true, false):
    check("true", true)
    control("false", false)
    with pytest.raises(AssertionError, match="check failed"):
        check("false", false)
    with pytest.raises(AssertionError, match="not rejected"):
        control("true", true)


@pytest.mark.parametrize(
    "compare",
    [
        lambda: close(np.nan, 1),
        lambda: at_most(Estimate(1, np.inf), 0),
        lambda: at_most([], 1),
        lambda: equal(0.5, Fraction(1, 2)),
        lambda: equal(0.5 * u, u / 2),
    ],
)
def test_a_comparison_that_could_not_be_trusted_is_refused(compare):
    with pytest.raises(ValueError, match=r"NaN|nothing|floating"):
        compare()


@pytest.mark.parametrize(
    ("evidence", "claim", "verdict", "message"),
    [
        (close(1, 1), "kg-lemma-7.8", "exact", "needs evidence from equal"),
        (at_most(1, 11), "kg-lemma-7.8", "holds", "uninformative"),
        (equal(1, 1), "kg-lemma-7.8", None, "verdict must be"),
        (equal(1, 1), "kg-lemma-99", "exact", "claim must be"),
    ],
)
def test_a_verdict_cannot_say_more_than_its_evidence(evidence, claim, verdict, message):
    with pytest.raises(ValueError, match=message):
        check("statement", evidence, claim=claim, verdict=verdict)


def test_a_bare_boolean_is_no_evidence():
    with pytest.raises(TypeError):
        check("statement", True)


def test_the_plain_line_has_no_digits_and_the_statement_stays_text():
    data, metadata = Record("check", "a <b>", "0.123", "kg-figure-1", "holds")._repr_mimebundle_()
    assert data["text/plain"] == "✓ Check (Figure 1, holds): a <b>"
    assert "a &lt;b&gt;" in data["text/html"]
    assert metadata[METADATA_KEY]["details"] == "0.123"


def test_the_ids_are_those_of_the_papers():
    assert sorted(CLAIMS) == sorted(outside_path("../claim-ids.txt").read_text().split())
