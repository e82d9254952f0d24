import json
import re
from pathlib import Path

import pytest
from ledger import chapters, read_ledger, records_of

from densitylab.checks import CLAIMS
from densitylab.checks.records import METADATA_KEY

ROOT = Path(__file__).resolve().parents[2]
CHAPTERS = chapters(ROOT)
each_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=[path.stem for path in CHAPTERS])


def cells(path, kind):
    return [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == kind]


def text(path, kind):
    return "\n".join("".join(cell["source"]) for cell in cells(path, kind))


def test_every_notebook_is_in_the_book():
    others = {".ipynb_checkpoints", "assignments"}
    notebooks = ROOT.glob("notebooks/**/*.ipynb")
    found = {path for path in notebooks if not others & set(path.relative_to(ROOT).parts)}
    assert found == set(CHAPTERS)


@each_chapter
def test_outputs_are_stored_in_order_and_are_small(path):
    counts = [cell["execution_count"] for cell in cells(path, "code")]
    assert counts == list(range(1, len(counts) + 1))
    assert path.stat().st_size < 10**6


@each_chapter
def test_checks_are_compared_and_figures_are_described(path):
    for cell in cells(path, "code"):
        source, metadata = "".join(cell["source"]), cell["metadata"]
        if any(records_of(cell)):
            assert "nbval-check-output" in metadata.get("tags", []), source
        if any("image/png" in output.get("data", {}) for output in cell["outputs"]):
            assert metadata.get("mystnb", {}).get("image", {}).get("alt"), source


@each_chapter
def test_there_are_five_exercises_each_with_a_collapsed_solution(path):
    prose = text(path, "markdown")
    exercises = re.findall(r"\{exercise(?:-start)?\}.*\n:label: (\S+)", prose)
    assert len(exercises) >= 5
    assert exercises == re.findall(r"\{solution(?:-start)?\} (\S+)\n:class: dropdown", prose)


@each_chapter
def test_randomness_comes_from_the_one_line_that_other_seeds_replace(path):
    code = text(path, "code")
    assert re.findall(r"^.*(?:default_rng\(|\brng=)\d.*$", code, re.MULTILINE) in (
        [],
        ["rng = np.random.default_rng(1)"],
    )


def test_the_ledger_has_every_numbered_item_of_both_papers():
    assert [entry.id for entry in read_ledger(ROOT)] == list(CLAIMS)


def test_the_book_has_its_exercises_and_sliders():
    assert sum(text(path, "markdown").count("```{exercise") for path in CHAPTERS) >= 120
    assert sum("slider(" in text(path, "code") for path in CHAPTERS) >= 6
    assert [path.stem for path in CHAPTERS if "def try_" not in text(path, "code")] == []


def ledger_of(folder, *verdicts):
    records = [
        {"claim": "kg-lemma-3.1", "kind": "check" if verdict else "control", "verdict": verdict}
        for verdict in verdicts
    ]
    outputs = [{"metadata": {METADATA_KEY: record}} for record in records]
    (folder / "page.ipynb").write_text(json.dumps({"cells": [{"outputs": outputs}]}))
    (folder / "_toc.yml").write_text("root: page")
    return read_ledger(folder)


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [(["holds", "exact"], "holds"), (["corrected", "uninformative"], "corrected")],
)
def test_an_item_is_corrected_if_any_check_is_and_otherwise_the_weakest(
    tmp_path, verdicts, expected
):
    assert ledger_of(tmp_path, *verdicts, None) == [("kg-lemma-3.1", expected, "page.html", 2, 1)]


@pytest.mark.parametrize("verdict", ["exact", None])
def test_an_item_needs_both_a_check_and_a_control(tmp_path, verdict):
    with pytest.raises(ValueError, match="both a check and a control"):
        ledger_of(tmp_path, verdict)
