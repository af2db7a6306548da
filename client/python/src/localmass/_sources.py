"""Measures that stay in their arrays, and give some of their coordinates at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from localmass._results import Array, Error
from localmass._tensors import (
    Column,
    Indices,
    Tensor,
    as_doubles,
    as_numpy,
    as_slice,
    runs_in,
    starts_of,
)
from localmass._wire import add_doubles, merge_into
from localmass.v1.measure_pb2 import Draws, Matrix, Measure, Variable

# Work on more numbers than this is cut into parts.
NUMBERS_IN_ONE_CALL = 4_000_000
# What a server takes by default, which is 512 MiB.
NUMBERS_IN_A_REQUEST = 2**26
# Protobuf's own limit is 2 GiB.
_NUMBERS_IN_A_MESSAGE = 2**28 - 2**20


class Source:
    dimension: int
    numbers_per_coordinate: int  # In a message.
    is_draws = False

    @property
    def numbers(self) -> int:
        return self.dimension * self.numbers_per_coordinate

    def take(self, indices: Indices) -> Measure:
        """The joint law of these coordinates, in this order and without names."""
        raise NotImplementedError


def set_matrix(matrix: Matrix, values: Array) -> None:
    matrix.rows, matrix.columns = values.shape
    add_doubles(matrix, "values", values)


def _copy(measure: Measure) -> Measure:
    made = Measure()
    made.CopyFrom(measure)
    return made


class FamilySource(Source):
    """Independent coordinates. `shared` has the kind, and all that does not vary."""

    def __init__(
        self,
        shared: Measure,
        columns: Mapping[str, Column],
        dimension: int,
        slab: Source | None = None,
    ) -> None:
        self.shared = shared
        self.columns = columns
        self.slab = slab
        self.dimension = dimension
        in_slab = slab.numbers_per_coordinate if slab else 0
        self.numbers_per_coordinate = len(columns) + in_slab

    def take(self, indices: Indices) -> Measure:
        made = _copy(self.shared)
        family = getattr(made, made.WhichOneof("kind") or "")
        for name, column in self.columns.items():
            add_doubles(family, name, column.take(indices))
        if self.slab:
            merge_into(family.slab, self.slab.take(indices))
        if not self.numbers_per_coordinate:
            made.dimension = len(indices)
        return made


class LowRankSource(Source):
    """A Gaussian whose covariance is a diagonal plus a few columns' outer product."""

    def __init__(
        self, shared: Measure, columns: Mapping[str, Column], factor: Tensor
    ) -> None:
        self._shared = shared
        self._columns = columns
        self._factor = factor
        self.dimension = len(factor)
        self.numbers_per_coordinate = len(columns) + factor.shape[1]

    def take(self, indices: Indices) -> Measure:
        made = _copy(self._shared)
        spread = getattr(made.gaussian, made.gaussian.WhichOneof("spread") or "")
        for name, column in self._columns.items():
            owner = made.gaussian if name == "mean" else spread
            add_doubles(owner, name, column.take(indices))
        set_matrix(spread.factor, as_doubles(self._factor[as_slice(indices)]))
        return made


class DrawsSource(Source):
    """Those `rows` of some matrices side by side. `shared` has all but the values."""

    is_draws = True

    def __init__(self, shared: Draws, blocks: Sequence[Tensor], rows: Indices) -> None:
        self._shared = shared
        self._blocks = blocks
        self._rows = as_slice(rows)
        self._starts = starts_of([block.shape[1] for block in blocks])
        self.dimension = int(self._starts[-1])
        self.numbers_per_coordinate = len(rows)

    def take(self, indices: Indices) -> Measure:
        values = np.empty((self.numbers_per_coordinate, len(indices)))
        for block, place, offsets in (
            runs_in(self._starts, indices) if values.size else ()
        ):
            columns = self._blocks[block][:, as_slice(offsets)]
            values[:, place] = as_numpy(columns[self._rows])
        made = Measure(draws=self._shared)
        set_matrix(made.draws.values, values)
        return made


class MarginalSource(Source):
    def __init__(self, whole: Source, coordinates: Indices) -> None:
        self._whole = whole
        self._coordinates = coordinates
        self.dimension = len(coordinates)
        self.numbers_per_coordinate = whole.numbers_per_coordinate
        self.is_draws = whole.is_draws

    def take(self, indices: Indices) -> Measure:
        return self._whole.take(self._coordinates[indices])


class ProductSource(Source):
    def __init__(self, factors: Sequence[Source]) -> None:
        self._factors = factors
        self._starts = starts_of([factor.dimension for factor in factors])
        self.dimension = int(self._starts[-1])
        self.numbers_per_coordinate = max(f.numbers_per_coordinate for f in factors)

    def take(self, indices: Indices) -> Measure:
        # A factor's coordinates may depend on one another. Where `indices` returns to
        # it, that is lost; only audits in parts do so, and they look at marginals.
        made = Measure()
        for block, _, offsets in runs_in(self._starts, indices):
            merge_into(made.product.factors.add(), self._factors[block].take(offsets))
        return made


class MixtureSource(Source):
    def __init__(self, weights: Array, components: Sequence[Source]) -> None:
        self._weights = weights
        self._components = components
        self.dimension = components[0].dimension
        self.numbers_per_coordinate = sum(c.numbers_per_coordinate for c in components)

    def take(self, indices: Indices) -> Measure:
        made = Measure()
        add_doubles(made.mixture, "weights", self._weights)
        for each in self._components:
            merge_into(made.mixture.components.add(), each.take(indices))
        return made


@dataclass(frozen=True, eq=False, repr=False)
class LargeMeasure:
    """A measure that refers to your arrays, so that it is never held twice.

    Changing those arrays changes it. Audits, coordinate masses and pooled masses
    convert one part of it at a time; other calls send its `message()`.
    """

    source: Source
    variables: Sequence[Variable] = ()
    is_pooled: bool = False

    def message(self) -> Measure:
        """The whole as one message, which takes 8 bytes for each number."""
        if self.source.numbers > _NUMBERS_IN_A_MESSAGE:
            raise Error(
                "RESOURCE_EXHAUSTED",
                f"the measure has {self.source.numbers:,} numbers, which no request "
                "can hold; only audits, coordinate masses and pools go in parts",
            )
        made = self.source.take(np.arange(self.source.dimension))
        if self.is_pooled:
            made = Measure(pooled=made)
        made.variables.extend(self.variables)
        return made

    def __repr__(self) -> str:
        pool = "the pool of " if self.is_pooled else ""
        return f"LargeMeasure({pool}{self.source.dimension:,} coordinates)"


# A Measure, unless it is large. Any stands for LargeMeasure, so that typed callers
# need not tell the two apart.
Built: TypeAlias = Measure | Any


def built(source: Source, variables: Sequence[Variable], most_numbers: int) -> Built:
    measure = LargeMeasure(source, variables)
    return measure if source.numbers > most_numbers else measure.message()
