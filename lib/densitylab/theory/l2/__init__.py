"""The quantities of Cleanthous, Georgiadis and Lepski, and densities with known norms."""
