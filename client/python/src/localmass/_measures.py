"""Builds measures from numbers and arrays. The server checks their values."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from localmass._user_model import SameMeasure, derived_from, message_of
from localmass.v1 import measure_pb2 as schema
from localmass.v1.measure_pb2 import Measure


def _as_array(name: str, values: ArrayLike) -> NDArray[np.float64]:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not numbers: {error}") from None


def as_list(name: str, values: ArrayLike) -> list[float]:
    array = _as_array(name, values)
    # Flattening would take a covariance matrix for a list of scales.
    if array.ndim > 1:
        raise ValueError(
            f"{name} has shape {array.shape}; give a number or a 1-D array"
        )
    numbers: list[float] = array.ravel().tolist()
    return numbers


def as_matrix(name: str, values: ArrayLike) -> schema.Matrix:
    array = _as_array(name, values)
    if array.ndim != 2:
        raise ValueError(f"{name} has shape {array.shape}; give a 2-D array")
    rows, columns = array.shape
    return schema.Matrix(rows=rows, columns=columns, values=array.ravel().tolist())


def _family(kind: str, **parameters: ArrayLike) -> Measure:
    measure = Measure()
    family = getattr(measure, kind)
    family.SetInParent()
    for name, values in parameters.items():
        getattr(family, name).extend(as_list(name, values))
    return measure


def normal(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Measure:
    """Independent normal coordinates; scale is the standard deviation."""
    return _family("normal", loc=loc, scale=scale)


def laplace(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Measure:
    """Independent Laplace coordinates."""
    return _family("laplace", loc=loc, scale=scale)


def cauchy(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Measure:
    """Independent Cauchy coordinates."""
    return _family("cauchy", loc=loc, scale=scale)


def horseshoe(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Measure:
    """Independent normal coordinates, each with a half-Cauchy factor on its scale."""
    return _family("horseshoe", loc=loc, scale=scale)


def log_normal(loc: ArrayLike = 0, scale: ArrayLike = 1) -> Measure:
    """Independent coordinates whose logarithms are normal(loc, scale)."""
    return _family("log_normal", loc=loc, scale=scale)


def student_t(dof: ArrayLike, loc: ArrayLike = 0, scale: ArrayLike = 1) -> Measure:
    """Independent Student-t coordinates."""
    return _family("student_t", dof=dof, loc=loc, scale=scale)


def uniform(lower: ArrayLike, upper: ArrayLike) -> Measure:
    """The uniform measure on a box."""
    return _family("uniform", lower=lower, upper=upper)


def gamma(shape: ArrayLike, rate: ArrayLike) -> Measure:
    """Independent gamma coordinates, with mean shape / rate."""
    return _family("gamma", shape=shape, rate=rate)


def beta(alpha: ArrayLike, beta: ArrayLike) -> Measure:
    """Independent beta coordinates."""
    return _family("beta", alpha=alpha, beta=beta)


def spike_and_slab(spike_weight: ArrayLike, slab: Measure) -> Measure:
    """Coordinates that are 0 with probability spike_weight, and else from the slab."""
    measure = _family("spike_and_slab", spike_weight=spike_weight)
    measure.spike_and_slab.slab.CopyFrom(slab)
    return measure


def hard_concrete(logit: ArrayLike, scale: ArrayLike = 1) -> Measure:
    """Hard-concrete gates times scale; set the result's fields for another shape."""
    return _family("hard_concrete", logit=logit, scale=scale)


def atom(location: ArrayLike = 0) -> Measure:
    """All mass at one point."""
    return _family("atom", location=location)


def gaussian(
    mean: ArrayLike,
    *,
    covariance: ArrayLike | None = None,
    precision: ArrayLike | None = None,
    factor: ArrayLike | None = None,
) -> Measure:
    """A Gaussian from one matrix; a d x k factor F means the covariance F F'."""
    spreads = {"covariance": covariance, "precision": precision, "factor": factor}
    given = [(name, value) for name, value in spreads.items() if value is not None]
    if len(given) != 1:
        raise ValueError("give exactly one of covariance, precision and factor")
    [(name, value)] = given
    measure = _family("gaussian", mean=mean)
    getattr(measure.gaussian, name).CopyFrom(as_matrix(name, value))
    return measure


def radial(
    center: ArrayLike, exponent: float, log_exponent: float = 0, max_radius: float = 1
) -> Measure:
    """The isotropic law with mass (r/R)^exponent (1 + log(R/r))^log_exponent."""
    return Measure(
        radial=schema.Radial(
            center=as_list("center", center),
            exponent=exponent,
            log_exponent=log_exponent,
            max_radius=max_radius,
        )
    )


def mixture(weights: ArrayLike, components: Iterable[Measure]) -> Measure:
    """A mixture; the weights need not sum to 1, and an empty list means equal."""
    made = schema.Mixture(weights=as_list("weights", weights), components=components)
    return Measure(mixture=made)


def product(factors: Iterable[Measure]) -> Measure:
    """Independent factors, whose coordinates follow one another."""
    return Measure(product=schema.Product(factors=factors))


def with_dimension(measure: SameMeasure, dimension: int) -> SameMeasure:
    """A copy whose one-value parameters stretch to this many coordinates."""
    stretched = Measure()
    stretched.CopyFrom(message_of(measure))
    stretched.dimension = dimension
    return derived_from(measure, stretched)


def with_variables(
    measure: SameMeasure, shapes: Mapping[str, Sequence[int]]
) -> SameMeasure:
    """A copy whose coordinates are named in order, as by {"w": (3, 4), "b": ()}."""
    named = Measure()
    named.CopyFrom(message_of(measure))
    del named.variables[:]
    named.variables.extend(
        schema.Variable(name=name, shape=shape) for name, shape in shapes.items()
    )
    return derived_from(measure, named)


def pooled(measure: SameMeasure) -> SameMeasure:
    """The law, on the line, of a coordinate picked at random."""
    return derived_from(measure, Measure(pooled=message_of(measure)))
