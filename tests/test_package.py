import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def python(*arguments, cwd, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True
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
