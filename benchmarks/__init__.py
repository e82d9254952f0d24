"""Measurements beside peers and beside sorting. Run them with ``python -m benchmarks``."""
