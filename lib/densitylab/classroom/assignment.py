"""An assignment's source, and the student copy that nbgrader makes from it."""

import logging
import re
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.nbgraderformat import MetadataValidator, ValidationError
from nbgrader.nbgraderformat.common import SchemaMismatchError
from nbgrader.utils import compute_checksum, is_grade, is_solution, is_task

from densitylab.classroom import DEFAULT_SOURCE, ClassroomError

DEFAULT_SEED = 1
SEED_LINE = re.compile(r"^CLASS_SEED *= *(\d+)", re.MULTILINE)

_NOT_A_NOTEBOOK = (ValueError, AttributeError, ValidationError)
_REGIONS = ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")
_RELEASE_STEPS = (
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ClearOutput,
    preprocessors.ComputeChecksums,
)
#: For nbgrader, which logs each fault before it raises it.
SILENT = logging.Logger(__name__, logging.CRITICAL)


@dataclass(frozen=True)
class Assignment:
    """One assignment with one class seed. Both notebooks have the same cells, by ``cell.id``."""

    name: str
    seed: int
    model: NotebookNode
    handout: NotebookNode

    @property
    def questions(self) -> dict[str, float]:
        """The points of each part that the instructor marks."""
        return {cell.id: points_of(cell) for cell in self.model.cells if is_question(cell)}

    @property
    def tests(self) -> dict[str, float]:
        """The points of each test cell."""
        return {cell.id: points_of(cell) for cell in self.model.cells if is_test(cell)}

    @property
    def points(self) -> float:
        """Full marks."""
        return sum(self.tests.values()) + sum(self.questions.values())


def is_test(cell: NotebookNode) -> bool:
    """Tell whether running the cell earns points."""
    return is_grade(cell) and not is_solution(cell)


def is_question(cell: NotebookNode) -> bool:
    """Tell whether the instructor marks the cell."""
    return is_task(cell) or (is_grade(cell) and is_solution(cell))


def points_of(cell: NotebookNode) -> float:
    """Return what a test or a question is worth."""
    return float(cell.metadata.nbgrader.points)


def assignment_names(source: Path) -> list[str]:
    """List the assignments in a folder."""
    names = sorted(path.stem for path in source.glob("*.ipynb") if not path.name.startswith("."))
    if not names:
        raise ClassroomError(
            f"There is no assignment in {source}. Run this in the repository's root, or name a "
            "folder of assignments with --source."
        )
    return names


def load_assignment(name: str, source: Path, seed: int) -> Assignment:
    """Read ``source/name.ipynb``, put in the class seed, and make the student copy."""
    if name not in (names := assignment_names(source)):
        raise ClassroomError(f"{source} has no assignment {name!r}. It has: {', '.join(names)}.")
    if seed < 0:
        raise ClassroomError(f"The class seed must be 0 or more, not {seed}.")
    path = source / f"{name}.ipynb"
    try:
        model = _with_seed(nbformat.reads(path.read_text("utf-8-sig"), 4), seed)
        return Assignment(name, seed, model, _student_copy(model))
    except (*_NOT_A_NOTEBOOK, RuntimeError, SchemaMismatchError) as error:
        raise ClassroomError(f"{path}: {getattr(error, 'message', error)}") from error


def write_student_copies(
    folder: str | Path, *, source: str | Path = DEFAULT_SOURCE, seed: int = DEFAULT_SEED
) -> list[Path]:
    """Write a copy of each assignment without its solutions, hidden tests and rubrics.

    Nothing is executed, and the same seed gives the same bytes.

    Parameters
    ----------
    folder : path
        Where to write. It is created if need be. Earlier student copies in it are replaced,
        unless someone has written answers into them.
    source : path
        The folder of assignments.
    seed : int
        The class seed.

    Returns
    -------
    list of Path
        The files, in alphabetical order.
    """
    folder, source = Path(folder), Path(source)
    copies = {
        folder / f"{name}.ipynb": load_assignment(name, source, seed).handout
        for name in assignment_names(source)
    }
    for path in copies:
        if path.exists() and not _is_blank_copy(path):
            raise ClassroomError(
                f"{path} exists, and is not a blank student copy. Choose another folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for path, handout in copies.items():
        path.write_bytes(nbformat.writes(handout).encode() + b"\n")
    return list(copies)


def _with_seed(notebook: NotebookNode, seed: int) -> NotebookNode:
    """Set the seed, drop the outputs, and give each cell an id that stays the same."""
    MetadataValidator().validate_nb(notebook)
    if not any(is_test(cell) or is_question(cell) for cell in notebook.cells):
        raise ValueError("No cell has points. Mark the cells with nbgrader's toolbar.")
    notebook.nbformat_minor = 5
    for number, cell in enumerate(notebook.cells, start=1):
        cell.id = cell.metadata.get("nbgrader", {}).get("grade_id") or f"cell-{number}"
        if cell.cell_type == "code":
            cell.source = SEED_LINE.sub(f"CLASS_SEED = {seed}", cell.source)
            cell.outputs, cell.execution_count = [], None
        # nbgrader would release a region whose opening line is misspelt.
        for region in _REGIONS:
            if cell.source.count(f"BEGIN {region}") != cell.source.count(f"END {region}"):
                raise ValueError(f"In cell {number}, BEGIN {region} and END {region} do not pair.")
    notebook.metadata.pop("widgets", None)
    return notebook


def _student_copy(model: NotebookNode) -> NotebookNode:
    handout = deepcopy(model)
    for step in _RELEASE_STEPS:
        handout, _ = step(log=SILENT).preprocess(handout, {})
    for cell in handout.cells:
        for name in list(cell.get("attachments", ())):
            if f"attachment:{name}" not in cell.source:  # a picture in a model answer
                del cell.attachments[name]
    return handout


def _is_blank_copy(path: Path) -> bool:
    try:
        cells = nbformat.reads(path.read_text("utf-8-sig"), 4).cells
    except _NOT_A_NOTEBOOK:
        return False
    marked = [cell for cell in cells if is_solution(cell) or is_grade(cell) or is_task(cell)]
    return bool(marked) and all(
        cell.metadata.nbgrader.get("checksum") == compute_checksum(cell) for cell in marked
    )
