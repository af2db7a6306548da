"""Applies a model's function to a query's points, and checks what it returns."""

from typing import Any

import numpy as np

from localmass._results import Array, Error
from localmass._user_model import ModelFunctions
from localmass._wire import DOUBLE, as_field, bytes_of
from localmass.v1.measure_pb2 import Matrix
from localmass.v1.user_model_pb2 import ModelQuery, ModelReply, RunWithModelRequest


def reply_to(query: ModelQuery, functions: ModelFunctions) -> bytes:
    """A serialised RunWithModelRequest."""
    points = _as_array(query.points)
    maps = {
        ModelQuery.KIND_CONSTRAIN: functions.constrain,
        ModelQuery.KIND_UNCONSTRAIN: functions.unconstrain,
    }
    # The server goes on purpose where a density overflows.
    with np.errstate(all="ignore"):
        if query.kind == ModelQuery.KIND_EVALUATE:
            shape = points.shape
            log_densities, values = checked_pair(
                functions.evaluate(points),
                shape,
                "the model's function",
                "log densities",
            )
        elif mapping := maps.get(query.kind):
            log_densities, values = np.zeros(0), np.asarray(mapping(points), DOUBLE)
        else:
            raise Error("UNIMPLEMENTED", f"the model has no query of kind {query.kind}")
    reply = [
        *as_field(ModelReply.LOG_DENSITIES_FIELD_NUMBER, [bytes_of(log_densities)]),
        *as_field(ModelReply.VALUES_FIELD_NUMBER, [bytes_of(values)]),
    ]
    return b"".join(as_field(RunWithModelRequest.REPLY_FIELD_NUMBER, reply))


def _as_array(matrix: Matrix) -> Array:
    """A new array, which the function may change or keep."""
    matrix.DiscardUnknownFields()
    # The values have the highest field number, and so come last.
    wire = matrix.SerializeToString()
    start = len(wire) - DOUBLE.itemsize * len(matrix.values)
    values = np.frombuffer(wire, DOUBLE, offset=start).astype(np.float64)
    return values.reshape(matrix.rows, matrix.columns)


def checked_pair(
    result: Any, given: tuple[int, ...], source: str, values: str
) -> tuple[Array, Array]:
    """What `source` returned for points of the given shape: values and gradients."""
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise TypeError(
            f"{source} must return a pair, the {values} and their gradients, "
            f"and not {type(result).__name__}"
        )
    return (
        _numbers(f"{source} returned {values}", result[0], given[:1], given),
        _numbers(f"{source} returned gradients", result[1], given, given),
    )


def _numbers(
    what: str, values: Any, shape: tuple[int, ...], given: tuple[int, ...]
) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{what} of type {array.dtype}; they must be real numbers")
    # With one parameter, (n,) and (n, 1) can mean only one thing.
    is_a_column = given[1] == 1 and array.shape in (given, given[:1])
    if array.shape != shape and not is_a_column:
        raise ValueError(
            f"{what} of shape {array.shape} for points of shape {given}; "
            f"their shape must be {shape}"
        )
    # A masked number does not exist, whatever lies under its mask.
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(values.mask, np.nan, array)
    return array.astype(DOUBLE, copy=False)
