"""The six assignments, run in this process, which is much quicker than a kernel."""

import re
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from textwrap import dedent, indent

import pytest
from nbgrader.utils import is_solution

from classroom_answers import SHORTCUTS, SLIPS
from densitylab.classroom import testing
from densitylab.classroom.assignment import (
    assignment_names,
    is_question,
    is_test,
    load_assignment,
    write_student_copies,
)

SOURCE = Path(__file__).resolve().parents[2] / "notebooks" / "assignments"
NAMES = assignment_names(SOURCE)
REGION = re.compile(r"^ *# BEGIN SOLUTION\n(.*)# END SOLUTION", re.DOTALL | re.MULTILINE)

pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg")


@cache
def load(name, seed=1):
    return load_assignment(name, SOURCE, seed)


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def tasks(name):
    return {cell.id: cell.source for cell in code(load(name).model) if is_solution(cell)}


def failures(name, answers, *, seed=1, until=None):
    """Run the answers and the tests, without the experiments. Return each failed test's error."""
    (setup, *cells), scope, errors = code(load(name, seed).model), {}, {}
    exec(setup.source, scope)
    for cell in cells:
        if is_solution(cell):
            exec(answers.get(cell.id, cell.source), scope)
        elif is_test(cell):
            try:
                exec(cell.source, scope)
            except Exception as error:
                errors[cell.id] = error
        if cell.id == until:
            break
    return errors


each_assignment = pytest.mark.parametrize("name", NAMES)
each_task = pytest.mark.parametrize(
    ("name", "task"), [(name, task) for name in NAMES for task in tasks(name)]
)


def test_there_are_six():
    assert len(NAMES) == 6


@each_assignment
def test_the_model_passes_every_cell_and_its_numbers_depend_on_the_seed(name, capsys):
    printed = []
    for seed in (1, 2027):
        scope = {}
        for cell in code(load(name, seed).model):
            exec(cell.source, scope)
        printed.append(capsys.readouterr().out)
    assert printed[0] != printed[1]


@each_assignment
def test_a_blank_copy_fails_every_test(name):
    blank = {cell.id: cell.source for cell in load(name).handout.cells}
    assert failures(name, blank).keys() == load(name).tests.keys()


@each_task
def test_a_plausible_slip_loses_marks_in_its_own_task(name, task):
    right, wrong = SLIPS[name][task]
    assert tasks(name)[task].count(right) == 1
    answers = {task: tasks(name)[task].replace(right, wrong)}
    errors = failures(name, answers, until=f"{task}-hidden")
    assert type(errors[f"{task}-hidden"]) is AssertionError


@each_task
def test_a_call_to_the_library_earns_nothing_although_it_is_right(name, task, monkeypatch):
    body = indent(dedent(SHORTCUTS[name][task]).strip("\n"), "    ")
    answers = {task: REGION.sub(lambda _: body, tasks(name)[task])}
    with monkeypatch.context() as patch:
        patch.setattr(testing, "own_work", lambda *_: nullcontext())
        assert failures(name, answers, until=f"{task}-visible") == {}
    errors = failures(name, answers, until=f"{task}-hidden")
    assert {part: type(error) for part, error in errors.items()} == {
        f"{task}-visible": testing.BorrowedAnswerError,
        f"{task}-hidden": testing.BorrowedAnswerError,
    }


@each_assignment
def test_the_points_in_the_text_are_the_points_given(name):
    assignment = load(name)
    text = "\n".join(cell.source for cell in assignment.handout.cells)
    assert "**Learning goals.**" in text
    assert f"**{assignment.points:g} points**" in text
    stated = re.findall(r"^## .*\((\d+) points\)$", text, re.MULTILINE)
    assert sum(map(int, stated)) == assignment.points
    for cell in filter(is_question, assignment.model.cells):
        rubric = re.findall(r"(?:^|\.) (\d) for", cell.source.split("**Rubric.**")[1])
        assert sum(map(int, rubric)) == assignment.questions[cell.id], cell.id


def test_no_two_assignments_share_an_answer_cell():
    ids = [cell.id for name in NAMES for cell in load(name).model.cells if is_solution(cell)]
    assert len(ids) == len(set(ids))


def test_student_copies_keep_every_secret_and_are_reproducible(tmp_path):
    paths = write_student_copies(tmp_path, source=SOURCE)
    first = [path.read_bytes() for path in paths]
    assert [path.read_bytes() for path in write_student_copies(tmp_path, source=SOURCE)] == first
    for name, content in zip(NAMES, first, strict=True):
        assert not re.search(rb"BEGIN |END |Rubric|test_rng", content)
        assignment = load(name)
        for model, copy in zip(assignment.model.cells, assignment.handout.cells, strict=True):
            if is_question(model):
                assert copy.source == "YOUR ANSWER HERE"
            elif is_solution(model):
                assert copy.source.endswith(
                    '"""\n    # YOUR CODE HERE\n    raise NotImplementedError()'
                )
            elif model.id.endswith("-hidden"):
                assert re.fullmatch(r"# Hidden tests: .*", copy.source)
