"""Join the tests' points with the marks that the instructor has entered."""

import hashlib
from dataclasses import dataclass
from typing import Any

from densitylab.classroom import ClassroomError
from densitylab.classroom.assignment import Assignment
from densitylab.classroom.sheet import (
    ADJUSTMENT,
    COMMENT,
    LOOK_AGAIN,
    Row,
    Sheet,
    as_number,
    as_text,
)
from densitylab.classroom.submissions import Submission, name_key

_COMPUTED = ("total", "tests", "written")


@dataclass(frozen=True)
class Grade:
    """One student's result. A question that still needs a mark has None."""

    submission: Submission
    marks: dict[str, float | None]
    comments: dict[str, str]
    adjustment: float
    comment: str

    @property
    def tests(self) -> float:
        """The points from the tests."""
        return sum(self.submission.scores.values())

    @property
    def written(self) -> float:
        """The marks so far."""
        return sum(mark or 0 for mark in self.marks.values())

    @property
    def total(self) -> float:
        """All points so far."""
        return self.tests + self.written + self.adjustment

    @property
    def unmarked(self) -> int:
        """The number of answers that still need a mark."""
        return sum(mark is None for mark in self.marks.values())


def prepare_columns(sheet: Sheet, assignment: Assignment) -> list[str]:
    """Add the columns that the sheet lacks, and return them."""
    columns = ["student", "status", "total", "out of", "tests", "written", "to mark"]
    for question, points in assignment.questions.items():
        column = _mark_column(question, points)
        for place, old in enumerate(sheet.columns):  # the question's points may have changed
            if old.startswith(f"{name_key(question)} (of ") and column not in sheet.columns:
                sheet.columns[place] = column
                for row in sheet.rows.values():
                    row[column] = row.pop(old)
        columns += [column, _comment_column(question)]
    columns += [ADJUSTMENT, COMMENT, LOOK_AGAIN, "notes"]
    if len(set(columns)) < len(columns):
        raise ClassroomError("Two questions have ids that differ only in case. Rename one.")
    missing = [column for column in columns if column not in sheet.columns]
    sheet.columns += missing
    return missing


def check_marks(sheet: Sheet, assignment: Assignment, submissions: list[Submission]) -> None:
    """Raise an error if a mark of one of these students cannot be read."""
    for submission in submissions:
        _grade(sheet, sheet.rows.get(_row_key(submission), {}), assignment, submission)


def update_sheet(
    sheet: Sheet, assignment: Assignment, submissions: list[Submission], memory: dict[str, Any]
) -> list[Grade]:
    """Set the grader's columns, and no others.

    `memory` holds what the last run showed for each student, and is brought up to date. A row
    whose file has gone keeps its marks.
    """
    present = {_row_key(each): each for each in submissions}
    for key in sheet.rows.keys() - present.keys():
        row = sheet.rows[key]
        row["student"] = as_text(row["student"].removeprefix("'"))
        row["status"] = "no file"
        row["notes"] = "No submission has this name now. The row is kept as it was."
    grades = []
    for key, submission in present.items():
        row, last = sheet.rows.setdefault(key, {}), memory.setdefault(key, {"answers": {}})
        row["student"] = as_text(submission.student)
        grade = _grade(sheet, row, assignment, submission)
        _flag_new_answers(row, assignment, submission, last["answers"])
        for column in _COMPUTED:
            typed = row.get(column, "").strip()
            value = getattr(grade, column)
            if typed and column in last and as_number(typed) not in last[column]:
                _flag(row, f"{typed} was typed under {column}: use {ADJUSTMENT}")
            # A spreadsheet that was left open may save the values of any earlier run.
            last[column] = sorted({*last.get(column, ()), round(value, 4)})
            row[column] = sheet.format(value)
        if flags := row.get(LOOK_AGAIN, "").strip().removeprefix("'"):
            submission.remarks.append(f"Look again: {flags}.")
        row["status"] = submission.status
        row["out of"] = sheet.format(assignment.points)
        row["to mark"] = str(grade.unmarked)
        row["notes"] = as_text(" ".join([*submission.problems.values(), *submission.remarks]))
        grades.append(grade)
    return grades


def _row_key(submission: Submission) -> str:
    return name_key(as_text(submission.student))


def _grade(sheet: Sheet, row: Row, assignment: Assignment, submission: Submission) -> Grade:
    marks, comments = {}, {}
    for question, points in assignment.questions.items():
        mark = sheet.number(row, _mark_column(question, points), 0, points)
        marks[question] = 0 if mark is None and not submission.answers.get(question) else mark
        comments[question] = row.get(_comment_column(question), "")
    adjustment = sheet.number(row, ADJUSTMENT, -assignment.points, assignment.points)
    return Grade(submission, marks, comments, adjustment or 0, row.get(COMMENT, ""))


def _flag_new_answers(
    row: Row, assignment: Assignment, submission: Submission, seen: dict[str, str]
) -> None:
    for question, answer in submission.answers.items():
        digest = hashlib.sha256(answer.encode()).hexdigest()[:16]
        marked = row.get(_mark_column(question, assignment.questions[question]), "").strip()
        if marked and seen.get(question, digest) != digest:
            _flag(row, f"{question} changed after it was marked")
        seen[question] = digest


def _flag(row: Row, remark: str) -> None:
    old = row.get(LOOK_AGAIN, "").strip().removeprefix("'")
    if remark not in old:
        row[LOOK_AGAIN] = as_text(f"{old}; {remark}" if old else remark)


def _mark_column(question: str, points: float) -> str:
    return f"{name_key(question)} (of {points:g})"


def _comment_column(question: str) -> str:
    return f"{name_key(question)} comment"
