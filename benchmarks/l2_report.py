"""Print measured figures beside their targets."""

from collections.abc import Sequence
from typing import NamedTuple


class Figure(NamedTuple):
    """A measurement, or None if it could not be made, and its target if it has one."""

    label: str
    value: float | None
    at_most: float | None = None
    at_least: float | None = None

    def target(self) -> tuple[str, str]:
        """Describe the target, and say whether it is met."""
        if self.at_most is None and self.at_least is None:
            return "", ""
        sign, limit = (-1, self.at_least) if self.at_most is None else (1, self.at_most)
        wanted = f"{'at most' if sign > 0 else 'at least'} {limit:g}"
        if self.value is None:
            return wanted, "not measured"
        return wanted, "met" if sign * self.value <= sign * limit else "MISSED"


def print_figures(title: str, figures: Sequence[Figure]) -> None:
    """Print one line for each figure."""
    width = max(len(figure.label) for figure in figures)
    print(f"\n{title}")
    for figure in figures:
        value = "-" if figure.value is None else f"{figure.value:.4g}"
        wanted, verdict = figure.target()
        print(f"{figure.label:<{width}}  {value:>9}  {wanted:<14}  {verdict}".rstrip())
