"""Makes one measure of a dict that holds a law for each variable."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from localmass._message_sources import view_of
from localmass._names import parse_element
from localmass.v1.measure_pb2 import Measure, Product, Variable


def named_laws(
    laws: Mapping[str, Measure], variables: Sequence[Variable] = ()
) -> Measure:
    """A law on the line is repeated for each element of its name in `variables`."""
    factors: list[Measure] = []
    named: list[Variable] = []
    for name, law in laws.items():
        if len(law.variables) > 1:
            raise ValueError(f"the law of {name!r} has several variables of its own")
        bare = Measure()
        bare.CopyFrom(law)
        del bare.variables[:]
        size = _dimension(bare)
        shape = law.variables[0].shape if law.variables else [size] if size > 1 else []
        namesakes = [each for each in variables if _is_of(each, name, laws)]
        if math.prod(shape) > 1 or not namesakes:
            factors.append(bare)
            named.append(Variable(name=name, shape=shape))
            continue
        for each in namesakes:
            count = math.prod(each.shape)
            copies = Measure(independent=bare, dimension=count)
            factors.append(copies if count > 1 else bare)
            named.append(each)
    return Measure(product=Product(factors=factors), variables=named)


def laws_of(variables: Sequence[Variable], laws: Any) -> dict[str, Any]:
    """Only the laws of these variables."""
    kept = {
        name: law
        for name, law in laws.items()
        if any(_is_of(each, name, laws) for each in variables)
    }
    if not kept:
        raise ValueError(f"none of the selected variables is among {list(laws)}")
    return kept


def _is_of(variable: Variable, name: str, laws: Mapping[str, Measure]) -> bool:
    if variable.name in laws:
        return variable.name == name
    element = parse_element(variable.name)
    return element is not None and element.array == name


def _dimension(law: Measure) -> int:
    """1 where it cannot be told; the server then refuses names that do not fit."""
    if law.dimension:
        return law.dimension
    if law.HasField("truncated"):
        ends = law.truncated
        return max(_dimension(ends.measure), len(ends.lower), len(ends.upper))
    view = view_of(law)
    if view and not view.is_pooled:
        return view.source.dimension
    matrices = law.gaussian.covariance, law.gaussian.precision, law.gaussian.factor
    return max(1, len(law.radial.center), *(each.rows for each in matrices))
