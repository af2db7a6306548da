"""A small Bayesian regression network."""
