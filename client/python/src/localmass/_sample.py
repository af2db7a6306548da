"""What every kind of data is turned into, before it becomes a measure."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from localmass._results import Array
from localmass._tensors import Tensor, as_doubles, as_numpy, as_tensor, is_torch_tensor
from localmass.v1 import measure_pb2 as schema

Kind = Literal["chains", "independent", "resampled"]


class ReadWarning(UserWarning):
    """Something that was left out or assumed while draws were read."""


@dataclass
class Variable:
    name: str
    values: Any  # Its first axis counts the draws.
    labels: list[str] = field(default_factory=list)
    dimensions: list[str] = field(default_factory=list)
    # No parameter, and so picked only by its full name.
    is_bookkeeping: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(np.shape(self.values)[1:])


@dataclass
class Sample:
    variables: list[Variable]
    chains: Any = None  # Each draw's chain, where there may be several.
    draw_numbers: Any = None  # Each draw's place in its chain, where it is given.
    first_draw: int = 0  # ADVI's first row is its mean.
    kind: Kind = "chains"
    significant_digits: int | None = None
    # A model may call a parameter log_weight or draw.
    has_a_models_names: bool = False
    notes: list[str] = field(default_factory=list)


def as_message(variable: Variable) -> schema.Variable:
    return schema.Variable(
        name=variable.name,
        shape=variable.shape,
        labels=variable.labels,
        dimensions=variable.dimensions,
    )


def as_numbers(name: str, values: Any) -> Array:
    if is_torch_tensor(values):
        values = as_doubles(as_tensor(name or "data", values))
    try:
        if hasattr(values, "isna"):  # pandas' own NA does not convert.
            values = values.to_numpy(dtype=np.float64, na_value=np.nan)
        if np.iscomplexobj(values):
            raise TypeError("give its real and imaginary parts apart")
        masked = np.ma.asarray(values, dtype=np.float64)  # type: ignore[no-untyped-call, unused-ignore]
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name or 'data'} is not numbers: {error}") from None
    if masked.ndim == 0:
        raise ValueError(f"{name or 'data'} is one value; draws need an array")
    return np.asarray(masked.filled(np.nan))


def as_floats(name: str, values: Any) -> Tensor:
    """As as_numbers, but an array of floats is neither widened nor copied."""
    if is_torch_tensor(values):
        values = as_numpy(as_tensor(name or "data", values))
    is_plain = type(values) in (np.ndarray, np.memmap)
    if is_plain and values.dtype.kind == "f" and values.ndim:
        return np.asarray(values)
    return as_numbers(name, values)
