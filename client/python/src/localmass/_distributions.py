"""Makes measures of other packages' distributions, without importing those."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from localmass._families import normal
from localmass._gaussians import gaussian, low_rank
from localmass._message_sources import large_sources
from localmass._models import ModelAnalysis, posterior_of
from localmass._named_laws import named_laws
from localmass._parameters import NAMELESS_TENSOR
from localmass._read import is_stan_program, read
from localmass._scipy import from_scipy, is_of_scipy
from localmass._sources import Built, LargeMeasure, ProductSource
from localmass._user_model import UserModel, message_of
from localmass.v1.measure_pb2 import Measure, Product, Variable


def is_distribution(data: Any) -> bool:
    """One of torch.distributions, or a dict of them."""
    module = sys.modules.get("torch.distributions")
    members = list(data.values()) if isinstance(data, Mapping) else [data]
    return module is not None and any(
        isinstance(each, module.Distribution) for each in members
    )


def is_dict_of_laws(data: Any) -> bool:
    """Whether it gives a measure, its text or a SciPy distribution for some name."""
    return (
        isinstance(data, Mapping)
        and not isinstance(data, UserModel)
        and any(
            isinstance(each, Measure | ModelAnalysis | str) or is_of_scipy(each)
            for each in data.values()
        )
    )


def _law(name: str, value: Any) -> Measure:
    law = as_known(value)
    if not isinstance(law, Measure | LargeMeasure):
        raise TypeError(
            f"the law of {name!r} is {type(value).__name__}; give a measure such as "
            "localmass.normal(0, 1), or a SciPy distribution"
        )
    return message_of(law)


def as_known(measure: Any, variables: Sequence[Variable] = ()) -> Any:
    """The measure of a distribution, a path, a fit or a dict; else the argument.

    In a dict of laws, one on the line stretches to its namesake in `variables`.
    """
    if isinstance(measure, str | os.PathLike):
        if is_stan_program(os.fspath(measure)):
            raise TypeError("give the Stan program to localmass.from_stan first")
        return read(measure)
    if isinstance(measure, ModelAnalysis):
        return posterior_of(measure)
    if is_of_scipy(measure):
        return from_scipy(measure)
    if is_dict_of_laws(measure):
        laws = {str(name): _law(name, each) for name, each in measure.items()}
        return named_laws(laws, variables)
    if not is_distribution(measure):
        return measure
    if not isinstance(measure, Mapping):
        return _measure_of(_base("the distribution", measure))
    bases = {str(name): _base(repr(name), each) for name, each in measure.items()}
    if all(map(_is_normal, bases.values())):
        return normal(
            {name: each.loc for name, each in bases.items()},
            {name: each.scale for name, each in bases.items()},
        )
    return _named_product(
        [_measure_of(each) for each in bases.values()],
        [Variable(name=name, shape=each.loc.shape) for name, each in bases.items()],
    )


def _is_normal(distribution: Any) -> bool:
    return isinstance(distribution, sys.modules["torch.distributions"].Normal)


def _base(name: str, distribution: Any) -> Any:
    module = sys.modules["torch.distributions"]
    while isinstance(distribution, module.Independent):
        distribution = distribution.base_dist
    kinds = (module.Normal, module.MultivariateNormal, module.LowRankMultivariateNormal)
    if not isinstance(distribution, kinds):
        raise TypeError(
            f"{name} is {type(distribution).__name__}; give Normal, "
            "MultivariateNormal or LowRankMultivariateNormal, or give its parameters "
            "to a builder such as localmass.laplace"
        )
    return distribution


def _measure_of(distribution: Any) -> Built:
    if _is_normal(distribution):
        return normal(distribution.loc, distribution.scale)
    members = [
        _gaussian_at(distribution, index)
        for index in np.ndindex(*distribution.batch_shape)
    ]
    if not distribution.batch_shape:
        return members[0]
    variable = Variable(name=NAMELESS_TENSOR, shape=distribution.loc.shape)
    return _named_product(members, [variable])


def _gaussian_at(distribution: Any, index: tuple[int, ...]) -> Built:
    mean = distribution.loc[index]
    if hasattr(distribution, "cov_factor"):
        matrix = low_rank(distribution.cov_diag[index], distribution.cov_factor[index])
        return gaussian(mean, covariance=matrix)
    # Unlike the covariance, it is semi-definite however it was rounded.
    return gaussian(mean, factor=distribution.scale_tril[index])


def _named_product(factors: list[Built], variables: list[Variable]) -> Built:
    if sources := large_sources(factors):
        return LargeMeasure(ProductSource(sources), variables)
    made = Product(factors=map(message_of, factors))
    return Measure(product=made, variables=variables)
