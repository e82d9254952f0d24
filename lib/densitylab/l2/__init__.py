"""Estimates of a density's L2 norm: the rules of Cleanthous, Georgiadis and Lepski, and ours."""

from densitylab.l2.estimator import l2_norm
from densitylab.l2.result import L2Estimate

__all__ = ["L2Estimate", "l2_norm"]
