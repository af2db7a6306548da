"""Moves lists of doubles in and out of messages as whole blocks of bytes.

Protobuf's own accessors take them one at a time, through Python's floats.
"""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

DOUBLE = np.dtype("<f8")
_VARINT = 0
_LENGTH_DELIMITED = 2
_FIXED_WIDTHS = {1: 8, 5: 4}


def bytes_of(array: NDArray[np.float64]) -> memoryview:
    """Row by row, with no copy where the array is already laid out so."""
    return array.astype(DOUBLE, copy=False).ravel().view(np.uint8).data


def as_varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def as_field(number: int, payload: list[memoryview]) -> list[memoryview]:
    """In pieces, so that the numbers are copied once however deep they lie."""
    tag = as_varint(number << 3 | _LENGTH_DELIMITED)
    return [memoryview(tag + as_varint(sum(map(len, payload)))), *payload]


def add_doubles(message: Message, name: str, values: NDArray[np.float64]) -> None:
    number = message.DESCRIPTOR.fields_by_name[name].number
    message.MergeFromString(b"".join(as_field(number, [bytes_of(values)])))


def merge_into(message: Message, other: Message) -> None:
    """As MergeFrom, which in some builds of protobuf takes ten times as long."""
    message.SetInParent()
    message.MergeFromString(other.SerializeToString())


class Opened(NamedTuple):
    """A message, less the fields that stay views of its bytes."""

    rest: Any
    doubles: dict[str, NDArray[np.float64]]
    submessages: dict[str, list[memoryview]]


def open_message(
    message_type: Any, wire: bytes | memoryview, unparsed: Collection[str] = ()
) -> Opened:
    """Takes out the lists of doubles, and the submessages named in `unparsed`."""
    fields = message_type.DESCRIPTOR.fields_by_number
    rest = []
    doubles: dict[str, NDArray[np.float64]] = {}
    submessages: dict[str, list[memoryview]] = {}
    for number, whole, payload in _fields_in(memoryview(wire)):
        field = fields.get(number)
        if field is None or payload is None:
            rest.append(whole)
        elif field.type == field.TYPE_DOUBLE:
            values = np.frombuffer(payload, DOUBLE)
            if field.name in doubles:
                values = np.concatenate([doubles[field.name], values])
            doubles[field.name] = values
        elif field.name in unparsed:
            submessages.setdefault(field.name, []).append(payload)
        else:
            rest.append(whole)
    return Opened(message_type.FromString(b"".join(rest)), doubles, submessages)


def _fields_in(wire: memoryview) -> Iterator[tuple[int, memoryview, memoryview | None]]:
    """Each field's number, its bytes, and its payload if it has a length."""
    end = 0
    while end < len(wire):
        start = end
        tag, end = _varint_at(wire, start)
        payload = None
        if tag & 7 == _VARINT:
            _, end = _varint_at(wire, end)
        elif tag & 7 == _LENGTH_DELIMITED:
            length, end = _varint_at(wire, end)
            payload = wire[end : end + length]
            end += length
        else:
            end += _FIXED_WIDTHS[tag & 7]
        yield tag >> 3, wire[start:end], payload


def _varint_at(wire: memoryview, start: int) -> tuple[int, int]:
    value, end = 0, start
    while True:
        value |= (wire[end] & 0x7F) << 7 * (end - start)
        end += 1
        if wire[end - 1] < 0x80:
            return value, end
