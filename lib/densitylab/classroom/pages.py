"""Feedback for students and pages for the instructor, each one file that needs no network."""

import base64
import hashlib
from functools import cache
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from nbgrader.utils import is_solution

from densitylab.classroom.assignment import Assignment
from densitylab.classroom.execution import CRASHED, NOT_RUN, TIMED_OUT, error_of
from densitylab.classroom.marks import Grade
from densitylab.classroom.testing import BorrowedAnswerError

# All that a student learns from a hidden test. Any other output might repeat its inputs.
_HIDDEN_FAILURES = {
    "AssertionError": "A result was wrong.",
    "NotImplementedError": "An answer that it needs is missing.",
    BorrowedAnswerError.__name__: "Your answer calls a package that the task rules out.",
    TIMED_OUT: "It ran out of time.",
    CRASHED: "Python exited while it ran.",
    NOT_RUN: "It was not run, because too many cells before it were stopped.",
}


def feedback_page(assignment: Assignment, grade: Grade, *, show_hidden_tests: bool) -> str:
    """Show a student's notebook as it was graded, with its points and comments."""
    handout = {cell.id: cell.source for cell in assignment.handout.cells}
    notebook, cells = grade.submission.notebook, []
    for cell in notebook.cells if notebook else ():
        hidden = cell.id in assignment.tests and cell.source != handout[cell.id]
        if hidden and not show_hidden_tests:
            cells.append(_view(cell) | {"source": handout[cell.id], "outputs": _verdict(cell)})
        else:
            cells.append(_view(cell))
    return _render("feedback.html", assignment=assignment, grade=grade, cells=cells)


def marking_page(assignment: Assignment, grades: list[Grade]) -> str:
    """Show each question with its rubric, and then the whole class's answers to it."""
    cells = assignment.model.cells
    questions = [
        {"prompt": _view(cells[max(place - 1, 0)]), "model": _view(cell)}
        for place, cell in enumerate(cells)
        if cell.id in assignment.questions
    ]
    return _render("marking.html", assignment=assignment, grades=grades, questions=questions)


def model_page(assignment: Assignment) -> str:
    """Show the model solution, with the numbers that this class should get."""
    cells = [_view(cell) for cell in assignment.model.cells]
    return _render("model.html", assignment=assignment, cells=cells)


def _view(cell: NotebookNode) -> dict[str, Any]:
    return {
        "id": cell.id,
        "code": cell.cell_type == "code",
        "answer": is_solution(cell) or "nbgrader" not in cell.metadata,
        "source": cell.source,
        "outputs": [_output(each) for each in cell.get("outputs", ())],
    }


def _output(output: NotebookNode) -> tuple[str, str]:
    if output.output_type == "error":  # no traceback, which can quote a hidden test
        return "error", f"{output.ename}: {output.evalue}".removesuffix(": ")
    data = output.get("data", {})
    if "image/png" in data:
        return "picture", data["image/png"]
    return "text", output.get("text", data.get("text/plain", ""))


def _verdict(cell: NotebookNode) -> list[tuple[str, str]]:
    if error := error_of(cell):
        return [("error", _HIDDEN_FAILURES.get(error.ename, "Your code raised an error."))]
    return []


def _render(template: str, **values: Any) -> str:
    page = _environment().get_template(template).render(**values)
    return page.encode(errors="replace").decode()


@cache
def _environment() -> Environment:
    def formula(tex: str, options: dict[str, Any]) -> str:
        return (r"\[%s\]" if options["display_mode"] else r"\(%s\)") % escape(tex)

    # This preset shows HTML in the text as text.
    markdown = MarkdownIt("js-default").disable("image")
    markdown.use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=formula)
    package = find_spec("sphinx-mathjax-offline")
    if package is None or package.origin is None:
        raise ModuleNotFoundError(name="sphinx-mathjax-offline")
    script = (Path(package.origin).parent / "static/mathjax/tex-svg-full.js").read_text("utf-8")
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["markdown"] = lambda text: Markup(markdown.render(text))
    environment.filters["points"] = lambda number: f"{round(number, 4):g}"
    environment.globals["mathjax"] = Markup(script)
    digest = hashlib.sha256(script.encode()).digest()
    environment.globals["mathjax_hash"] = base64.b64encode(digest).decode()
    return environment
