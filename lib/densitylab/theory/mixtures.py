"""Finite scale mixtures of uniforms that serve as true densities in experiments."""

import numpy as np

from densitylab.smu.density import SMUDensity


def quarter_circle() -> SMUDensity:
    r"""Build the true density of Figures 1 and 2 of Kim and Guntuboyina.

    It has 400 atoms of equal weight at :math:`(5 + 5 \cos t_j, 5 + 5 \sin t_j)`, with
    :math:`t_j = \pi j / 800` for j from 1 to 400.

    Returns
    -------
    SMUDensity

    Examples
    --------
    >>> from densitylab.theory.mixtures import quarter_circle
    >>> quarter_circle().pdf([[1, 1], [9, 9]]).round(4)
    array([0.0156, 0.    ])
    """
    angles = np.pi * np.arange(1, 401) / 800
    return SMUDensity(5 + 5 * np.column_stack([np.cos(angles), np.sin(angles)]), np.ones(400) / 400)
