"""Finds how a measure that is already a message can be cut along its coordinates."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from localmass._results import Array
from localmass._sources import (
    DrawsSource,
    FamilySource,
    LargeMeasure,
    LowRankSource,
    MarginalSource,
    MixtureSource,
    ProductSource,
    Source,
)
from localmass._tensors import Column
from localmass._wire import add_doubles, open_message
from localmass.v1 import measure_pb2 as schema
from localmass.v1.measure_pb2 import Measure, Variable

_KINDS = [field.name for field in Measure.DESCRIPTOR.oneofs_by_name["kind"].fields]
_FAMILIES = [*_KINDS[: _KINDS.index("atom")], "atom"]


class _StaysWhole(Exception):
    """Of a kind that cannot be cut, or with a fault that the server should name."""


def view_of(measure: Measure | LargeMeasure) -> LargeMeasure | None:
    """None for a measure that must be sent whole."""
    if isinstance(measure, LargeMeasure):
        return measure
    return view_of_bytes(measure.SerializeToString())


def view_of_bytes(wire: bytes | memoryview) -> LargeMeasure | None:
    """Of a serialised measure, whose numbers are not copied."""
    outer, _, kinds = open_message(Measure, wire, _KINDS)
    try:
        if "pooled" in kinds:
            _require(outer.dimension <= 1)
            return LargeMeasure(_source(kinds["pooled"][0]), [*outer.variables], True)
        return LargeMeasure(_source(wire), [*outer.variables])
    except (_StaysWhole, RecursionError):
        return None


def large_sources(measures: Sequence[Measure | LargeMeasure]) -> list[Source] | None:
    """None unless one of the measures is large, and all of them can be cut."""
    if not any(isinstance(each, LargeMeasure) for each in measures):
        return None
    views = [view_of(each) for each in measures]
    sources = [view.source for view in views if view and not view.is_pooled]
    has_draws = any(each.is_draws for each in sources)
    return sources if len(sources) == len(measures) and not has_draws else None


def covers(variables: Sequence[Variable], dimension: int) -> bool:
    """Whether these are well-formed names for so many coordinates."""
    sizes = [math.prod(each.shape) for each in variables]
    return not variables or (
        sum(sizes) == dimension
        and len({each.name for each in variables} - {""}) == len(variables)
        and all(
            min(each.shape, default=1) > 0 and len(each.labels) in (0, size)
            for each, size in zip(variables, sizes, strict=True)
        )
    )


def _require(condition: bool) -> None:
    if not condition:
        raise _StaysWhole


def _source(wire: bytes | memoryview, stretch: int = 0) -> Source:
    outer, _, kinds = open_message(Measure, wire, _KINDS)
    _require(len(kinds) == 1 and outer.dimension >= 0)
    [(kind, [body, *_])] = kinds.items()
    dimension = outer.dimension or stretch
    source: Source
    if kind in _FAMILIES:
        source = _family(kind, body, dimension)
    elif kind == "gaussian":
        source = _low_rank(body)
    elif kind == "draws":
        source = _draws(body)
    elif kind == "product":
        factors = open_message(schema.Product, body, ["factors"]).submessages
        source = ProductSource(_known(factors.get("factors", []), 0))
    elif kind == "mixture":
        source = _mixture(body, dimension)
    elif kind == "marginal":
        source = _marginal(body)
    else:
        raise _StaysWhole
    _require(dimension in (0, source.dimension))
    _require(covers(outer.variables, source.dimension))
    return source


def _known(wires: Sequence[memoryview], stretch: int) -> list[Source]:
    sources = [_source(wire, stretch) for wire in wires]
    _require(bool(sources) and not any(s.is_draws for s in sources))
    return sources


def _columns(
    lists: Mapping[str, Array], dimension: int, shared: Any
) -> dict[str, Column]:
    """Lists of one value go into the message `shared` instead."""
    columns = {}
    for name, values in lists.items():
        if len(values) <= 1:
            add_doubles(shared, name, values)
        else:
            _require(len(values) == dimension)
            columns[name] = Column([values])
    return columns


def _family(kind: str, body: memoryview, dimension: int) -> Source:
    shared = Measure()
    family = getattr(shared, kind)
    rest, lists, inner = open_message(type(family), body, ["slab"])
    family.SetInParent()
    family.MergeFrom(rest)
    slab = _known(inner["slab"], 0)[0] if inner else None
    lengths = [*map(len, lists.values()), slab.dimension if slab else 1]
    dimension = dimension or max(lengths)
    if slab and slab.dimension == 1:
        family.slab.SetInParent()
        family.slab.MergeFromString(bytes(inner["slab"][0]))
        slab = None
    _require(slab is None or slab.dimension == dimension)
    return FamilySource(shared, _columns(lists, dimension, family), dimension, slab)


def _matrix(wires: Sequence[memoryview]) -> Array:
    _require(len(wires) == 1)
    matrix, lists, _ = open_message(schema.Matrix, wires[0])
    values = lists.get("values", np.zeros(0))
    _require(matrix.rows > 0 and 0 < len(values) == matrix.rows * matrix.columns)
    return values.reshape(matrix.rows, matrix.columns)


def _low_rank(body: memoryview) -> Source:
    # A marginal of any other form is not some of its rows, or the form is small.
    spreads = schema.Gaussian.DESCRIPTOR.oneofs_by_name["spread"].fields
    _, mean, given = open_message(schema.Gaussian, body, [s.name for s in spreads])
    _require("low_rank_covariance" in given)
    rest, diagonal, inner = open_message(
        schema.LowRank, given["low_rank_covariance"][0], ["factor"]
    )
    factor = _matrix(inner.get("factor", []))
    shared = Measure()
    spread = shared.gaussian.low_rank_covariance
    spread.SetInParent()
    spread.MergeFrom(rest)
    columns = _columns(mean, len(factor), shared.gaussian)
    columns |= _columns(diagonal, len(factor), spread)
    return LowRankSource(shared, columns, factor)


def _draws(body: memoryview) -> Source:
    shared, lists, inner = open_message(schema.Draws, body, ["values"])
    for name, values in lists.items():
        add_doubles(shared, name, values)
    matrix = _matrix(inner.get("values", []))
    return DrawsSource(shared, [matrix], np.arange(len(matrix)))


def _mixture(body: memoryview, dimension: int) -> Source:
    _, lists, inner = open_message(schema.Mixture, body, ["components"])
    components = _known(inner.get("components", []), dimension)
    _require(len({each.dimension for each in components}) == 1)
    return MixtureSource(lists.get("weights", np.zeros(0)), components)


def _marginal(body: memoryview) -> Source:
    marginal, _, inner = open_message(schema.Marginal, body, ["measure"])
    _require(bool(inner) and bool(marginal.coordinates))
    whole = _source(inner["measure"][0])
    coordinates = np.array(marginal.coordinates, np.int64)
    ordered = np.unique(coordinates)
    _require(len(ordered) == len(coordinates))
    _require(ordered[0] >= 0 and ordered[-1] < whole.dimension)
    # Another order could part the coordinates of a product's dependent factor.
    _require(whole.is_draws or np.array_equal(ordered, coordinates))
    return MarginalSource(whole, coordinates)
