"""Measurements beside their peers and targets. Run them with ``python -m benchmarks``."""
