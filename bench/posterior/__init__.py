"""A posterior's masses, against NumPy."""
