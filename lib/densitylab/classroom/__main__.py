"""The command ``densitylab-classroom``."""

import argparse
import io
import sys
from pathlib import Path

from densitylab.classroom import DEFAULT_SOURCE, DEFAULT_TIMEOUT, ClassroomError


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every console can print every name
    try:
        options.run(options)
    except ModuleNotFoundError as error:
        advice = 'In the repository, run: pip install ".[instructor]"'
        print(f"{error.name} is not installed. {advice}", file=sys.stderr)
    except (ClassroomError, OSError) as error:
        print(error, file=sys.stderr)
    except KeyboardInterrupt:
        print("Stopped. The same command will go on from here.", file=sys.stderr)
    else:
        return 0
    return 1


def _release(options: argparse.Namespace) -> None:
    from densitylab.classroom.assignment import write_student_copies

    paths = write_student_copies(options.folder, source=options.source, seed=options.seed)
    print(*paths, sep="\n")


def _grade(options: argparse.Namespace) -> None:
    from densitylab.classroom.assignment import load_assignment
    from densitylab.classroom.grading import grade_folder

    name = options.assignment.removesuffix(".ipynb")
    assignment = load_assignment(name, options.source, options.seed)
    results = options.out or Path("results", name)
    grades = grade_folder(
        assignment,
        options.submissions,
        results,
        timeout=options.timeout,
        jobs=options.jobs,
        show_hidden_tests=options.show_hidden_tests,
        separator=";" if options.semicolons else ",",
    )
    width = max(len(grade.submission.student) for grade in grades)
    for grade in grades:
        work = grade.submission
        notes = " ".join([*work.problems.values(), *work.remarks])
        line = f"{work.student:{width}} {grade.total:5g}/{assignment.points:g}  {work.status}"
        print(f"{line}. {notes}" if notes else line)
    print(f"\nGrades:   {results / 'grades.csv'}\nFeedback: {results / 'feedback'}")
    if unmarked := sum(grade.unmarked for grade in grades):
        print(
            f"Written answers to mark: {unmarked}. Read {results / 'marking.html'}, type the "
            "marks into grades.csv, and run this command again."
        )


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number above 0, not {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("densitylab-classroom", description="Set and grade work.")
    commands = parser.add_subparsers(required=True)

    release = commands.add_parser("release", help="write the student copies")
    release.set_defaults(run=_release)
    release.add_argument("folder", type=Path, help="where to write them")

    grade = commands.add_parser("grade", help="run the students' code, and grade it")
    grade.set_defaults(run=_grade)
    grade.add_argument("assignment", help="its name, such as grenander")
    grade.add_argument("submissions", type=Path, help="a folder with a notebook for each student")

    for command in (release, grade):
        command.add_argument("--seed", type=int, required=True, help="the class seed")
        command.add_argument(
            "--source",
            type=Path,
            default=DEFAULT_SOURCE,
            help="the folder of assignments (default: %(default)s)",
        )
    add = grade.add_argument
    add("--out", type=Path, help="the folder for the results (default: results/ASSIGNMENT)")
    add(
        "--timeout",
        type=_positive,
        default=DEFAULT_TIMEOUT,
        help="seconds for each cell (default: %(default)s)",
    )
    add("--jobs", type=_positive, help="notebooks to run at once (default: the cores, up to 8)")
    add("--show-hidden-tests", action="store_true", help="put the hidden tests in the feedback")
    add("--semicolons", action="store_true", help="start the sheet with ; and decimal commas")
    return parser


if __name__ == "__main__":
    sys.exit(main())
