"""Lays a measure's parameters over its coordinates, from numbers, tensors and dicts."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike

from localmass._layout import element_names
from localmass._results import Array, Error
from localmass._sample import ReadWarning
from localmass._sources import (
    NUMBERS_IN_A_REQUEST,
    NUMBERS_IN_ONE_CALL,
    Built,
    Source,
    built,
    set_matrix,
)
from localmass._tensors import Column, Indices, Tensor, as_doubles, as_tensor, has_zero
from localmass._wire import add_doubles
from localmass.v1.measure_pb2 import Matrix, Variable

Parameter: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
Shape: TypeAlias = tuple[int, ...]

# Only a variable can carry a shape, and it needs a name.
NAMELESS_TENSOR = "tensor"
_MOST_NAMES_IN_A_NOTE = 5


def as_vector(name: str, values: ArrayLike) -> Array:
    array = as_doubles(as_tensor(name, values))
    # Flattening would take a covariance matrix for a list of scales.
    if array.ndim > 1:
        raise ValueError(
            f"{name} has shape {array.shape}; give a number or a 1-D array"
        )
    return array.ravel()


def as_list(name: str, values: ArrayLike) -> list[float]:
    numbers: list[float] = as_vector(name, values).tolist()
    return numbers


def as_2d(name: str, values: ArrayLike) -> Tensor:
    tensor = as_tensor(name, values)
    if tensor.ndim != 2:
        raise ValueError(f"{name} has shape {tensor.shape}; give a 2-D array")
    return tensor


def as_matrix(name: str, values: ArrayLike) -> Matrix:
    matrix = Matrix()
    set_matrix(matrix, as_doubles(as_2d(name, values)))
    return matrix


class Parameters:
    """Parameters that are broadcast against one another, variable by variable.

    `variables` are those that the coordinates have already, if any.
    """

    def __init__(
        self, given: Mapping[str, Parameter], variables: Sequence[Variable] = ()
    ) -> None:
        self.plain = {
            name: as_tensor(name, values)
            for name, values in given.items()
            if not isinstance(values, Mapping)
        }
        self._named = {
            name: {str(k): as_tensor(f"{name}[{k!r}]", v) for k, v in values.items()}
            for name, values in given.items()
            if isinstance(values, Mapping)
        }
        # Against one tensor, a list is broadcast unless it has every element.
        is_tensor = len(variables) == 1 and len(variables[0].shape) > 1
        self.is_flat = not self._named and all(
            each.ndim < 2
            and (not is_tensor or each.size in (0, 1, math.prod(variables[0].shape)))
            for each in self.plain.values()
        )
        self.variables = list(variables)
        if self.is_flat:
            self.dimension = max((t.size for t in self.plain.values()), default=1)
            return
        if len(variables) > 1 or self._named:
            self._check_plain_are_numbers()
        self.variables = self.variables or [
            Variable(name=key, shape=shape) for key, shape in self._shapes().items()
        ]
        self.dimension = sum(math.prod(each.shape) for each in self.variables)

    @property
    def lists_fit(self) -> bool:
        """If not, the server explains."""
        sizes = {tensor.size for tensor in self.plain.values()}
        return not self.is_flat or sizes <= {0, 1, self.dimension}

    def columns(self, owners: Mapping[str, Any]) -> dict[str, Column]:
        """A parameter that does not vary goes into its message in `owners` instead."""
        columns = {}
        for name, owner in owners.items():
            tensor = self.plain.get(name)
            if tensor is not None and (tensor.size <= 1 or not self.lists_fit):
                add_doubles(owner, name, as_doubles(tensor))
            else:
                columns[name] = self.column(name)
        return columns

    def column(self, name: str) -> Column:
        if self.is_flat:
            return Column([self.plain[name]])
        return Column([self._over(name, each) for each in self.variables])

    def has_zero(self, name: str) -> bool:
        if name in self.plain:
            return has_zero(self.plain[name])
        return any(has_zero(self._named[name][each.name]) for each in self.variables)

    def built(self, source: Source) -> Built:
        # Callers rely on plain lists giving a message wherever one can be sent.
        most = NUMBERS_IN_A_REQUEST if self.is_flat else NUMBERS_IN_ONE_CALL
        return built(source, self.variables, most)

    def _check_plain_are_numbers(self) -> None:
        for name, tensor in self.plain.items():
            if tensor.size != 1:
                raise ValueError(
                    f"{name} has shape {tensor.shape}, and the coordinates have "
                    "names; give one number, or a dict by name"
                )

    def _shapes(self) -> dict[str, Shape]:
        if not self._named:
            shape = _broadcast({name: t.shape for name, t in self.plain.items()})
            if 0 in shape:
                raise ValueError(f"the shape {shape} has no elements")
            return {NAMELESS_TENSOR: shape}
        shapes = {}
        left_out = []
        dicts = self._named.values()
        for key in dict.fromkeys(key for each in dicts for key in each):
            shape = (0,)
            if all(key in each for each in dicts):
                shape = _broadcast(
                    {f"{n}[{key!r}]": d[key].shape for n, d in self._named.items()}
                )
            if 0 in shape:
                left_out.append(key)
            else:
                shapes[key] = shape
        names = " and ".join(self._named)
        if not shapes:
            raise ValueError(f"no name has numbers in {names}")
        if left_out:
            more = len(left_out) - _MOST_NAMES_IN_A_NOTE
            warnings.warn(
                f"Left out, for lack of numbers in {' or '.join(self._named)}: "
                + ", ".join(left_out[:_MOST_NAMES_IN_A_NOTE])
                + (f" and {more} more." if more > 0 else "."),
                ReadWarning,
                stacklevel=5,
            )
        return shapes

    def _over(self, name: str, variable: Variable) -> Tensor:
        tensor = self.plain.get(name, self._named.get(name, {}).get(variable.name))
        if tensor is None:
            raise ValueError(f"{name} lacks the variable {variable.name!r}")
        try:
            return np.broadcast_to(tensor, tuple(variable.shape))
        except ValueError:
            raise ValueError(
                f"{name} has shape {tensor.shape}, which does not broadcast to "
                f"{tuple(variable.shape)}, that of {variable.name!r}"
            ) from None


class PerCoordinate:
    """A request's list, such as a center, with one value for all or one for each."""

    def __init__(
        self, name: str, values: Parameter | None, variables: Sequence[Variable]
    ) -> None:
        self._name = name
        if values is None:
            values = np.zeros(0)
        if variables and hasattr(values, "iloc") and getattr(values, "ndim", 0) == 1:
            values = _by_index(name, values, variables)
        if isinstance(values, Mapping) and not variables:
            raise ValueError(f"{name} has names, but the measure has none")
        if not variables and not isinstance(values, Mapping):
            values = as_vector(name, values)
        parameters = Parameters({name: values}, variables)
        self._column = parameters.column(name)
        self.size = parameters.dimension

    def check_length(self, dimension: int) -> None:
        if self.size not in (0, 1, dimension):
            raise Error(
                "INVALID_ARGUMENT",
                f"{self._name} has {self.size} values; it must have none, one, or as "
                f"many as the dimension, which is {dimension}",
            )

    def add_to(self, message: Message, indices: Indices | None = None) -> None:
        """Only the values of those coordinates, if any are given."""
        if indices is None or self.size <= 1:
            indices = np.arange(self.size)
        if self.size:
            add_doubles(message, self._name, self._column.take(indices))


def _by_index(name: str, series: Any, variables: Sequence[Variable]) -> Any:
    """A table's columns need not be in the order of its coordinates, as Stan's are not.

    A series whose index names none of them is taken in its own order.
    """
    given = dict(series.items())
    found = {}
    is_named = False
    for each in variables:
        labels = element_names(each)
        is_named |= each.name in given or not given.keys().isdisjoint(labels)
        if given.keys() >= set(labels):
            found[each.name] = np.reshape([given[key] for key in labels], each.shape)
        elif each.name in given:
            found[each.name] = given[each.name]
    lacking = [each.name for each in variables if each.name not in found]
    if is_named and lacking:
        raise ValueError(f"the index of {name} lacks some or all of {lacking[0]!r}")
    return found if is_named else series


def _broadcast(shapes: Mapping[str, Shape]) -> Shape:
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        each = " and ".join(f"{name} has shape {s}" for name, s in shapes.items())
        raise ValueError(f"{each}, which do not broadcast together") from None
