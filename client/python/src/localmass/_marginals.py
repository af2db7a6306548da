"""Cuts a measure down to some of its coordinates, or to a weighted sum of them."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from localmass._distributions import as_known
from localmass._layout import Layout
from localmass._names import parse_element
from localmass._parameters import as_list
from localmass._sample import ReadWarning, Variable, as_message
from localmass._select import element_at, select_variables
from localmass._sources import Built, LargeMeasure, Source
from localmass._user_model import SameMeasure, UserModel, derived_from, message_of
from localmass.v1.measure_pb2 import Contrast, Marginal, Measure

_Coordinates = Iterable[int] | Iterable[str] | str


@overload
def marginal(measure: UserModel, coordinates: _Coordinates) -> UserModel: ...
@overload
def marginal(measure: Built, coordinates: _Coordinates) -> Built: ...
def marginal(measure: Any, coordinates: _Coordinates) -> Any:
    """The joint law of these coordinates, which count from 0 or go by name.

    Names are those that `select` takes in draws, and the result keeps them. A user's
    model keeps its names in either case.
    """
    measure = as_known(measure)
    is_large = isinstance(measure, LargeMeasure) and not measure.is_pooled
    whole = Measure(variables=measure.variables) if is_large else message_of(measure)
    wanted: list[Any] = (
        [coordinates] if isinstance(coordinates, str) else [*coordinates]
    )
    names = [each for each in wanted if isinstance(each, str)]
    positions = [each for each in wanted if not isinstance(each, str)]
    if names and positions:
        raise ValueError("give coordinates by name or by position, and not both")
    picked: list[Variable] = []
    if names:
        picked = _named(whole, names)
        positions = [int(i) for each in picked for i in each.values.ravel()]
    elif isinstance(measure, UserModel):
        picked = _at(whole, positions)
    if is_large:
        whole_law, positions = _cut_out(measure.source, positions)
    else:
        whole_law = whole
    made = Measure(
        marginal=Marginal(measure=whole_law, coordinates=positions),
        variables=[as_message(_labelled(each, whole)) for each in picked],
    )
    return derived_from(measure, made)


def contrast(
    measure: SameMeasure, weights: ArrayLike | Mapping[str, ArrayLike]
) -> SameMeasure:
    """The law of a weighted sum of the coordinates of a user's model, or of draws.

    There is a weight for each coordinate, or a dict by name, in which the rest are 0:
    {"theta[0]": 1, "theta[1]": -1}. An array's name takes one weight or all of its own.
    """
    whole = message_of(measure)
    if isinstance(weights, Mapping):
        by_position = np.zeros(Layout(whole.variables).size)
        for name, weight in weights.items():
            picked = _named(whole, [name])
            positions = np.concatenate([each.values.ravel() for each in picked])
            if np.size(weight) not in (1, len(positions)):
                raise ValueError(
                    f"{name} has {len(positions)} elements, "
                    f"but {np.size(weight)} weights"
                )
            by_position[positions.astype(np.intp)] += np.ravel(weight)
        weights = by_position
    made = Contrast(measure=whole, weights=as_list("weights", weights))
    return derived_from(measure, Measure(contrast=made))


def _cut_out(source: Source, positions: list[int]) -> tuple[Measure, list[int]]:
    """The law of just these coordinates, and the place of each in it."""
    kept, places = np.unique(np.array(positions, np.int64), return_inverse=True)
    if not positions or kept[0] < 0 or kept[-1] >= source.dimension:
        raise ValueError(f"give some coordinates from 0 to {source.dimension - 1}")
    return source.take(kept), places.tolist()


def _as_positions(measure: Measure) -> list[Variable]:
    """The variables, with one draw whose values are their own coordinates."""
    layout = Layout(measure.variables)
    positions = layout.split(np.arange(layout.size)[None])
    return [
        Variable(each.name, positions[each.name], [*each.labels], [*each.dimensions])
        for each in measure.variables
    ]


def _labelled(picked: Variable, whole: Measure) -> Variable:
    """An element is matched by its label, where only dots surely count from 1."""
    element = parse_element(picked.name)
    is_whole = any(each.name == picked.name for each in whole.variables)
    if element and not is_whole and not picked.labels:
        indices = (str(index + 1) for index in element.numbers() or ())
        picked.labels = [".".join([element.array, *indices])]
    return picked


def _named(measure: Measure, names: Sequence[str]) -> list[Variable]:
    if not measure.variables:
        raise ValueError(f"the measure has no names, so {names[0]!r} is not among them")
    notes: list[str] = []
    picked = select_variables(_as_positions(measure), names, notes)
    for note in notes:
        warnings.warn(note, ReadWarning, stacklevel=3)
    return picked


def _at(measure: Measure, positions: Sequence[int]) -> list[Variable]:
    """Gives none where a position is wrong, which the server then explains."""
    owners = {
        int(position): (variable, offset)
        for variable in _as_positions(measure)
        for offset, position in enumerate(variable.values.ravel())
    }
    if len(owners.keys() & positions) != len(positions):
        return []
    return [element_at(*owners[position]) for position in positions]
