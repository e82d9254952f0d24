"""The CSV of grades, into which the instructor also types marks."""

import csv
import io
import math
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from bs4 import UnicodeDammit

from densitylab.classroom import ClassroomError
from densitylab.classroom.submissions import alphabetical, name_key

ADJUSTMENT, COMMENT, LOOK_AGAIN = "adjustment", "comment", "look again"

# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"[\W\d_]|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\W\d]*\d$",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)")

Row = dict[str, str]


@dataclass
class Sheet:
    """Rows by `name_key`. A cell that the grader does not set is written back as it was read."""

    path: Path
    separator: str = ","
    columns: list[str] = field(default_factory=list)
    rows: dict[str, Row] = field(default_factory=dict)
    headings: dict[str, str] = field(default_factory=dict)  # the columns as they were spelt

    def format(self, number: float | None) -> str:
        """Write a number. Where semicolons separate the cells, the decimal mark is a comma."""
        text = "" if number is None else f"{round(number, 4) + 0:g}"
        return text.replace(".", ",") if self.separator == ";" else text

    def number(self, row: Row, column: str, low: float, high: float) -> float | None:
        """Read a mark, or None from an empty cell."""
        if not (text := row.get(column, "").strip()):
            return None
        if not low <= (value := as_number(text)) <= high:
            raise ClassroomError(
                f"{self.path}: {row['student']} has {text!r} under {column!r}. Enter a number "
                f"from {low:g} to {high:g}, or leave it empty. The sheet was not changed."
            )
        return value

    def save(self) -> None:
        """Replace the file in one step, and keep the old one in ``backups`` beside it."""
        text = io.StringIO()
        writer = csv.DictWriter(text, self.columns, delimiter=self.separator)
        writer.writerow({column: self.headings.get(column) or column for column in self.columns})
        writer.writerows(self.rows[key] for key in sorted(self.rows, key=alphabetical))
        content = text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read accents
        if self.path.exists():
            if (old := self.path.read_bytes()) == content:
                return
            backups = self.path.with_name("backups")
            backups.mkdir(exist_ok=True)
            (backups / f"{datetime.now():%Y-%m-%d %H.%M.%S.%f}.csv").write_bytes(old)
        draft = self.path.with_suffix(".new")
        draft.write_bytes(content)
        try:
            draft.replace(self.path)
        except PermissionError as error:
            draft.unlink()
            raise ClassroomError(f"Close {self.path} in the spreadsheet, then retry.") from error


def as_text(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would not keep as text.

    Examples
    --------
    >>> print(*map(as_text, ["Zoë", "=1+1", "007", "March 3"]))
    Zoë '=1+1 '007 'March 3
    """
    text = re.sub(r"(?<=;)(?=[=+\-@])", " ", text)  # some spreadsheets split at semicolons
    return f"'{text}" if _NOT_TEXT.match(text) else text


def as_number(text: str) -> float:
    """Read a number with either decimal mark. Anything else is NaN."""
    text = text.strip().lstrip("'").replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan


def read_sheet(path: Path, separator: str = ",") -> Sheet:
    """Read the sheet as a spreadsheet has saved it, or start one with `separator`."""
    if not path.exists():
        return Sheet(path, separator)
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    for separator in ",;\t":
        try:
            table = list(csv.reader(io.StringIO(text or "", newline=""), delimiter=separator))
        except csv.Error:
            continue
        for start, line in enumerate(table):
            if "student" in map(name_key, line) and len(line) > 1:
                return _sheet(path, separator, table[start:])
    raise ClassroomError(
        f"{path} has no column 'student'. Save it as CSV with its headings, or restore it from "
        f"{path.with_name('backups')}."
    )


def _sheet(path: Path, separator: str, table: list[list[str]]) -> Sheet:
    header, *lines = table
    header += [""] * (max(map(len, table)) - len(header))
    places: dict[str, int] = {}
    for place, heading in enumerate(header):
        if heading.strip() or any("".join(line[place : place + 1]).strip() for line in lines):
            column = name_key(heading) or f"column {place + 1}"
            if places.setdefault(column, place) != place:
                raise ClassroomError(f"{path} has two columns {column!r}. Rename one.")
    headings = {column: header[place].strip() for column, place in places.items()}
    sheet = Sheet(path, separator, list(places), headings=headings)
    for line in lines:
        row = {column: "".join(line[place : place + 1]) for column, place in places.items()}
        if not "".join(line).strip():
            continue
        if not (key := name_key(row["student"])):
            raise ClassroomError(f"{path} has a row with no student: {separator.join(line)}")
        if sheet.rows.setdefault(key, row) is not row:
            raise ClassroomError(f"{path} has two rows for {row['student']}. Keep one.")
    return sheet
