"""Show the outcome of a check, and leave a record of it in the notebook for the ledger."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from densitylab.checks.claims import CLAIMS, VERDICTS
from densitylab.checks.evidence import Evidence
from densitylab.common.inputs import require_choice

METADATA_KEY = "densitylab"
TIGHT = 10  # the most slack that the verdict "holds" allows


def check(
    statement: str, evidence: Evidence, *, claim: str | None = None, verdict: str | None = None
) -> None:
    """Require that the evidence supports a statement, and show one line that says so.

    Parameters
    ----------
    statement : str
        Plain text, with no digits that depend on the seed or the machine.
    evidence : Evidence
        The result of a comparison.
    claim : str, optional
        An id in `CLAIMS`. Without one, the statement is the book's own, and not in the ledger.
    verdict : str, optional
        A key of `VERDICTS`; required with `claim`. The evidence must be able to bear it.

    Raises
    ------
    AssertionError
        If the evidence rejects the statement.

    Examples
    --------
    >>> from densitylab.checks import at_most, check
    >>> check("22/7 exceeds π", at_most(3.14159, 22 / 7))
    ✓ Check: 22/7 exceeds π
    """
    record = Record("check", statement, _details(evidence), claim, verdict)
    if not evidence.supports:
        raise AssertionError(f"The check failed: {statement} ({evidence.details})")
    if claim is not None or verdict is not None:
        require_choice(verdict, "verdict", tuple(VERDICTS))
        require_choice(claim, "claim", tuple(CLAIMS))
    if verdict == "exact" and not evidence.exact:
        raise ValueError("The verdict 'exact' needs evidence from equal.")
    if verdict == "holds" and (evidence.slack or 0) > TIGHT:
        raise ValueError(f"With slack {evidence.slack:.3g} the verdict is 'uninformative'.")
    record.show()


def control(statement: str, evidence: Evidence, *, claim: str | None = None) -> None:
    """Require that the evidence rejects a wrong statement, which shows that a check can fail.

    Parameters
    ----------
    statement : str
        The wrong statement.
    evidence : Evidence
        The comparison that the check made, applied to the wrong statement.
    claim : str, optional
        An id in `CLAIMS`.

    Raises
    ------
    AssertionError
        If the evidence lets the statement pass.

    Examples
    --------
    >>> from densitylab.checks import at_most, control
    >>> control("3.14 exceeds π", at_most(3.14159, 3.14))
    ✓ Control rejected: 3.14 exceeds π
    """
    record = Record("control", statement, _details(evidence), claim, None)
    if evidence.supports:
        raise AssertionError(f"The control was not rejected: {statement} ({evidence.details})")
    if claim is not None:
        require_choice(claim, "claim", tuple(CLAIMS))
    record.show()


@dataclass(frozen=True)
class Record:
    """One passed check or rejected control. Only the rich form has digits that may vary."""

    kind: str
    statement: str
    details: str
    claim: str | None
    verdict: str | None

    def show(self) -> None:
        """Display the record in a notebook, or print it elsewhere."""
        from IPython.display import display

        display(self)

    def __repr__(self) -> str:
        return f"{self._heading()}: {self.statement}"

    def _heading(self) -> str:
        title = "✓ Check" if self.kind == "check" else "✓ Control rejected"
        tags = ", ".join(filter(None, [self.claim and CLAIMS[self.claim], self.verdict]))
        return f"{title} ({tags})" if tags else title

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        colour = "#009e73" if self.kind == "check" else "#e69f00"
        html = (
            f'<div class="record" style="border-left: 4px solid {colour}; padding-left: 0.6em">'
            f"<strong>{self._heading()}:</strong> {escape(self.statement)}"
            f"<br><small>{escape(self.details)}</small></div>"
        )
        return {"text/plain": repr(self), "text/html": html}, {METADATA_KEY: asdict(self)}


def _details(evidence: Evidence) -> str:
    if not isinstance(evidence, Evidence):
        raise TypeError("evidence must come from equal, close, at_most, below or between.")
    return evidence.details
