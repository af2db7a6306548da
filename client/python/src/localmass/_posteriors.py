"""Builds posteriors and their factors. The server checks their values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from localmass._distributions import as_known, is_dict_of_laws
from localmass._parameters import as_list, as_matrix
from localmass._sources import Built
from localmass._user_model import message_of
from localmass.v1 import measure_pb2 as schema
from localmass.v1.measure_pb2 import Factor, Measure

_FAMILIES = {
    "gaussian": schema.Regression.FAMILY_GAUSSIAN,
    "logistic": schema.Regression.FAMILY_LOGISTIC,
    "poisson": schema.Regression.FAMILY_POISSON,
}


def _names(parameters: Sequence[str]) -> list[str]:
    # A string is a sequence too, of its letters.
    return [parameters] if isinstance(parameters, str) else list(parameters)


def posterior(prior: Built, factors: Factor | Iterable[Factor]) -> Measure:
    """The prior times the factors, normalised. A one-value prior stretches."""
    if isinstance(factors, Factor):
        factors = [factors]
    factors = list(factors)
    if not is_dict_of_laws(prior):
        made = schema.Posterior(prior=message_of(as_known(prior)), factors=factors)
        return Measure(posterior=made)
    known = as_known(_in_order_of_parameters(prior, factors))
    made = schema.Posterior(prior=known, factors=factors)
    return Measure(posterior=made, variables=known.variables)


def _in_order_of_parameters(laws: Any, factors: Sequence[Factor]) -> Any:
    """The server pairs a formula's parameters with the prior's coordinates in order."""
    for factor in factors:
        names = factor.formula.parameters or factor.constraint.inequality.parameters
        if names and set(names) != set(laws):
            raise ValueError(
                f"the prior names {list(laws)}, but the parameters are {list(names)}"
            )
        if names:
            return {name: laws[name] for name in names}
    return laws


def regression(
    family: Literal["gaussian", "logistic", "poisson"],
    design: ArrayLike,
    response: ArrayLike,
    noise_scale: float | None = None,
) -> Factor:
    """The likelihood of a regression on the design as it is, with no intercept."""
    if family not in _FAMILIES:
        raise ValueError(f"family is {family!r}; give one of {', '.join(_FAMILIES)}")
    return Factor(
        regression=schema.Regression(
            family=_FAMILIES[family],
            design=as_matrix("design", design),
            response=as_list("response", response),
            noise_scale=noise_scale,
        )
    )


def formula(
    log_likelihood: str,
    parameters: Sequence[str],
    data: Mapping[str, ArrayLike] | None = None,
) -> Factor:
    """A log-likelihood, summed over the rows of a data frame or a dict of columns.

    Only the columns that it names are read.
    """
    made = schema.Formula(log_likelihood=log_likelihood, parameters=_names(parameters))
    if data is not None:
        words = set(re.findall(r"\w+", log_likelihood))
        columns = {name: as_list(name, data[name]) for name in data if name in words}
        if not columns:
            raise ValueError(f"the formula uses none of the columns {list(data)}")
        lengths = {name: len(values) for name, values in columns.items()}
        if len(set(lengths.values())) != 1:
            raise ValueError(f"data has columns of lengths {lengths}; give one length")
        made.columns.extend(columns)
        made.data.CopyFrom(as_matrix("data", np.transpose(list(columns.values()))))
    return Factor(formula=made)


def power_log(center: ArrayLike, power: float, log_power: float = 0) -> Factor:
    """t^power log(e + 1/t)^log_power, at the distance t from the center."""
    return Factor(
        power_log=schema.PowerLog(
            center=as_list("center", center), power=power, log_power=log_power
        )
    )


def half_space(normal: ArrayLike, offset: float = 0, temperature: float = 0) -> Factor:
    """Keeps normal . w >= offset; a positive temperature softens the wall."""
    wall = schema.Constraint.HalfSpace(normal=as_list("normal", normal), offset=offset)
    return Factor(
        constraint=schema.Constraint(half_space=wall, temperature=temperature)
    )


def inequality(
    expression: str, parameters: Sequence[str], temperature: float = 0
) -> Factor:
    """Keeps expression >= 0; a positive temperature softens the wall."""
    wall = schema.Constraint.Inequality(
        expression=expression, parameters=_names(parameters)
    )
    return Factor(
        constraint=schema.Constraint(inequality=wall, temperature=temperature)
    )
