"""The papers' quantities, and test densities whose answers are known."""
