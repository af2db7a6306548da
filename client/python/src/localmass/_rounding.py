"""Unconstrains draws that miss their constraints, having been saved with few digits."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from localmass._layout import Layout
from localmass._user_model import Map, Points

Projection = Callable[[Points], None]

# What was rounded onto a bound moves this far inside, which float32 can still tell.
_MARGIN = 1e-6


def onto_simplex(values: Points) -> None:
    values[values == 0] = _MARGIN
    values /= values.sum(axis=-1, keepdims=True)


def onto_correlation_factor(values: Points) -> None:
    diagonal = np.arange(values.shape[-1])
    # A diagonal element enters the inverse transform through its square.
    values[..., diagonal, diagonal] = np.maximum(
        values[..., diagonal, diagonal], np.sqrt(_MARGIN)
    )
    values /= np.linalg.norm(values, axis=-1, keepdims=True)


def projection_for(constraint: Any, constraints: Any) -> Projection | None:
    """`constraints` is that module of NumPyro or of PyTorch, which are alike."""
    while hasattr(constraint, "base_constraint"):
        constraint = constraint.base_constraint
    if isinstance(constraint, type(constraints.simplex)):
        return onto_simplex
    if isinstance(constraint, type(constraints.corr_cholesky)):
        return onto_correlation_factor
    return None


def forgiving(
    unconstrain: Map, layout: Layout, projections: Mapping[str, Projection | None]
) -> Map:
    def project_and_unconstrain(rows: Points) -> Points:
        for name, values in layout.split(rows).items():
            if project := projections.get(name):
                project(values)
        points = np.asarray(unconstrain(rows), np.float64)
        # Bounds and ties are undone by logarithms, which give infinities.
        return np.where(np.isinf(points), -np.log(_MARGIN) * np.sign(points), points)

    return project_and_unconstrain
