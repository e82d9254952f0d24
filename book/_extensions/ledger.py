"""A Sphinx extension that makes the ledger page and ledger.json from the chapters' outputs."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from docutils.nodes import Node
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from sphinx_external_toc.parsing import parse_toc_yaml

from densitylab.checks import CLAIMS, VERDICTS
from densitylab.checks.records import METADATA_KEY


class Entry(NamedTuple):
    """One numbered item, as ledger.json gives it."""

    id: str
    verdict: str
    page: str
    checks: int
    controls: int


def chapters(root: Path) -> list[Path]:
    """List the notebooks in the table of contents."""
    paths = (root / f"{name}.ipynb" for name in parse_toc_yaml(root / "_toc.yml"))
    return [path for path in paths if path.exists()]


def records_of(cell: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Find the records in a cell's stored outputs."""
    for output in cell.get("outputs", []):
        if record := output.get("metadata", {}).get(METADATA_KEY):
            yield record


def read_ledger(root: Path) -> list[Entry]:
    """Sum up the records of each item that has any. Its page is the one with most of them."""
    records = [
        record | {"page": path.relative_to(root).with_suffix(".html").as_posix()}
        for path in chapters(root)
        for cell in json.loads(path.read_bytes())["cells"]
        for record in records_of(cell)
    ]
    entries = []
    for claim in CLAIMS:
        if own := [record for record in records if record["claim"] == claim]:
            verdicts = [record["verdict"] for record in own if record["kind"] == "check"]
            if not 0 < len(verdicts) < len(own):
                raise ValueError(f"{claim} needs both a check and a control.")
            page = Counter(record["page"] for record in own).most_common(1)[0][0]
            verdict = max(verdicts, key=list(VERDICTS).index)
            entries.append(Entry(claim, verdict, page, len(verdicts), len(own) - len(verdicts)))
    return entries


class LedgerTable(SphinxDirective):
    """The table of one paper's items. The argument is the prefix of their ids."""

    required_arguments = 1

    def run(self) -> list[Node]:
        """Write the table in Markdown, and parse it."""
        prefix = f"{self.arguments[0]}-"
        entries = [entry for entry in read_ledger(self.env.srcdir) if entry.id.startswith(prefix)]
        counts = Counter(entry.verdict for entry in entries)
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
        lines = [f"The verdicts on its {len(entries)} numbered items: {tally}.", ""]
        lines += ["| Item | Verdict | Chapter | Checks | Controls |", "|---|---|---|--:|--:|"]
        for claim, verdict, page, checks, controls in entries:
            link = f"{{doc}}`/{page.removesuffix('.html')}`"
            lines.append(f"| {CLAIMS[claim]} | {verdict} | {link} | {checks} | {controls} |")
        return self.parse_text_to_nodes("\n".join(lines))


class VerdictTable(SphinxDirective):
    """The meaning of each verdict."""

    def run(self) -> list[Node]:
        """Write the table in Markdown, and parse it."""
        rows = [f"| {verdict} | {meaning} |" for verdict, meaning in VERDICTS.items()]
        return self.parse_text_to_nodes("\n".join(["| Verdict | Meaning |", "|---|---|", *rows]))


def write_json(app: Sphinx, error: Exception | None) -> None:
    """Put ledger.json at the root of the site."""
    if error is None:
        entries = [entry._asdict() for entry in read_ledger(app.srcdir)]
        (app.outdir / "ledger.json").write_text(json.dumps(entries, indent=1))


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the directives. The ledger page is read at every build, since it has no source."""
    app.add_directive("ledger", LedgerTable)
    app.add_directive("verdicts", VerdictTable)
    app.connect("env-get-outdated", lambda *_: ["book/ledger"])
    app.connect("build-finished", write_json)
    return {"parallel_read_safe": True}
