"""Applies a model's function to a query's points, and checks what it returns.

Numbers cross as whole blocks of bytes. Protobuf's own accessors take them one at a
time, which costs more than most models do.
"""

from typing import Any

import numpy as np

from localmass._results import Array, Error
from localmass._user_model import ModelFunctions
from localmass.v1.measure_pb2 import Matrix
from localmass.v1.user_model_pb2 import ModelQuery, ModelReply, RunWithModelRequest

_DOUBLE = np.dtype("<f8")
_LENGTH_DELIMITED = 2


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
            rows, columns = points.shape
            log_densities, values = _checked(functions.evaluate(points), rows, columns)
        elif mapping := maps.get(query.kind):
            log_densities, values = np.zeros(0), np.asarray(mapping(points), _DOUBLE)
        else:
            raise Error("UNIMPLEMENTED", f"the model has no query of kind {query.kind}")
    reply = _field(ModelReply.LOG_DENSITIES_FIELD_NUMBER, log_densities.tobytes())
    reply += _field(ModelReply.VALUES_FIELD_NUMBER, values.tobytes())
    return _field(RunWithModelRequest.REPLY_FIELD_NUMBER, reply)


def _as_array(matrix: Matrix) -> Array:
    """A new array, which the function may change or keep."""
    matrix.DiscardUnknownFields()
    # The values have the highest field number, and so come last.
    wire = matrix.SerializeToString()
    start = len(wire) - _DOUBLE.itemsize * len(matrix.values)
    values = np.frombuffer(wire, _DOUBLE, offset=start).astype(np.float64)
    return values.reshape(matrix.rows, matrix.columns)


def _checked(result: Any, rows: int, columns: int) -> tuple[Array, Array]:
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise TypeError(
            "the model's function must return a pair, the log densities and their "
            f"gradients, and not {type(result).__name__}"
        )
    return (
        _numbers("log densities", result[0], (rows,), (rows, columns)),
        _numbers("gradients", result[1], (rows, columns), (rows, columns)),
    )


def _numbers(
    name: str, values: Any, shape: tuple[int, ...], given: tuple[int, int]
) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise TypeError(
            f"the model's function returned {name} of type {array.dtype}; "
            "they must be real numbers"
        )
    # With one parameter, (n,) and (n, 1) can mean only one thing.
    is_a_column = given[1] == 1 and array.shape in (given, given[:1])
    if array.shape != shape and not is_a_column:
        raise ValueError(
            f"the model's function returned {name} of shape {array.shape} for points "
            f"of shape {given}; their shape must be {shape}"
        )
    # A masked number does not exist, whatever lies under its mask.
    masked = np.ma.getmask(values)  # type: ignore[no-untyped-call, unused-ignore]
    return np.where(masked, np.nan, array).astype(_DOUBLE)


def _field(number: int, payload: bytes) -> bytes:
    header = bytearray([number << 3 | _LENGTH_DELIMITED])
    length = len(payload)
    while length >= 0x80:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length]) + payload
