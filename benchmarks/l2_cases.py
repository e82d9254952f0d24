"""The densities on which the default rule of `l2_norm` is measured."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import sqrtm

from densitylab.common.types import Floats
from densitylab.theory.l2.densities import (
    KnownDensity,
    beta,
    independent,
    named,
    normal_mixture,
    student,
    transformed,
)
from densitylab.theory.l2.rough_densities import binary_digits

IRREGULAR = ("uniform", "lacunary 0.35", "lacunary 0.15")
PRODUCTS = ("normal", "exponentials", "claw and normal")
CLAW_DEVIATION = 0.755**0.5


class Case(NamedTuple):
    """A density, and the matrix that whitens it by its true scale."""

    density: KnownDensity
    whitening: Floats


def main_line_cases() -> dict[str, Case]:
    """List the 14 main densities on the line."""
    names = ["normal", "uniform", "exponential", "claw", "bimodal", "strongly skewed", "kurtotic"]
    names += ["smooth comb", "double claw", "cauchy", "lognormal", "far modes"]
    densities = {name: named(name) for name in names}
    densities["lacunary 0.35"] = binary_digits(0.35, 0.6)
    densities["lacunary 0.15"] = binary_digits(0.15, 0.4)
    return {name: Case(density, np.eye(1)) for name, density in densities.items()}


def held_out_line_cases() -> dict[str, Case]:
    """List six more, which were named before the rule was tuned and took no part in that."""
    names = ["laplace", "gamma 2", "outlier", "asymmetric claw", "discrete comb"]
    densities = {name: named(name) for name in names} | {"beta(2, 5)": beta(2, 5)}
    return {name: Case(density, np.eye(1)) for name, density in densities.items()}


def space_cases(d: int) -> dict[str, Case]:
    """List six densities in d dimensions."""
    identity, normals = np.eye(d), [named("normal")] * (d - 1)
    normal = independent(named("normal"), *normals)
    root = sqrtm(0.05 * identity + 0.95)
    # Unit normals centred at 0 and at (10, ..., 10). Their true scale is that of one cluster.
    two_modes = normal_mixture([(0.5, 0, 1), (0.5, 10 * d**0.5, 1)])
    onto_diagonal = -np.linalg.qr(np.ones((d, 1)), mode="complete").Q
    return {
        "normal": Case(normal, identity),
        "correlation 0.95": Case(transformed(normal, root), np.linalg.inv(root)),
        "exponentials": Case(independent(*[named("exponential")] * d), identity),
        "claw and normal": Case(
            independent(named("claw"), *normals), np.diag([1 / CLAW_DEVIATION] + [1] * (d - 1))
        ),
        "student 3": Case(student(3, dimension=d), identity),
        "two clusters": Case(
            transformed(independent(two_modes, *normals), onto_diagonal), identity
        ),
    }
