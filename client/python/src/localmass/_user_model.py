"""A measure whose log density this process evaluates, and how a call finds it."""

import secrets
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

from localmass._sources import LargeMeasure
from localmass.v1.measure_pb2 import LogDensity, Measure
from localmass.v1.model_pb2 import AnalyzeModelRequest

Points = NDArray[np.float64]
Evaluate = Callable[[Points], tuple[ArrayLike, ArrayLike]]
Map = Callable[[Points], ArrayLike]


@dataclass(frozen=True, eq=False)
class ModelFunctions:
    """What answers each kind of ModelQuery. The maps go with a `mapping`."""

    evaluate: Evaluate
    constrain: Map | None = None
    unconstrain: Map | None = None
    # For a free energy, where `evaluate` saves time by dropping constants.
    evaluate_with_constants: Evaluate | None = None
    # Random, so that a request saved by another process names no model of this one.
    key: int = field(default_factory=lambda: secrets.randbits(32))


# A message cannot hold a function, so it holds a key to this.
_living: weakref.WeakValueDictionary[int, ModelFunctions] = (
    weakref.WeakValueDictionary()
)


class UserModel(dict[str, Any]):
    """A measure that is evaluated in this process, as log_density returns.

    It is a dict of a Measure's fields because protobuf takes one in place of a
    message, so that it fits into a request too. It must outlive that request.
    """

    def __init__(self, measure: Measure, functions: ModelFunctions) -> None:
        super().__init__((part.name, value) for part, value in measure.ListFields())
        self._measure = measure
        self._functions = _living.setdefault(functions.key, functions)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._measure.SerializeToString(), self._functions)

    def __repr__(self) -> str:
        names = (
            f"{each.name}{list(each.shape) or ''}" for each in self._measure.variables
        )
        return f"UserModel({', '.join(names)})"


AnyMeasure: TypeAlias = Measure | UserModel
SameMeasure = TypeVar("SameMeasure", Measure, UserModel)


def _restored(measure: bytes, functions: ModelFunctions) -> UserModel:
    return UserModel(Measure.FromString(measure), functions)


def message_of(measure: AnyMeasure | LargeMeasure) -> Measure:
    if isinstance(measure, LargeMeasure):
        return measure.message()
    return measure._measure if isinstance(measure, UserModel) else measure


def derived_from(source: SameMeasure, made: Measure) -> SameMeasure:
    """What was made of a user's model keeps that model's functions alive."""
    return UserModel(made, source._functions) if isinstance(source, UserModel) else made


def functions_in(requests: Iterable[Message]) -> dict[int, ModelFunctions | None]:
    """By key, those of every log density in the requests; None where they are gone."""
    found: dict[int, ModelFunctions | None] = {}
    needs_constants = False
    pending = list(requests)
    while pending:
        message = pending.pop()
        needs_constants |= isinstance(message, AnalyzeModelRequest)
        if isinstance(message, LogDensity):
            found[message.model] = _living.get(message.model)
            continue
        for part, value in message.ListFields():
            if part.message_type is not None:
                pending.extend([value] if isinstance(value, Message) else value)
    for key, functions in found.items():
        if needs_constants and functions and functions.evaluate_with_constants:
            found[key] = replace(functions, evaluate=functions.evaluate_with_constants)
    return found
