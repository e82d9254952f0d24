"""A Sphinx extension that adapts the chapters to the PDF, where nothing can be unfolded."""

import json

from sphinx.application import Sphinx

from densitylab.checks.records import METADATA_KEY


def adapt(app: Sphinx, name: str, source: list[str]) -> None:
    """Leave out the plotting code that the site folds away, and print each check's numbers."""
    if app.builder.format != "latex" or not str(app.env.doc2path(name)).endswith(".ipynb"):
        return
    notebook = json.loads(source[0])
    for cell in notebook["cells"]:
        if "hide-input" in cell["metadata"].get("tags", []):
            cell["metadata"]["tags"] = ["remove-input"]
        for output in cell.get("outputs", []):
            if record := output.get("metadata", {}).get(METADATA_KEY):
                output["data"]["text/plain"] += f"\n  {record['details']}".splitlines(keepends=True)
    source[0] = json.dumps(notebook)


def setup(app: Sphinx) -> dict[str, bool]:
    """Connect the step."""
    app.connect("source-read", adapt)
    return {"parallel_read_safe": True}
