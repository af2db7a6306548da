"""States a loss and its point as a request: from a formula, NumPy or PyTorch."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from localmass._model_replies import checked_pair
from localmass._parameters import as_list
from localmass._torch_loss import is_of_torch, torch_loss
from localmass._user_model import Evaluate, ModelFunctions, Points, UserModel
from localmass.v1.mass_index_pb2 import EstimateMassIndexRequest, Loss
from localmass.v1.measure_pb2 import LogDensity, Measure

# A name that is neither a function's nor a number's exponent.
_PARAMETER = re.compile(r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()")


def loss_request(
    loss: str | Callable[..., Any], at: Any, parameters: Sequence[str] | None
) -> tuple[EstimateMassIndexRequest, UserModel | None]:
    """The request, and the model that must outlive it."""
    if not isinstance(loss, str) and not callable(loss):
        raise TypeError(
            f"loss is {type(loss).__name__}; give a formula, a function or a module"
        )
    if not isinstance(loss, str) and (is_of_torch(loss) or is_of_torch(at)):
        if parameters is not None:
            raise ValueError("a PyTorch loss takes its parameters from at")
        return _of_function(*torch_loss(loss, at))

    names, center = _names_and_center(parameters, 0 if at is None else at)
    is_one_number = not isinstance(at, Mapping) and np.ndim(at) == 0
    if isinstance(loss, str):
        if names is None and not is_one_number:
            raise ValueError("give parameters, or at as a dict, to tell their order")
        if names is None:
            names = list(dict.fromkeys(_PARAMETER.findall(loss)))
        formula = Loss(formula=Loss.Expression(text=loss, parameters=names))
        return EstimateMassIndexRequest(loss=formula, center=center), None
    if names is None and is_one_number:
        raise ValueError("give at as a 1-D array, to tell the loss's dimension")
    if names is not None and is_one_number:
        center *= len(names)
    if names is not None and len(center) != len(names):
        raise ValueError(f"at has {len(center)} values for {len(names)} parameters")
    return _of_function(loss, center)


def _names_and_center(
    parameters: Sequence[str] | None, at: Any
) -> tuple[list[str] | None, list[float]]:
    # A string is a sequence too, of its letters.
    given = [parameters] if isinstance(parameters, str) else parameters
    if not isinstance(at, Mapping):
        return None if given is None else list(given), as_list("at", at)
    names = list(at if given is None else given)
    if set(names) != set(at):
        raise ValueError(f"at names {list(at)}, but the parameters are {names}")
    return names, as_list("at", [at[name] for name in names])


def _of_function(
    loss: Evaluate, center: list[float]
) -> tuple[EstimateMassIndexRequest, UserModel]:
    def minus_loss(points: Points) -> tuple[Points, Points]:
        shape = points.shape
        values, gradients = checked_pair(loss(points), shape, "the loss", "values")
        return -values, -gradients

    functions = ModelFunctions(minus_loss)
    density = LogDensity(model=functions.key, dimension=len(center))
    request = EstimateMassIndexRequest(loss=Loss(log_density=density), center=center)
    return request, UserModel(Measure(log_density=density), functions)
