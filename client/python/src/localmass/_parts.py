"""Cuts a call along the coordinates, and keeps a bounded number of parts in flight.

The sizes are those of client/parts/plan.cc, which gives the reasons.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import grpc
import numpy as np
from google.protobuf.message import Message

from localmass._channel import SERVICE, Connection
from localmass._progress import Progress
from localmass._results import Error
from localmass._sources import (
    NUMBERS_IN_A_REQUEST,
    NUMBERS_IN_ONE_CALL,
    Source,
)
from localmass._tensors import Indices
from localmass._wire import merge_into
from localmass.v1 import common_pb2
from localmass.v1.measure_pb2 import Measure

_NUMBERS_IN_PART = 500_000
_FEWEST_COORDINATES_IN_PART = 32
_MOST_NUMBERS_IN_PART = 8_000_000
_MOST_PARTS = 4_000_000
_SHARE_OF_A_REQUEST = 0.55
_LEADING_COLUMNS = 4
_PARTS_IN_FLIGHT = 6
# Seconds before a part is sent again.
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 8.0


@dataclass
class Load:
    """The sizes of one call."""

    sources: Sequence[Source]
    # Lists with a value for each coordinate, such as a center.
    lists: int = 0
    # How many coordinates the work or the answer's size allows.
    most_in_one_call: float = math.inf
    most_in_part: float = math.inf

    @property
    def coordinates(self) -> int:
        return max(source.dimension for source in self.sources)

    @property
    def numbers(self) -> int:
        return (
            sum(each.numbers for each in self.sources) + self.lists * self.coordinates
        )

    def is_large(self) -> bool:
        """Whether it is quicker, or only possible, in parts."""
        return self.coordinates > self.most_in_one_call or (
            self.coordinates > 1 and self.numbers > NUMBERS_IN_ONE_CALL
        )

    def fits_in_one_call(self) -> bool:
        """Whether one call can still serve, where parts would give a lesser answer."""
        return self.numbers <= _SHARE_OF_A_REQUEST * NUMBERS_IN_A_REQUEST

    def coordinates_in_part(self) -> int:
        each = max(sum(s.numbers_per_coordinate for s in self.sources) + self.lists, 1)
        fewest = min(_FEWEST_COORDINATES_IN_PART, _MOST_NUMBERS_IN_PART // each)
        usual = max(_NUMBERS_IN_PART // each, fewest)
        return max(int(min(usual, self.most_in_part)), 1)


class Piece(NamedTuple):
    """Some consecutive groups of one array."""

    array: int
    first: int
    groups: int


@dataclass
class Part:
    pieces: list[Piece]
    coordinates: int = 0


def plan_parts(arrays: Sequence[tuple[int, int]], most_coordinates: int) -> list[Part]:
    """Parts of about equal size, given each array's count of groups and their size."""
    total = sum(groups * group_size for groups, group_size in arrays)
    count = math.ceil(total / most_coordinates)
    if count > _MOST_PARTS:
        raise Error(
            "INVALID_ARGUMENT",
            f"{total} coordinates would take {count} calls; the limit is {_MOST_PARTS}",
        )
    size = math.ceil(total / count)
    parts = [Part([])]
    for array, (groups, group_size) in enumerate(arrays):
        first = 0
        while first < groups:
            if parts[-1].pieces and parts[-1].coordinates + group_size > size:
                parts.append(Part([]))
            part = parts[-1]
            taken = min(max((size - part.coordinates) // group_size, 1), groups - first)
            part.pieces.append(Piece(array, first, taken))
            part.coordinates += taken * group_size
            first += taken
    return parts


def take_part(source: Source, indices: Indices) -> Measure:
    """As Source.take, but every part of draws starts with the same few columns.

    The server finds copied rows and interleaved chains from whole rows, and puts
    independent rows in the order of their leading columns.
    """
    if not source.is_draws:
        return source.take(indices)
    leading, last = np.arange(_LEADING_COLUMNS), source.dimension - 1
    spread = last * (leading + 1) // _LEADING_COLUMNS
    shared = np.union1d(np.minimum(leading, last), spread)
    is_own = ~np.isin(indices, shared)
    places = np.where(
        is_own, len(shared) + is_own.cumsum() - 1, shared.searchsorted(indices)
    )
    part = Measure()
    merge_into(part.marginal.measure, source.take(np.append(shared, indices[is_own])))
    part.marginal.coordinates.extend(places.tolist())
    return part


class WarningSet:
    """The first warning of each code."""

    def __init__(self) -> None:
        self.by_code: dict[str, common_pb2.Warning] = {}

    def add(self, warnings: Iterable[common_pb2.Warning]) -> None:
        for each in warnings:
            # A copy, since a field can keep the whole of its response alive.
            copy = common_pb2.Warning(code=each.code, message=each.message)
            self.by_code.setdefault(each.code, copy)


class _InFlight(NamedTuple):
    part: Part
    first_coordinate: int
    payload: bytes
    future: grpc.Future


class Sender:
    """Makes the calls behind one answer, which share its timeout."""

    def __init__(self, connection: Connection, rpc: str, timeout: float | None) -> None:
        self._connection = connection
        self._path = f"{SERVICE}/{rpc}"
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._longest_pause = _FIRST_PAUSE

    def send(self, request: Message) -> bytes:
        payload = request.SerializeToString()
        return self._finish(payload, self._start(payload))

    def send_parts(
        self,
        parts: Sequence[Part],
        request_of: Callable[[Part], tuple[Message, int]],
        merge: Callable[[Part, bytes], None],
    ) -> None:
        """Merges the answers in order. `request_of` also gives the first coordinate."""
        flying: deque[_InFlight] = deque()
        total = sum(part.coordinates for part in parts)

        def land() -> None:
            part, first, payload, future = flying.popleft()
            try:
                merge(part, self._finish(payload, future))
            except Error as error:
                if error.code != "INVALID_ARGUMENT" or first == 0:
                    raise
                raise Error(
                    error.code,
                    f"in the part that starts at coordinate {first}, and counting "
                    f"from there: {error.message}",
                ) from None
            progress.add(part.coordinates)

        with Progress(f"of {total:,} coordinates") as progress:
            try:
                for part in parts:
                    request, first = request_of(part)
                    payload = request.SerializeToString()
                    if len(flying) == _PARTS_IN_FLIGHT:
                        land()
                    flying.append(_InFlight(part, first, payload, self._start(payload)))
                while flying:
                    land()
            finally:
                for each in flying:
                    each.future.cancel()

    def _left(self) -> float | None:
        if self._deadline is None:
            return None
        return max(self._deadline - time.monotonic(), 0)

    def _start(self, payload: bytes) -> grpc.Future:
        left = self._left()
        # gRPC rounds a deadline up, so a quick call could still be answered.
        if left == 0:
            raise Error("DEADLINE_EXCEEDED", "the call's timeout has passed")
        return self._connection.start(self._path, payload, left)

    def _finish(self, payload: bytes, future: grpc.Future) -> bytes:
        # gRPC does not retry a call whose replica went while it was answering. Once a
        # part has been answered, much work is at stake, so a restart is waited for too.
        pause = _FIRST_PAUSE
        while True:
            try:
                answer = self._connection.finish(future)
                self._longest_pause = _LONGEST_PAUSE
                return answer
            except Error as error:
                left = self._left()
                may_try_again = (
                    error.code == "UNAVAILABLE"
                    and not self._connection.is_closed
                    and pause <= self._longest_pause
                    and (left is None or pause < left)
                )
                if not may_try_again:
                    raise
            self._connection.pause(pause)
            pause *= 2
            future = self._start(payload)
