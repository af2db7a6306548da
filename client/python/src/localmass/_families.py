"""Builds measures of independent coordinates. The server checks their values.

A parameter is a number, a tensor of any shape and type, or a dict of them by name.
"""

import numpy as np

from localmass._parameters import Parameter, Parameters, PerCoordinate
from localmass._sources import Built, FamilySource
from localmass._tensors import Tensor, as_doubles
from localmass._user_model import message_of
from localmass._wire import merge_into
from localmass.v1.measure_pb2 import HardConcrete, Measure


def _family(kind: str, shared: Measure | None = None, **given: Parameter) -> Built:
    parameters = Parameters(given)
    if parameters.plain.keys() >= {"loc", "scale"}:
        _refuse_a_covariance(parameters.plain["loc"], parameters.plain["scale"])
    # Otherwise it stays `normal`, which every server knows.
    if kind == "normal" and parameters.has_zero("scale"):
        kind = "normal_or_atom"
    shared = Measure() if shared is None else shared
    family = getattr(shared, kind)
    family.SetInParent()
    columns = parameters.columns(dict.fromkeys(given, family))
    if parameters.is_flat and not columns:
        return shared
    return parameters.built(FamilySource(shared, columns, parameters.dimension))


def _refuse_a_covariance(loc: Tensor, scale: Tensor) -> None:
    """A mean would broadcast against its covariance, and give d * d coordinates."""
    side = len(scale) if scale.ndim == 2 else 0
    if side < 2 or scale.shape[1] != side or loc.ndim > 1:
        return
    # One row settles it for nearly every large matrix of scales.
    for count in (1, side):
        rows = as_doubles(scale[:count])
        variances = as_doubles(scale.diagonal())
        is_below = rows**2 < np.outer(variances[:count], variances)
        np.fill_diagonal(is_below, True)
        if not (is_below.all() and np.allclose(rows, as_doubles(scale.T[:count]))):
            return
    raise ValueError(
        f"scale has shape {scale.shape} and looks like a covariance; give that to "
        "localmass.gaussian, or give loc the same shape if these are scales"
    )


def normal(loc: Parameter = 0, scale: Parameter = 1) -> Built:
    """Independent normal coordinates; scale is the standard deviation, 0 an atom."""
    return _family("normal", loc=loc, scale=scale)


def laplace(loc: Parameter = 0, scale: Parameter = 1) -> Built:
    """Independent Laplace coordinates."""
    return _family("laplace", loc=loc, scale=scale)


def cauchy(loc: Parameter = 0, scale: Parameter = 1) -> Built:
    """Independent Cauchy coordinates."""
    return _family("cauchy", loc=loc, scale=scale)


def horseshoe(loc: Parameter = 0, scale: Parameter = 1) -> Built:
    """Independent normal coordinates, each with a half-Cauchy factor on its scale."""
    return _family("horseshoe", loc=loc, scale=scale)


def log_normal(loc: Parameter = 0, scale: Parameter = 1) -> Built:
    """Independent coordinates whose logarithms are normal(loc, scale)."""
    return _family("log_normal", loc=loc, scale=scale)


def student_t(dof: Parameter, loc: Parameter = 0, scale: Parameter = 1) -> Built:
    """Independent Student-t coordinates."""
    return _family("student_t", dof=dof, loc=loc, scale=scale)


def uniform(lower: Parameter, upper: Parameter) -> Built:
    """The uniform measure on a box."""
    return _family("uniform", lower=lower, upper=upper)


def gamma(shape: Parameter, rate: Parameter) -> Built:
    """Independent gamma coordinates, with mean shape / rate."""
    return _family("gamma", shape=shape, rate=rate)


def beta(alpha: Parameter, beta: Parameter) -> Built:
    """Independent beta coordinates."""
    return _family("beta", alpha=alpha, beta=beta)


def half_normal(scale: Parameter = 1) -> Built:
    """Independent coordinates, each the absolute value of a normal(0, scale)."""
    return _family("half_normal", scale=scale)


def half_cauchy(scale: Parameter = 1) -> Built:
    """Independent coordinates, each the absolute value of a cauchy(0, scale)."""
    return _family("half_cauchy", scale=scale)


def half_student_t(dof: Parameter, scale: Parameter = 1) -> Built:
    """Independent coordinates, each the absolute value of a centered Student-t."""
    return _family("half_student_t", dof=dof, scale=scale)


def exponential(rate: Parameter = 1) -> Built:
    """Independent exponential coordinates, with mean 1 / rate."""
    return _family("exponential", rate=rate)


def inverse_gamma(shape: Parameter, scale: Parameter) -> Built:
    """Independent coordinates whose reciprocals are gamma(shape, rate=scale)."""
    return _family("inverse_gamma", shape=shape, scale=scale)


def log_uniform(lower: Parameter, upper: Parameter) -> Built:
    """Independent coordinates whose logarithms are uniform; the ends are positive."""
    return _family("log_uniform", lower=lower, upper=upper)


def truncate(measure: Built, lower: Parameter | None, upper: Parameter | None) -> Built:
    made = Measure()
    inner = made.truncated.measure
    merge_into(inner, message_of(measure))
    made.variables.extend(inner.variables)
    del inner.variables[:]
    PerCoordinate("lower", lower, made.variables).add_to(made.truncated)
    PerCoordinate("upper", upper, made.variables).add_to(made.truncated)
    return made


def hard_concrete(
    logit: Parameter,
    scale: Parameter = 1,
    *,
    temperature: float | None = None,
    lower: float | None = None,
    upper: float | None = None,
) -> Built:
    """Hard-concrete gates times scale; measure.proto defines the other three."""
    gate = HardConcrete(temperature=temperature, lower=lower, upper=upper)
    return _family(
        "hard_concrete", Measure(hard_concrete=gate), logit=logit, scale=scale
    )


def atom(location: Parameter = 0) -> Built:
    """All mass at one point."""
    return _family("atom", location=location)
