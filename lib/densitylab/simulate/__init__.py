"""Monte Carlo studies that give the same numbers on any number of workers."""

from densitylab.common.monte_carlo import MonteCarloEstimate, mean_of
from densitylab.simulate.curve import Curve
from densitylab.simulate.runner import replicate, study

__all__ = ["Curve", "MonteCarloEstimate", "mean_of", "replicate", "study"]
