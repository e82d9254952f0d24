"""Recompute the leukaemia statistics that ship in ``densitylab.datasets``.

The two inputs are exports of ``Golub_Merge`` from Bioconductor's golubEsets, with the patients
in the order of their numbers, 1 to 72.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

SHUFFLES = 40


def welch_pvalues(readings: np.ndarray, first_group: np.ndarray) -> np.ndarray:
    """Test each row for equal means in two groups of columns."""
    groups = readings[:, first_group], readings[:, ~first_group]
    return ttest_ind(*groups, axis=1, equal_var=False).pvalue


def shuffled_within(labels: np.ndarray, group: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Permute the labels inside `group`, and separately outside it."""
    result = labels.copy()
    for members in (group, ~group):
        result[members] = rng.permutation(labels[members])
    return result


def main() -> None:
    """Read the study's tables and write the three files of statistics."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("expression", help="CSV: a column 'probe', then one for each patient")
    parser.add_argument("samples", help="CSV: 'patient', 'subtype' (ALL, AML), 'tissue' (BM, PB)")
    parser.add_argument("folder", type=Path, help="where to write")
    arguments = parser.parse_args()

    expression = pd.read_csv(arguments.expression, index_col="probe")
    samples = pd.read_csv(arguments.samples, index_col="patient").loc[expression.columns.map(int)]
    readings = expression.to_numpy(float)
    lymphoid, marrow = (samples.subtype == "ALL").to_numpy(), (samples.tissue == "BM").to_numpy()

    tests = {
        "subtype": welch_pvalues(readings, lymphoid),
        "tissue": welch_pvalues(readings, marrow),
    }
    pd.DataFrame(tests, index=expression.index).to_csv(arguments.folder / "golub_pvalues.csv")
    pd.crosstab(samples.subtype, samples.tissue).to_csv(arguments.folder / "golub_label_counts.csv")
    rng = np.random.default_rng(0)
    null = [
        welch_pvalues(readings, shuffled_within(marrow, lymphoid, rng)) for _ in range(SHUFFLES)
    ]
    np.save(
        arguments.folder / "golub_shuffled_pvalues.npy", np.column_stack(null).astype("float32")
    )


if __name__ == "__main__":
    main()
