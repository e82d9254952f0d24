"""How a chapter records that a statement survived a computation that could have refuted it.

A comparison (`equal`, `close`, `at_most`, `below`, `between`) produces evidence. `check` demands
that the evidence supports a statement, and `control` that it rejects a slightly wrong one.
"""

from densitylab.checks.claims import CLAIMS, VERDICTS
from densitylab.checks.evidence import Evidence, at_most, below, between, close, equal
from densitylab.checks.records import check, control

__all__ = [
    "CLAIMS",
    "VERDICTS",
    "Evidence",
    "at_most",
    "below",
    "between",
    "check",
    "close",
    "control",
    "equal",
]
