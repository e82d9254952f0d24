"""A Sphinx extension for readers who want to run a chapter: a wheel, and launch buttons."""

import re
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from docutils.nodes import Node
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.docutils import SphinxDirective

WHEEL = f"densitylab-{version('densitylab')}-py3-none-any.whl"
INSTALL_LINE_END = "in a copy of the repository.*"


def add_buttons(_: Sphinx, config: Config) -> None:
    """Switch on Binder, Colab and the link to the source, if the repository is public."""
    if address := config.public_repository.rstrip("/").removesuffix(".git"):
        if not re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+", address):
            raise ValueError("public_repository must be https://github.com/OWNER/NAME, or empty.")
        config.public_repository = address
        config.html_theme_options |= {
            "repository_url": address,
            "repository_branch": "main",
            "use_repository_button": True,
            "launch_buttons": {
                "binderhub_url": "https://mybinder.org",
                "colab_url": "https://colab.research.google.com",
                "notebook_interface": "jupyterlab",
            },
        }


def link_the_install_line(_app: Sphinx, _name: str, source: list[str]) -> None:
    """On the site, point from each chapter's note on installing to the page with the other ways."""
    longer = INSTALL_LINE_END.replace(".*", ", or {doc}`without one </book/running>`.*")
    source[0] = source[0].replace(INSTALL_LINE_END, longer)


class InstallCommands(SphinxDirective):
    """The ways to install that depend on the version, or on the public repository."""

    def run(self) -> list[Node]:
        """Write them in Markdown, and parse that."""
        text = (
            f'Download the library from this site, <a href="../{WHEEL}">as a wheel</a>, and in the '
            f'same folder run:\n\n```bash\npip install "./{WHEEL}[notebooks]"\n```\n'
        )
        if address := self.config.public_repository:
            text += (
                "\nThe rocket at the top of a chapter opens it on Binder, where the library is "
                "installed already, or on Colab. On Colab, first run this in a new cell:\n\n"
                f'```text\n%pip install "densitylab[reference] @ git+{address}"\n```\n'
            )
        return self.parse_text_to_nodes(text)


def build_wheel(app: Sphinx, error: Exception | None) -> None:
    """Build the library's wheel into the site, from a copy so that the checkout stays clean."""
    if error is None and app.builder.format == "html":
        with TemporaryDirectory() as folder:
            leftovers = shutil.ignore_patterns("__pycache__", "*.egg-info")
            shutil.copytree(app.srcdir / "lib", Path(folder, "lib"), ignore=leftovers)
            for name in ("pyproject.toml", "README.md", "LICENSE"):
                shutil.copy(app.srcdir / name, folder)
            options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
            command = [sys.executable, "-m", "pip", "wheel", *options, "-w", app.outdir, folder]
            subprocess.run(command, check=True)


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the setting and the directive."""
    app.add_config_value("public_repository", "", "env")
    app.add_directive("install-commands", InstallCommands)
    app.connect("config-inited", add_buttons)
    app.connect("source-read", link_the_install_line)
    app.connect("build-finished", build_wheel)
    return {"parallel_read_safe": True}
