"""WAIC and cross-validation, against R's loo."""
