"""Builds measures from other measures, and radial ones. The server checks them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, overload

from numpy.typing import ArrayLike

from localmass._distributions import as_known
from localmass._families import truncate
from localmass._layout import Layout
from localmass._message_sources import covers, large_sources, view_of
from localmass._parameters import Parameter, Parameters, as_list, as_vector
from localmass._sources import (
    NUMBERS_IN_ONE_CALL,
    Built,
    FamilySource,
    LargeMeasure,
    MixtureSource,
    ProductSource,
    built,
)
from localmass._user_model import UserModel, derived_from, message_of
from localmass.v1 import measure_pb2 as schema
from localmass.v1.measure_pb2 import Measure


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


def spike_and_slab(spike_weight: Parameter, slab: Built) -> Built:
    """Coordinates that are 0 with probability spike_weight, and else from the slab."""
    slab = as_known(slab)
    view = view_of(slab) if isinstance(slab, Measure | LargeMeasure) else None
    if view and (view.is_pooled or view.source.dimension == 1):
        view = None
    weights = Parameters({"spike_weight": spike_weight}, view.variables if view else ())
    shared = Measure()
    shared.spike_and_slab.SetInParent()
    columns = weights.columns({"spike_weight": shared.spike_and_slab})
    if view and (isinstance(slab, LargeMeasure) or not weights.is_flat):
        dimension = view.source.dimension
        if columns and weights.dimension != dimension:
            raise ValueError(
                f"spike_weight has {weights.dimension} values, "
                f"but the slab has {dimension} coordinates"
            )
        source = FamilySource(shared, columns, dimension, view.source)
        return built(source, weights.variables, NUMBERS_IN_ONE_CALL)
    shared.spike_and_slab.slab.CopyFrom(message_of(slab))
    if not columns:
        shared.variables.extend(weights.variables)
        return shared
    source = FamilySource(shared, columns, weights.dimension)
    # A slab with coordinates of its own must not be repeated in every part.
    return (
        built(source, weights.variables, source.numbers)
        if view
        else weights.built(source)
    )


def truncated(
    measure: Built, lower: Parameter | None = None, upper: Parameter | None = None
) -> Built:
    """The measure, given that each coordinate lies between its two ends.

    It must have independent coordinates, or be a law on the line. None is no bound.
    """
    return truncate(as_known(measure), lower, upper)


def independent(measure: Built) -> Measure:
    """Gives each coordinate its own copy of a law on the line, such as a mixture."""
    return Measure(independent=message_of(as_known(measure)))


def mixture(weights: ArrayLike, components: Iterable[Built]) -> Built:
    """A mixture; the weights need not sum to 1, and an empty list means equal.

    One component is picked for all the coordinates. To pick one for each coordinate,
    give the mixture to `independent`.
    """
    known = [as_known(each) for each in components]
    variables = _shared_variables(known)
    sources = large_sources(known)
    if sources and len({each.dimension for each in sources}) == 1:
        source = MixtureSource(as_vector("weights", weights), sources)
        return LargeMeasure(source, variables)
    made = schema.Mixture(
        weights=as_list("weights", weights), components=map(message_of, known)
    )
    return Measure(mixture=made, variables=variables)


def _variables_of(measure: Any) -> list[schema.Variable]:
    return list(getattr(measure, "variables", ()))


def _shared_variables(components: Sequence[Any]) -> list[schema.Variable]:
    """Those of the components that have any, if they agree."""
    named = [each for each in map(_variables_of, components) if each]
    places: dict[str, tuple[slice, list[str]]] = {}
    for variables in named:
        columns = Layout(variables).columns
        for each in variables:
            place = (columns[each.name], list(each.labels))
            if places.setdefault(each.name, place) != place:
                raise ValueError(
                    f"the components have {each.name!r} at different coordinates; "
                    "give each the same variables in the same order"
                )
    return named[0] if named and all(each == named[0] for each in named) else []


def product(factors: Iterable[Built]) -> Built:
    """Independent factors, whose coordinates follow one another."""
    known = [as_known(each) for each in factors]
    named = [_variables_of(each) for each in known]
    variables = [variable for each in named for variable in each]
    if not all(named) or len({each.name for each in variables}) < len(variables):
        variables = []
    if sources := large_sources(known):
        return LargeMeasure(ProductSource(sources), variables)
    made = schema.Product(factors=map(message_of, known))
    return Measure(product=made, variables=variables)


@overload
def with_dimension(measure: UserModel, dimension: int) -> UserModel: ...
@overload
def with_dimension(measure: Built, dimension: int) -> Built: ...
def with_dimension(measure: Any, dimension: int) -> Any:
    """A copy whose one-value parameters stretch to this many coordinates."""
    stretched = Measure()
    stretched.CopyFrom(message_of(as_known(measure)))
    stretched.dimension = dimension
    return derived_from(measure, stretched)


_Shapes = Mapping[str, Sequence[int]]


@overload
def with_variables(measure: UserModel, shapes: _Shapes) -> UserModel: ...
@overload
def with_variables(measure: Built, shapes: _Shapes) -> Built: ...
def with_variables(measure: Any, shapes: _Shapes) -> Any:
    """A copy whose coordinates are named in order, as by {"w": (3, 4), "b": ()}."""
    measure = as_known(measure)
    variables = [schema.Variable(name=name, shape=s) for name, s in shapes.items()]
    if isinstance(measure, LargeMeasure):
        dimension = 1 if measure.is_pooled else measure.source.dimension
        if not covers(variables, dimension):
            raise ValueError(f"the shapes do not cover the {dimension} coordinates")
        return replace(measure, variables=variables)
    named = Measure()
    named.CopyFrom(message_of(measure))
    del named.variables[:]
    named.variables.extend(variables)
    return derived_from(measure, named)


@overload
def pooled(measure: UserModel) -> UserModel: ...
@overload
def pooled(measure: Built) -> Built: ...
def pooled(measure: Any) -> Any:
    """The law, on the line, of a coordinate picked at random."""
    measure = as_known(measure)
    if isinstance(measure, LargeMeasure):
        return LargeMeasure(measure.source, is_pooled=True)
    return derived_from(measure, Measure(pooled=message_of(measure)))
