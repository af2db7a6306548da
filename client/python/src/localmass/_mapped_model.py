"""What the frameworks share: a model that handles its own constraints."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

from localmass._layout import Layout
from localmass._log_density import start_draws
from localmass._sample import ReadWarning
from localmass._user_model import ModelFunctions, UserModel
from localmass.v1.measure_pb2 import LogDensity, Measure, Variable

# The limit of LogDensity.Mapping.
_MOST_VALUES = 20_000


def mapped_model(
    functions: ModelFunctions,
    dimension: int,
    parameters: Sequence[Variable],
    transformed: Sequence[Variable],
    start: Any,
) -> UserModel:
    mapping = LogDensity.Mapping(
        parameters=Layout(parameters).size,
        transformed_parameters=Layout(transformed).size,
    )
    density = LogDensity(
        model=functions.key,
        dimension=dimension,
        mapping=mapping,
        start=start_draws(start),
    )
    named = [each for each in (*parameters, *transformed) if each.name and _size(each)]
    return UserModel(Measure(log_density=density, variables=named), functions)


def check_parameters(names: Sequence[str], discrete: Sequence[str]) -> None:
    if discrete:
        raise ValueError(
            f"the model has discrete parameters, which have no gradient: "
            f"{', '.join(discrete)}; sum them out of its density"
        )
    if not names:
        raise ValueError("the model has no parameters")


def those_that_fit(
    parameters: Sequence[Variable], transformed: Sequence[Variable]
) -> list[Variable]:
    """Leaves out the largest transformed parameters, such as a mean for each datum."""
    excess = sum(map(_size, (*parameters, *transformed))) - _MOST_VALUES
    left_out = []
    for each in sorted(transformed, key=_size, reverse=True):
        if excess > 0:
            left_out.append(each.name)
            excess -= _size(each)
    if left_out:
        warnings.warn(
            f"Left out of the model, which may have {_MOST_VALUES:,} values: "
            f"{', '.join(left_out)}.",
            ReadWarning,
            stacklevel=3,
        )
    return [each for each in transformed if each.name not in left_out]


def _size(variable: Variable) -> int:
    return math.prod(variable.shape)
