"""A model's MAP and Laplace approximation, against SciPy."""
