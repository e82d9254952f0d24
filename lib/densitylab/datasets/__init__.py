"""Real data that comes with the library. ``data/CREDITS.md`` gives the sources and licences."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = [
    "faithful",
    "golub_label_counts",
    "golub_pvalues",
    "golub_shuffled_pvalues",
    "hedenfalk_pvalues",
]

_FOLDER = Path(__file__).with_name("data")


def golub_pvalues() -> DataFrame:
    """Load two p-values for each probe of the leukaemia study of Golub et al. (1999).

    Both come from two-sided Welch tests on the raw readings of 72 patients.

    Returns
    -------
    pandas.DataFrame
        7129 rows, indexed by probe. ``subtype`` compares the diagnoses ALL and AML, and
        ``tissue`` compares samples of bone marrow and of blood.

    Examples
    --------
    >>> import densitylab as dl
    >>> dl.datasets.golub_pvalues().shape
    (7129, 2)
    """
    return _read("golub_pvalues.csv", index="probe")


def golub_shuffled_pvalues() -> DataFrame:
    """Load the leukaemia study's tissue p-values, recomputed with the tissue labels shuffled.

    Labels move only among patients of one subtype. A shuffle breaks the link between tissue and
    expression, and keeps the dependence between genes.

    Returns
    -------
    pandas.DataFrame
        7129 rows, indexed by probe, and a column for each of 40 shuffles, in single precision.

    Examples
    --------
    >>> import densitylab as dl
    >>> dl.datasets.golub_shuffled_pvalues().shape
    (7129, 40)
    """
    from pandas import DataFrame

    return DataFrame(np.load(_FOLDER / "golub_shuffled_pvalues.npy"), index=golub_pvalues().index)


def golub_label_counts() -> DataFrame:
    """Load the number of patients in the leukaemia study, by subtype and tissue.

    Returns
    -------
    pandas.DataFrame
        Rows ALL and AML; columns BM (bone marrow) and PB (peripheral blood).

    Examples
    --------
    >>> import densitylab as dl
    >>> dl.datasets.golub_label_counts().sum().to_dict()
    {'BM': 62, 'PB': 10}
    """
    return _read("golub_label_counts.csv", index="subtype")


def hedenfalk_pvalues() -> DataFrame:
    """Load the p-values of the breast cancer study of Hedenfalk et al. (2001).

    Returns
    -------
    pandas.DataFrame
        3170 genes. ``abs_t`` is the absolute t statistic that compares BRCA1 and BRCA2 tumours,
        and ``p`` its permutation p-value, from Storey and Tibshirani (2003).

    Examples
    --------
    >>> import densitylab as dl
    >>> dl.datasets.hedenfalk_pvalues().shape
    (3170, 2)
    """
    return _read("hedenfalk_pvalues.csv")


def faithful() -> DataFrame:
    """Load 272 eruptions of the Old Faithful geyser, in the version of Härdle (1991).

    Returns
    -------
    pandas.DataFrame
        The length of each eruption and the wait for the next, in minutes, heavily rounded.

    Examples
    --------
    >>> import densitylab as dl
    >>> list(dl.datasets.faithful().columns)
    ['eruptions', 'waiting']
    """
    return _read("faithful.csv")


def _read(file: str, index: str | None = None) -> DataFrame:
    from pandas import read_csv

    return read_csv(_FOLDER / file, index_col=index)
