"""A Sphinx extension that offers the assignments' student copies for download."""

from docutils.nodes import Node
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from densitylab.classroom.assignment import write_student_copies

FOLDER = "_build/handouts"


class Handouts(SphinxDirective):
    """A list of links. The sources, which hold the solutions, never enter the site."""

    def run(self) -> list[Node]:
        """Write the copies, and parse the Markdown that links to them."""
        root = self.env.srcdir
        paths = write_student_copies(root / FOLDER, source=root / "notebooks" / "assignments")
        links = [f"- {{download}}`{path.name} </{FOLDER}/{path.name}>`" for path in paths]
        return self.parse_text_to_nodes("\n".join(links))


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the directive."""
    app.add_directive("handouts", Handouts)
    return {"parallel_read_safe": True}
