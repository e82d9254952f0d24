"""Find each student's file, and put its answers among the instructor's own cells."""

import json
import unicodedata
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4
from nbgrader.utils import is_locked, is_solution, is_task

from densitylab.classroom import ClassroomError
from densitylab.classroom.assignment import SEED_LINE, Assignment, is_question, is_test

MAX_MEGABYTES = 20
MAX_CELLS = 1000
_SYSTEM_FILES = {"__macosx", "desktop.ini", "thumbs.db"}


@dataclass
class Submission:
    """One student's work, and what grading has found out about it.

    Attributes
    ----------
    notebook
        What is run. It is None if the file could not be graded.
    problems
        Sentences for the student and the instructor, by the status that they explain.
    remarks
        Sentences for the instructor alone.
    answers
        The text of each written answer, empty if there is none.
    scores
        The points earned in each test cell.
    """

    student: str
    files: list[Path]
    notebook: NotebookNode | None = None
    problems: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)

    @property
    def status(self) -> str:
        """The problems in a few words."""
        return ", ".join(self.problems) or "ok"


class _RejectedError(Exception):
    """A file cannot be graded. The arguments are a status and a sentence."""


def name_key(name: str) -> str:
    """Make one key of the spellings that file systems and spreadsheets give to a name."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().lstrip("' ").split())


def alphabetical(key: str) -> str:
    """Sort an accented letter beside its plain one."""
    return unicodedata.normalize("NFD", key)


def find_submissions(folder: Path, assignment: str) -> list[Submission]:
    """Take each file in `folder`, and each folder in it, as the work of the student it names."""
    if not folder.is_dir():
        raise ClassroomError(f"{folder} is not a folder. Unpack the submissions into one.")
    found: dict[str, Submission] = {}
    for entry in sorted(folder.iterdir()):
        inside = sorted(entry.rglob("*")) if entry.is_dir() else [entry]
        files = [path for path in inside if not path.is_dir() and _is_work(path, folder)]
        if _is_work(entry, folder):
            name = _valid_text(entry.name if entry.is_dir() else entry.stem)
            name = " ".join(unicodedata.normalize("NFC", name).split()) or "unnamed"
            found.setdefault(name_key(name), Submission(name, [])).files += files
    if not found:
        raise ClassroomError(f"There is no submission in {folder}.")
    for submission in found.values():
        notebooks = [path for path in submission.files if path.suffix.lower() == ".ipynb"]
        named = [path for path in notebooks if assignment.casefold() in path.stem.casefold()]
        submission.files = named or notebooks or submission.files
    return [found[key] for key in sorted(found, key=alphabetical)]


def read_submission(submission: Submission, assignment: Assignment) -> None:
    """Fill in the notebook to run and the written answers, or else the reason why not."""
    try:
        _assemble(submission, assignment, _read_cells(submission.files))
    except _RejectedError as rejection:
        status, reason = rejection.args
        submission.problems[status] = _valid_text(reason)


def _is_work(path: Path, folder: Path) -> bool:
    parts = path.relative_to(folder).parts
    return not any(part.startswith(".") or part.lower() in _SYSTEM_FILES for part in parts)


def _valid_text(text: str) -> str:
    return text.encode(errors="replace").decode()


def _read_cells(files: list[Path]) -> list[tuple[str, NotebookNode]]:
    """Read each cell's label, type and text. Stored outputs and points count for nothing."""
    names = ", ".join(path.name for path in files)
    if not files or files[0].suffix.lower() != ".ipynb":
        raise _RejectedError("unreadable", f"There is no .ipynb file, only: {names or 'a folder'}.")
    if len(files) > 1:
        raise _RejectedError("duplicate", f"There are several notebooks: {names}. Keep one.")
    try:
        if (size := files[0].stat().st_size / 1e6) > MAX_MEGABYTES:
            reason = f"The file has {size:.0f} MB, and the limit is {MAX_MEGABYTES}."
            raise _RejectedError("too large", f"{reason} Clear its outputs and save it again.")
        cells = json.loads(files[0].read_bytes())["cells"]
        if len(cells) > MAX_CELLS:
            raise _RejectedError("too large", f"The notebook has over {MAX_CELLS} cells.")
        return [_plain_cell(cell) for cell in cells]
    except OSError as error:
        raise _RejectedError("unreadable", f"{names}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise _RejectedError("unreadable", f"{names} is not valid JSON: {error}.") from error
    except (TypeError, KeyError, AttributeError) as error:
        raise _RejectedError("unreadable", f"{names} is JSON, but not a notebook.") from error


def _plain_cell(cell: dict[str, Any]) -> tuple[str, NotebookNode]:
    label = cell.get("metadata", {}).get("nbgrader", {}).get("grade_id") or cell.get("id")
    text = _valid_text("".join(cell["source"])).replace("\r\n", "\n")
    new = v4.new_code_cell if cell["cell_type"] == "code" else v4.new_markdown_cell
    return str(label), new(text)


def _assemble(
    submission: Submission, assignment: Assignment, cells: list[tuple[str, NotebookNode]]
) -> None:
    """Follow the model's order. A cell that the student added stays behind the one before it."""
    known = {cell.id for cell in assignment.model.cells}
    versions, added, last = defaultdict(list), defaultdict(list), None
    for label, cell in cells:
        if label in known:
            versions[last := label].append(cell)
        elif cell.source.strip():
            added[last].append(cell)
    wanted = [cell.id for cell in assignment.model.cells if is_solution(cell) or is_task(cell)]
    if not any(label in versions for label in wanted):
        reason = f"The notebook has none of the answer cells of {assignment.name}."
        raise _RejectedError("wrong notebook", f"{reason} Work in the copy that was handed out.")

    merged, edited = list(added[None]), []
    for model, blank in zip(assignment.model.cells, assignment.handout.cells, strict=True):
        theirs, cell = versions[model.id], deepcopy(model)
        changed = [each.source for each in theirs if not _same(each.source, blank.source)]
        if is_solution(model):
            cell.source = "\n\n".join(changed) or (blank.source if theirs else "")
        elif model.cell_type != "code":
            cell.source = blank.source
        elif not is_locked(model):
            cell.source = "\n\n".join(changed) or model.source
        elif any(_same(text, model.source) for text in changed):
            submission.problems["instructor's copy"] = "The file holds the hidden tests."
        elif changed or not theirs:
            seeds = SEED_LINE.findall("\n".join(changed))
            if seeds and seeds[0] != str(assignment.seed):
                reason = f"The copy has the class seed {seeds[0]}, and was run with"
                submission.problems["other seed"] = f"{reason} {assignment.seed}."
            reseeded = [SEED_LINE.sub(f"CLASS_SEED = {assignment.seed}", text) for text in changed]
            if not theirs or not all(_same(text, blank.source) for text in reseeded):
                edited.append(model)
        if is_question(model):
            more = [each.source for each in added[model.id]]
            submission.answers[model.id] = "\n\n".join(changed + more)
        merged += [cell, *added[model.id]]
    if edited:
        status = "edited tests" if any(map(is_test, edited)) else "edited given code"
        names = ", ".join(cell.id for cell in edited)
        submission.problems[status] = f"Changed or deleted: {names}. The originals were run."
    submission.notebook = v4.new_notebook()
    submission.notebook.cells = merged


def _same(first: str, second: str) -> bool:
    """Compare two cells, apart from the white space that editors change."""
    return "".join(first.split()) == "".join(second.split())
