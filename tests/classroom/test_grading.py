"""The commands, with real kernels. Most cases use a small private assignment."""

import csv
import io
import json
import os
import shutil
import unicodedata
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import nbformat
import psutil
import pytest
from nbformat import v4

from densitylab.classroom import execution, submissions
from densitylab.classroom.__main__ import main

SOURCE = Path(__file__).resolve().parents[2] / "notebooks" / "assignments"
DOUBLE, SQUARE = "def double(x): return 2 * x", "def square(x): return x * x"
RIGHT = {"double": DOUBLE, "square": SQUARE, "why": "Since $x < 2x$."}
MARK = "why (of 4)"


def cell(kind, label, text, points=None):
    flags = {"grade": points is not None, "solution": kind in ("task", "answer")}
    flags |= {"locked": not flags["solution"], "grade_id": label, "schema_version": 3}
    new = v4.new_markdown_cell if kind == "answer" else v4.new_code_cell
    return new(text, metadata={"nbgrader": flags | ({"points": points} if points else {})})


def write_source(folder, hidden="assert double(-31337) == -62674, 'secret'"):
    cells = [
        cell("given", "seed", "CLASS_SEED = 1"),
        cell("task", "double", DOUBLE),
        cell("test", "one", "assert double(2) == 4", 1),
        cell("test", "two", f"# BEGIN HIDDEN TESTS\n{hidden}\n# END HIDDEN TESTS", 2),
        cell("task", "square", SQUARE),
        cell("test", "three", "assert square(CLASS_SEED) == CLASS_SEED**2", 3),
        v4.new_markdown_cell("Why?"),
        cell("answer", "why", "Because. The rubric is confidential.", 4),
    ]
    folder.mkdir(exist_ok=True)
    nbformat.write(v4.new_notebook(cells=cells), folder / "tiny.ipynb")


def run(*arguments):
    with redirect_stdout(io.StringIO()) as output:
        status = main(list(map(str, arguments)))
    return status, output.getvalue()


def release(root):
    return run("release", root / "handouts", "--source", root / "source", "--seed", 7)[0]


def grade(root, *options):
    common = ["--source", root / "source", "--out", root / "out", "--seed", 7, "--timeout", 4]
    return run("grade", "tiny", root / "in", *common, "--jobs", 3, *options)


def hand_in(root, name, change=lambda cells: None, **answers):
    notebook = json.loads((root / "handouts" / "tiny.ipynb").read_bytes())
    for each in notebook["cells"]:
        each["source"] = answers.get(each["id"], each["source"])
    change(notebook["cells"])
    path = root / "in" / f"{name}.ipynb"
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(json.dumps(notebook))
    return path


def rows(root, delimiter=","):
    with (root / "out" / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file, delimiter=delimiter)}


