"""Scale mixtures of uniform densities (SMU) and their maximum likelihood estimator."""
