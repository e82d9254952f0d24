import ast
import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import densitylab as dl

ROOT = Path(__file__).resolve().parents[1]


def python(*arguments, cwd, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_importing_the_library_is_light(tmp_path):
    loaded = python("-c", "import sys, densitylab; print(*sys.modules)", cwd=tmp_path)
    assert not {"cvxpy", "matplotlib", "pandas", "sympy"} & set(loaded)


def test_a_wheel_fits_the_leukaemia_data_with_nowhere_to_cache(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "lib", source / "lib", ignore=shutil.ignore_patterns("*.egg-info"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    python("-m", "pip", "install", "--no-deps", "--no-compile", "-t", site, source, cwd=tmp_path)
    shutil.rmtree(source)
    assert (site / f"densitylab-{dl.__version__}.dist-info").exists()
    # A file in place of each cache folder stops even the superuser from writing there.
    for package in site.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    blocked = str(site / "densitylab" / "__pycache__")
    program = (
        "import densitylab as dl; dl.use_book_style();"
        "fit = dl.smu_mle(dl.datasets.golub_pvalues());"
        f"print(dl.__file__.startswith({str(site)!r}), round(fit.log_likelihood, 6))"
    )
    caches = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], blocked)
    assert python("-c", program, cwd=tmp_path, PYTHONPATH=str(site), **caches) == [
        "True",
        "0.667345",
    ]


def with_dependencies(requirements):
    for each in map(Requirement, requirements):
        if not each.marker or each.marker.evaluate({"extra": ""}):
            yield canonicalize_name(each.name)
            yield from with_dependencies(requires(each.name) or [])


EXAMPLES = """
import doctest, importlib, sys, warnings
sys.modules.update(dict.fromkeys(sys.argv[1].split(",")))
warnings.simplefilter("ignore")
flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
results = [doctest.testmod(importlib.import_module(m), optionflags=flags) for m in sys.argv[2:]]
print(sum(each.attempted for each in results), sum(each.failed for each in results))
"""


@pytest.fixture(scope="module")
def extras():
    """The installed modules that a plain installation lacks."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    plain = {"densitylab", *with_dependencies(project["dependencies"])}
    return [
        module
        for module, owners in packages_distributions().items()
        if plain.isdisjoint(map(canonicalize_name, owners))
    ]


def test_theory_imports_no_extra(extras):
    imported = set()
    for path in (ROOT / "lib" / "densitylab" / "theory").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {getattr(node, "module", each.name) for each in node.names}
    assert "numpy" in imported
    assert not {name.partition(".")[0] for name in imported} & set(extras)


def test_the_examples_of_the_reference_need_no_extra(tmp_path, extras):
    assert "IPython" in extras
    library = ROOT / "lib" / "densitylab"
    apart = {"classroom", "theory", "reference", "sklearn"}  # theory has a page of its own
    paths = [path.relative_to(library.parent).with_suffix("") for path in library.rglob("*.py")]
    names = [
        ".".join(path.parts).removesuffix(".__init__")
        for path in paths
        if apart.isdisjoint(path.parts)
    ]
    report = python(
        "-X", "utf8", "-c", EXAMPLES, ",".join(extras), *names, cwd=tmp_path, MPLBACKEND="Agg"
    )
    assert int(report[-2]) > 100
    assert report[-1] == "0", " ".join(report)


def test_the_source_distribution_has_the_whole_book_and_its_tests(tmp_path):
    leftovers = shutil.ignore_patterns(".git", ".venv", "_build", "build", ".*cache", "*.egg-info")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=leftovers)
    python("-c", "from setuptools.build_meta import *; build_sdist('..')", cwd=source)
    with tarfile.open(tmp_path / f"densitylab-{dl.__version__}.tar.gz") as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    wanted = ["notebooks/**/*.ipynb", "tests/**/*.py", "book/*.md", "scripts/*.py", "*.yml", "*.py"]
    files = {path.relative_to(source).as_posix() for each in wanted for path in source.glob(each)}
    assert {name for name in files if ".ipynb_checkpoints" not in name} <= packed
    assert not [name for name in packed if "__pycache__" in name]