def save(root, table, encoding="utf-8-sig", delimiter=",", above=""):
    with (root / "out" / "grades.csv").open("w", encoding=encoding, newline="") as file:
        columns = list(dict.fromkeys(column for row in table.values() for column in row))
        file.write(above)
        writer = csv.DictWriter(file, columns[::-1], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(reversed(table.values()))


def enter(root, student, values):
    table = rows(root)
    table[student] |= values
    save(root, table)


def page(root, name):
    return (root / "out" / "feedback" / f"{name}.html").read_text("utf-8").split("<script>")[0]


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def new_course(root):
    write_source(root / "source")
    assert release(root) == 0


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    root = tmp_path_factory.mktemp("troubled class")
    new_course(root)
    folder, pids = root / "in", root / "pids"
    spawn = (
        "import os, subprocess, sys\n"
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(100)'])\n"
        f"with open({str(pids)!r}, 'a') as file: print(os.getpid(), child.pid, file=file)\n"
    )
    loop = "def double(x):\n    while x < 0: print('on' * 999)\n    return 2 * x"
    warn = "import warnings\ndef double(x): warnings.warn('careful'); return 2 * x"
    helper = {"cell_type": "code", "source": "factor = 2"}

    def strip_metadata(cells):
        for each in cells:
            each["metadata"] = {}

    def tamper(cells):
        cells[2]["source"], cells[2]["metadata"]["nbgrader"]["points"] = "pass", 99
        del cells[5]

    for name in ("good", unicodedata.normalize("NFD", "Zoë Núñez"), "=1+1", "007", "good (1)"):
        hand_in(root, name, **RIGHT)
    hand_in(root, "folder/tiny", **RIGHT)
    hand_in(root, "folder/.ipynb_checkpoints/tiny-checkpoint")
    hand_in(root, "blank")
    hand_in(root, "loops", **RIGHT | {"double": spawn + loop})
    hand_in(root, "crashes", **RIGHT | {"double": spawn + "os._exit(1)"})
    hand_in(root, "exits", **RIGHT | {"double": "exit()"})
    hand_in(root, "typo", **RIGHT | {"double": "def double(x) return"})
    hand_in(root, "warns", **RIGHT | {"double": warn})
    hand_in(root, "edits", tamper, double="def double(x): print(x); return 0")
    hand_in(root, "stripped", strip_metadata, **RIGHT)
    hand_in(root, "last year", **RIGHT, seed="CLASS_SEED = 6")
    uses_helper = RIGHT | {"double": "def double(x, f=factor): return f * x"}
    hand_in(root, "helper", lambda cells: cells.insert(1, helper), **uses_helper)
    hand_in(root, "Tom &amp; Jo", **RIGHT | {"why": "<b>bold</b> $<i>$"})
    hand_in(root, "twice/first", **RIGHT)
    hand_in(root, "twice/second", **RIGHT)
    (folder / "cut.ipynb").write_bytes((folder / "good.ipynb").read_bytes()[:200])
    (folder / "list.ipynb").write_text("[1, 2]")
    (folder / "empty.ipynb").touch()
    (folder / "scan.pdf").write_text("%PDF")
    (folder / ".DS_Store").touch()
    (folder / "huge.ipynb").write_bytes(b" " * (submissions.MAX_MEGABYTES + 1) * 10**6)
    shutil.copy(SOURCE / "rate.ipynb", folder / "other.ipynb")
    before = contents(folder)
    status, output = grade(root)
    assert status == 0
    return SimpleNamespace(root=root, output=output, before=before, pids=pids)


EXPECTED = {
    "good": ("ok", "6"),
    "good (1)": ("ok", "6"),
    "Zoë Núñez": ("ok", "6"),
    "'=1+1": ("ok", "6"),
    "'007": ("ok", "6"),
    "Tom &amp; Jo": ("ok", "6"),
    "folder": ("ok", "6"),
    "warns": ("ok", "6"),
    "stripped": ("ok", "6"),
    "helper": ("ok", "6"),
    "last year": ("other seed", "6"),
    "blank": ("blank", "0"),
    "loops": ("timed out", "4"),
    "crashes": ("crashed", "3"),
    "exits": ("crashed", "3"),
    "typo": ("error", "3"),
    "edits": ("edited tests", "0"),
    "twice": ("duplicate", "0"),
    "huge": ("too large", "0"),
    "other": ("wrong notebook", "0"),
    **dict.fromkeys(["cut", "list", "empty", "scan"], ("unreadable", "0")),
}


def test_each_submission_gets_its_own_line_and_the_points_that_it_earned(troubled):
    table = rows(troubled.root)
    assert {name: (row["status"], row["total"]) for name, row in table.items()} == EXPECTED
    for name, (status, _) in EXPECTED.items():
        start = f"{name.removeprefix(chr(39))}  "
        assert sum(s.startswith(start) and status in s for s in troubled.output.splitlines()) == 1
    assert "not valid JSON" in table["cut"]["notes"]
    assert "one, three" in table["edits"]["notes"]
    assert "second file from good" in table["good (1)"]["notes"]


def test_submissions_are_untouched_and_no_process_is_left(troubled):
    assert contents(troubled.root / "in") == troubled.before
    started = set(map(int, troubled.pids.read_text().split()))
    assert len(started) == 6
    for process in psutil.process_iter(["status"]):
        assert process.pid not in started or process.info["status"] == psutil.STATUS_ZOMBIE


def test_names_and_answers_stay_text(troubled):
    assert (troubled.root / "out" / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    text = page(troubled.root, "Tom &amp; Jo")
    assert "<h1>Tom &amp;amp; Jo" in text
    assert "<b>" not in text
    assert "<i>" not in text


def test_feedback_keeps_the_secrets_and_names_nobody_else(troubled):
    for path in (troubled.root / "out" / "feedback").iterdir():
        text = page(troubled.root, path.stem)
        assert not any(secret in text for secret in ("31337", "secret", "confidential", "same as"))
    assert "A result was wrong" in page(troubled.root, "edits")
    assert "confidential" in (troubled.root / "out" / "marking.html").read_text("utf-8")


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    root = tmp_path_factory.mktemp("graded")
    new_course(root)
    for name in ("Zoë", "007"):
        hand_in(root, name, **RIGHT)
    assert grade(root)[0] == 0
    return root


@pytest.fixture
def course(graded_once, tmp_path):
    return shutil.copytree(graded_once, tmp_path / "course")


def test_marks_and_added_columns_survive_and_nothing_runs_again(course, monkeypatch):
    monkeypatch.setattr(execution, "_Kernel", None)
    entered = {
        MARK: "2.5",
        "why comment": "Fair, <but>\nshort",
        "adjustment": "-1",
        "Lab Group": "B",
    }
    enter(course, "Zoë", entered)
    for _ in range(2):
        assert grade(course)[0] == 0
        assert rows(course)["Zoë"].items() >= (entered | {"total": "7.5", "to mark": "0"}).items()
    assert rows(course)["'007"]["to mark"] == "1"
    assert "Fair, &lt;but&gt;" in page(course, "Zoë")
    assert "7.5 of 10 points." in page(course, "Zoë")
    assert any((course / "out" / "backups").iterdir())


@pytest.mark.parametrize(
    ("encoding", "delimiter", "mark", "above"),
    [("cp1252", ";", "2,5", ""), ("utf-16", "\t", "2.5", ""), ("utf-8", ",", " 2.50", "Marks\n\n")],
)
def test_marks_survive_a_spreadsheet(course, encoding, delimiter, mark, above):
    table = rows(course)
    table["Zoë"][MARK] = mark
    table["'007"] |= {"student": "007", MARK: "4"}
    save(course, table, encoding, delimiter, above)
    assert grade(course)[0] == 0
    totals = {name: row["total"] for name, row in rows(course, delimiter).items()}
    assert totals == {"Zoë": "8,5" if delimiter == ";" else "8.5", "'007": "10"}


def test_a_resubmission_keeps_its_mark_and_is_flagged_until_the_flag_is_cleared(course):
    enter(course, "Zoë", {MARK: "3"})
    hand_in(course, "Zoë", **RIGHT | {"why": "Second thoughts."})
    for _ in range(2):
        assert "why changed after it was marked" in grade(course)[1]
        assert rows(course)["Zoë"]["total"] == "9"
    enter(course, "Zoë", {"look again": ""})
    assert "changed" not in grade(course)[1]


def test_a_mark_outlives_a_missing_or_broken_file(course):
    enter(course, "Zoë", {MARK: "3"})
    (course / "in" / "Zoë.ipynb").unlink()
    grade(course)
    assert rows(course)["Zoë"]["status"] == "no file"
    (course / "in" / "Zoë.ipynb").write_text("{")
    grade(course)
    hand_in(course, "Zoë", **RIGHT)
    grade(course)
    assert rows(course)["Zoë"]["total"] == "9"


def test_a_renamed_column_and_a_row_of_sums_are_kept_and_reported(course):
    table = rows(course)
    for row in table.values():
        row["Mine"] = row.pop(MARK) or "3"
    save(course, table | {"sum": {"student": "Sum", "adjustment": "99"}})
    status, output = grade(course)
    assert status == 0
    assert f"were added: {MARK}." in output
    assert "Sum has a row in the sheet but no file" in output
    assert (rows(course)["Zoë"]["Mine"], rows(course)["Sum"]["adjustment"]) == ("3", "99")


def test_a_total_that_was_typed_over_is_reported(course):
    enter(course, "Zoë", {"total": "9.5"})
    grade(course)
    assert "9.5 was typed under total" in rows(course)["Zoë"]["look again"]


@pytest.mark.parametrize("mark", ["5", "-1", "good", "nan", "3/4", "02-May"])
def test_a_bad_mark_is_named_and_the_sheet_is_left_alone(course, mark, capsys):
    enter(course, "Zoë", {MARK: mark})
    before = contents(course / "out")
    assert grade(course)[0] == 1
    assert f"Zoë has {mark!r} under {MARK!r}" in capsys.readouterr().err
    assert contents(course / "out") == before


def test_hidden_tests_are_shown_on_request_only(course):
    grade(course, "--show-hidden-tests")
    assert "31337" in page(course, "Zoë")
    grade(course)
    assert "31337" not in page(course, "Zoë")


def test_nobody_is_graded_if_the_model_fails(course, capsys):
    write_source(course / "source", hidden="assert double(1) == 3")
    assert grade(course)[0] == 1
    assert "model solution fails in the cell two" in capsys.readouterr().err


def test_results_go_neither_among_the_submissions_nor_over_another_assignments(course, capsys):
    assert grade(course, "--out", course / "in" / "out")[0] == 1
    assert "among the submissions" in capsys.readouterr().err
    assert run(
        "grade", "rate", course / "in", "--seed=7", "--source", SOURCE, "--out", course / "out"
    )[0]
    assert "holds the results of tiny" in capsys.readouterr().err


def test_release_overwrites_neither_the_source_nor_answers(course, capsys):
    before = contents(course / "source")
    assert run("release", course / "source", "--source", course / "source", "--seed", 7)[0] == 1
    assert contents(course / "source") == before
    os.replace(course / "in" / "Zoë.ipynb", course / "handouts" / "tiny.ipynb")
    assert release(course) == 1
    assert "not a blank student copy" in capsys.readouterr().err


def test_a_misspelt_marker_stops_the_release(course, capsys):
    path = course / "source" / "tiny.ipynb"
    path.write_text(path.read_text().replace("BEGIN HIDDEN TESTS", "BEGIN HIDDEN TEST"))
    assert release(course) == 1
    assert "do not pair" in capsys.readouterr().err


def test_a_real_assignment_gives_the_model_full_marks_and_a_blank_copy_none(tmp_path):
    common = ["--source", SOURCE, "--seed", 1]
    run("release", tmp_path / "handouts", *common)
    (tmp_path / "in").mkdir()
    shutil.copy(tmp_path / "handouts" / "grenander.ipynb", tmp_path / "in" / "blank.ipynb")
    shutil.copy(SOURCE / "grenander.ipynb", tmp_path / "in" / "model.ipynb")
    borrowed = (SOURCE / "grenander.ipynb").read_text("utf-8")
    borrowed = borrowed.replace("drops * knots,", "dl.SMUDensity(knots, drops * knots).weights,")
    (tmp_path / "in" / "borrows.ipynb").write_text(borrowed, "utf-8")
    command = ["grade", "grenander", tmp_path / "in", "--out", tmp_path / "out", *common]
    assert run(*command)[0] == 0
    assert rows(tmp_path)["model"]["tests"] == "35"
    assert rows(tmp_path)["model"]["status"] == "instructor's copy"
    enter(tmp_path, "model", {name: "5" for name in rows(tmp_path)["model"] if "(of 5)" in name})
    assert run(*command)[0] == 0
    totals = {name: (row["total"], row["to mark"]) for name, row in rows(tmp_path).items()}
    assert totals == {"model": ("50", "0"), "blank": ("0", "0"), "borrows": ("28", "3")}
    assert "calls a library" in rows(tmp_path)["borrows"]["status"]
    assert "data:image/png" in page(tmp_path, "model")
