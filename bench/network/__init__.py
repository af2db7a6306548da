"""Pooled weights, against SciPy."""
