"""Fitting a model, against SciPy."""
