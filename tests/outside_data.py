"""Data that may not be redistributed, read from a folder beside the checkout."""

from pathlib import Path

import pandas as pd
import pytest

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"


def outside_path(name):
    if not (FOLDER / name).exists():
        pytest.skip(f"{name} may not be redistributed, and there is no copy beside the checkout")
    return FOLDER / name


def read_outside(name):
    return pd.read_csv(outside_path(name))
