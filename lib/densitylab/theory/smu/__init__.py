"""The quantities of Kim and Guntuboyina, and true densities for their estimator."""
