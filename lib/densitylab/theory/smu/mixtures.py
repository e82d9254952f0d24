"""Finite scale mixtures of uniforms that serve as true densities in experiments."""

import numpy as np

from densitylab.common.inputs import as_integer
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
    >>> from densitylab.theory.smu.mixtures import quarter_circle
    >>> quarter_circle().pdf([[1, 1], [9, 9]]).round(4)
    array([0.0156, 0.    ])
    """
    angles = np.pi * np.arange(1, 401) / 800
    return SMUDensity(5 + 5 * np.column_stack([np.cos(angles), np.sin(angles)]), np.ones(400) / 400)


def staircase(steps: int, d: int) -> SMUDensity:
    """Build a density on the unit cube that falls in equal steps, on nested cubes.

    It is constant on each of ``1 + d * (steps - 1)`` rectangles, which serves as the m of
    Theorem 4.7 of Kim and Guntuboyina. One step gives the uniform density.

    Parameters
    ----------
    steps : int
        The number of atoms, at most a million. They are equally spaced on the diagonal.
    d : int
        The dimension, at most 20.

    Returns
    -------
    SMUDensity

    Examples
    --------
    >>> from densitylab.theory.smu.mixtures import staircase
    >>> staircase(3, 1).pdf([0.2, 0.5, 0.8])
    array([1.5, 1. , 0.5])
    """
    steps = as_integer(steps, "steps", at_least=1, at_most=10**6)
    d = as_integer(d, "d", at_least=1, at_most=20)
    sides = np.arange(1, steps + 1) / steps
    return SMUDensity(np.tile(sides[:, None], d), sides**d / np.sum(sides**d))
