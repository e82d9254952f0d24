"""Grade a folder of submissions into a sheet and feedback pages."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from joblib import cpu_count
from nbformat import NotebookNode
from nbgrader.utils import is_solution
from tqdm import tqdm

from densitylab.classroom import DEFAULT_TIMEOUT, ClassroomError
from densitylab.classroom.assignment import Assignment
from densitylab.classroom.execution import CRASHED, TIMED_OUT, Runner, error_of, scores_of
from densitylab.classroom.marks import Grade, check_marks, prepare_columns, update_sheet
from densitylab.classroom.pages import feedback_page, marking_page, model_page
from densitylab.classroom.sheet import read_sheet
from densitylab.classroom.submissions import (
    Submission,
    find_submissions,
    name_key,
    read_submission,
)
from densitylab.classroom.testing import BorrowedAnswerError

MAX_DEFAULT_JOBS = 8
_MODEL_TIMEOUT = 600  # its run also compiles the library and builds matplotlib's font cache


def grade_folder(
    assignment: Assignment,
    submitted: Path,
    results: Path,
    *,
    timeout: int = DEFAULT_TIMEOUT,
    jobs: int | None = None,
    show_hidden_tests: bool = False,
    separator: str = ",",
    warn: Callable[[str], object] = print,
) -> list[Grade]:
    """Run every submission, and write ``grades.csv`` and the pages into `results`.

    Marks already in the sheet are kept. Code that was run before is not run again.

    Parameters
    ----------
    assignment : Assignment
        From `load_assignment`.
    submitted : Path
        It has a notebook, or a folder with one, named after each student. It is only read.
    results : Path
        A folder for this assignment alone.
    timeout : int
        The seconds allowed for each cell.
    jobs : int, optional
        How many notebooks run at once. By default one for each core, up to 8.
    show_hidden_tests : bool
        Whether the feedback shows the hidden tests and their messages.
    separator : str
        Between the cells of a new sheet. An existing sheet keeps its own.
    warn : callable
        Takes each remark that concerns no single submission.

    Returns
    -------
    list of Grade
        In the order of the students' names.
    """
    if results.resolve().is_relative_to(submitted.resolve()):
        raise ClassroomError(f"{results} is among the submissions. Name another with --out.")
    submissions = find_submissions(submitted, assignment.name)
    cache = results / "cache"
    memory = _read_memory(cache / "memory.json", assignment)
    sheet = read_sheet(results / "grades.csv", separator)
    prepare_columns(sheet, assignment)
    check_marks(sheet, assignment, submissions)  # a slip should not wait for the runs

    (cache / "runs").mkdir(parents=True, exist_ok=True)
    _run_all(assignment, submissions, Runner(cache / "runs"), timeout, jobs)
    _remark_on_twins(submissions, assignment)

    sheet = read_sheet(sheet.path, separator)  # it may have been saved meanwhile
    if (missing := prepare_columns(sheet, assignment)) and sheet.rows:
        warn(f"These columns were missing, and were added: {', '.join(missing)}.")
    for other in (sheet.path.with_suffix(suffix) for suffix in (".xlsx", ".ods", ".numbers")):
        if other.exists():
            warn(f"{other} is not read. Marks count once they are saved in {sheet.path.name}.")
    grades = update_sheet(sheet, assignment, submissions, memory["students"])
    sheet.save()
    for row in sheet.rows.values():
        if row["status"] == "no file":
            warn(f"{row['student']} has a row in the sheet but no file. The row is kept.")
    for name in memory["pages"]:  # an old page might show hidden tests, or a withdrawn file
        (results / "feedback" / name).unlink(missing_ok=True)
    memory["pages"] = [_page_name(grade) for grade in grades]
    (cache / "memory.json").write_text(json.dumps(memory), "ascii")
    _write_pages(assignment, grades, results, show_hidden_tests)
    return grades


def _read_memory(path: Path, assignment: Assignment) -> dict[str, Any]:
    try:
        memory = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {"assignment": assignment.name, "students": {}, "pages": []}
    if memory["assignment"] != assignment.name:
        raise ClassroomError(
            f"{path.parents[1]} holds the results of {memory['assignment']}. "
            "Name another folder with --out."
        )
    return memory


def _run_all(
    assignment: Assignment,
    submissions: list[Submission],
    runner: Runner,
    timeout: int,
    jobs: int | None,
) -> None:
    with ThreadPoolExecutor(jobs or min(cpu_count(), MAX_DEFAULT_JOBS)) as pool:
        try:
            pool.submit(_run_model, assignment, runner).result()
            runs = pool.map(partial(_run_one, assignment, runner, timeout), submissions)
            for _ in tqdm(runs, total=len(submissions), disable=None, leave=False):
                pass
        except BaseException:
            runner.cancel()
            pool.shutdown(cancel_futures=True)
            raise


def _run_model(assignment: Assignment, runner: Runner) -> None:
    """Make sure that full marks can be had, with this seed and on this machine."""
    runner.run(assignment.model, _MODEL_TIMEOUT)
    for cell in assignment.model.cells:
        if (error := error_of(cell)) and "raises-exception" not in cell.metadata.get("tags", ()):
            runner.forget(assignment.model, _MODEL_TIMEOUT)
            raise ClassroomError(
                f"Nobody was graded, because the model solution fails in the cell {cell.id}: "
                f"{error.ename}: {error.evalue}"
            )


def _run_one(assignment: Assignment, runner: Runner, timeout: int, submission: Submission) -> None:
    try:
        read_submission(submission, assignment)
        if submission.notebook is None:
            return
        runner.run(submission.notebook, timeout)
        submission.scores = scores_of(submission.notebook)
    except Exception as error:  # whatever one file does, the rest of the class is graded
        submission.notebook = None
        submission.problems["not graded"] = f"Running it failed with {type(error).__name__}."
        submission.remarks.append(str(error))
    else:
        submission.problems |= _faults_of(submission.notebook, timeout)


def _faults_of(notebook: NotebookNode, timeout: int) -> dict[str, str]:
    """Say what went wrong in a run, apart from wrong and missing answers."""
    faults = defaultdict(list)
    for cell in notebook.cells:
        ours = "nbgrader" in cell.metadata
        if fault := error_of(cell):
            if fault.ename in (TIMED_OUT, CRASHED):
                faults[fault.ename].append(cell.id if ours else "an added cell")
            elif fault.ename == BorrowedAnswerError.__name__:
                faults["calls a library"].append(cell.id)
            elif (is_solution(cell) or not ours) and fault.ename != "NotImplementedError":
                faults["error"].append(f"{cell.id if ours else 'an added cell'} ({fault.ename})")
    openings = {
        TIMED_OUT: f"Stopped after {timeout} s in",
        CRASHED: "Python exited in",
        "calls a library": "A package that the task rules out was called in",
        "error": "An error was raised in",
    }
    return {
        status: f"{openings[status]}: {', '.join(dict.fromkeys(places))}."
        for status, places in faults.items()
    }


def _remark_on_twins(submissions: list[Submission], assignment: Assignment) -> None:
    """Point out second downloads, such as "Ana (1)", and files with the very same answers."""

    def answers(notebook: NotebookNode) -> tuple[str, ...]:
        return tuple(cell.source for cell in notebook.cells if is_solution(cell))

    names = {name_key(each.student): each.student for each in submissions}
    groups = defaultdict(list)
    for each in submissions:
        key = name_key(each.student)
        original = re.sub(r"( ?\(\d+\)|[ -]+copy ?\d*)$", "", key)
        if original != key and original in names:
            each.remarks.append(f"This may be a second file from {names[original]}.")
        if each.notebook:
            groups[answers(each.notebook)].append(each)
    for each in groups.pop(answers(assignment.handout), ()):
        if not any(each.answers.values()) and not any(each.scores.values()):
            each.problems["blank"] = "No answer cell was changed."
    for first, *others in groups.values():
        for each in others:
            each.remarks.append(f"All answers are the same as those of {first.student}.")


def _write_pages(
    assignment: Assignment, grades: list[Grade], results: Path, show_hidden_tests: bool
) -> None:
    (results / "marking.html").write_bytes(marking_page(assignment, grades).encode())
    (results / "model.html").write_bytes(model_page(assignment).encode())
    folder = results / "feedback"
    folder.mkdir(exist_ok=True)
    for grade in grades:
        page = feedback_page(assignment, grade, show_hidden_tests=show_hidden_tests)
        (folder / _page_name(grade)).write_bytes(page.encode())


def _page_name(grade: Grade) -> str:
    return f"{grade.submission.student}.html"
