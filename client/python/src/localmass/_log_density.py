"""Makes a measure of a function that returns log densities and gradients."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from localmass._distributions import as_known
from localmass._draws import view_with_notes
from localmass._layout import Layout, Shapes, as_variables
from localmass._parameters import as_list
from localmass._sources import LargeMeasure
from localmass._user_model import Evaluate, ModelFunctions, UserModel, message_of
from localmass.v1.measure_pb2 import LogDensity, Measure

Bounds: TypeAlias = ArrayLike | Sequence[float | None] | Mapping[str, ArrayLike] | None


def log_density(
    function: Evaluate,
    start: Any,
    variables: Shapes | None = None,
    lower: Bounds = None,
    upper: Bounds = None,
) -> UserModel:
    """The measure whose log density, up to a constant, `function` gives.

    `function` takes an (n, d) array of points inside the bounds, and returns n values
    and their (n, d) gradients, with no Jacobian. NaN or infinity rejects a point.
    `start` is draws of all d parameters, however poor. `variables` names the columns,
    as {"mu": (), "theta": (8,)} or ["a", "b"], and defaults to those of `start`; with
    it, `start` may be None. A bound is one number, d of them, or a dict by variable.
    """
    if not callable(function):
        raise TypeError(f"function is {type(function).__name__}, and cannot be called")
    draws = start_draws(start)
    layout = layout_of(variables, draws)
    functions = ModelFunctions(function)
    density = LogDensity(
        model=functions.key,
        dimension=layout.size,
        lower=_bounds("lower", lower, -math.inf, layout),
        upper=_bounds("upper", upper, math.inf, layout),
        start=draws,
    )
    named = [each for each in layout.variables if each.name]
    return UserModel(Measure(log_density=density, variables=named), functions)


def start_draws(start: Any) -> Measure | None:
    if start is None:
        return None
    known = as_known(start)
    if not isinstance(known, Measure | LargeMeasure | UserModel):
        known, _ = view_with_notes(start)
    draws = message_of(known)
    if not draws.HasField("draws"):
        raise ValueError(f"start is {draws.WhichOneof('kind')}; it must be draws")
    return draws


def layout_of(variables: Shapes | None, start: Measure | None) -> Layout:
    """Columns without names are one variable, whose name is empty."""
    if variables is not None:
        return Layout(as_variables(variables))
    if start is None:
        raise ValueError("give start or variables, to tell the model's dimension")
    return Layout(start.variables or as_variables({"": start.draws.values.columns}))


def _bounds(name: str, bounds: Bounds, absent: float, layout: Layout) -> list[float]:
    if isinstance(bounds, Mapping):
        layout.check_names(name, bounds)
        parts = [
            _stretched(f"{name}[{variable!r}]", bounds.get(variable, absent), shape)
            for variable, shape in layout.shapes.items()
        ]
        return as_list(name, np.concatenate(parts))
    if isinstance(bounds, Sequence):
        return as_list(name, np.array([absent if b is None else b for b in bounds]))
    return [] if bounds is None else as_list(name, bounds)


def _stretched(name: str, bound: ArrayLike, shape: tuple[int, ...]) -> Any:
    try:
        return np.broadcast_to(bound, shape).ravel()
    except ValueError:
        raise ValueError(
            f"{name} has shape {np.shape(bound)}, but the variable has {shape}"
        ) from None
