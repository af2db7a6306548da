"""Where each named array lies in a row of numbers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from localmass.v1.measure_pb2 import Variable

# Each variable's shape, or just the names of single numbers.
Shapes: TypeAlias = Mapping[str, Sequence[int] | int] | Sequence[str]


def as_variables(shapes: Shapes) -> list[Variable]:
    if not isinstance(shapes, Mapping):
        # A string is a sequence too, of its letters.
        names = [shapes] if isinstance(shapes, str) else shapes
        return [Variable(name=name) for name in names]
    return [
        Variable(name=name, shape=np.ravel(shape).tolist())
        for name, shape in shapes.items()
    ]


def element_names(variable: Variable) -> list[str]:
    """Each element's label, or else its name with indices that count from 0."""
    return list(variable.labels) or [
        f"{variable.name}[{','.join(map(str, index))}]" if index else variable.name
        for index in np.ndindex(*variable.shape)
    ]


class Layout:
    """Variables one after another, each with its last index varying fastest."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self.variables = list(variables)
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.columns: dict[str, slice] = {}
        self.size = 0
        for each in self.variables:
            if each.name in self.shapes:
                raise ValueError(f"two variables are named {each.name!r}")
            end = self.size + math.prod(each.shape)
            self.shapes[each.name] = tuple(each.shape)
            self.columns[each.name] = slice(self.size, end)
            self.size = end

    def split(self, row: Any) -> dict[str, Any]:
        """Works along the last axis, on the arrays of NumPy, JAX and PyTorch."""
        return {
            name: row[..., columns].reshape((*row.shape[:-1], *self.shapes[name]))
            for name, columns in self.columns.items()
        }

    def check_names(self, argument: str, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.shapes:
                known = [each for each in self.shapes if each]
                raise ValueError(
                    f"{argument} names {name!r}, but the variables are {known}"
                )
