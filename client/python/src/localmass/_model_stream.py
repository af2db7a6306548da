"""Makes a call through RunWithModel, and answers its queries on the caller's thread."""

import queue
import time
from collections.abc import Mapping

import grpc

from localmass._channel import SERVICE, Connection
from localmass._model_replies import reply_to
from localmass._progress import Progress
from localmass._user_model import ModelFunctions
from localmass.v1.user_model_pb2 import (
    ModelQuery,
    RunWithModelRequest,
    RunWithModelResponse,
)

# Seconds before each new start.
_PAUSES = (0.1, 0.3, 0.9)
# A server that stops, or a proxy, says CANCELLED of a stream that it cuts.
# A proxy whose replica dies ends the stream with no status, which is UNKNOWN.
_LOST_REPLICA = ("UNAVAILABLE", "CANCELLED", "UNKNOWN")


class _StreamFailed(Exception):
    """Tells the stream's own failure from an Error that the user's function raises."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message


def run_with_model(
    connection: Connection,
    request: RunWithModelRequest,
    models: Mapping[int, ModelFunctions | None],
    timeout: float | None,
) -> RunWithModelResponse:
    """The stream's last message. Where its replica is lost, it starts again."""
    living = {key: functions for key, functions in models.items() if functions}
    if len(living) != len(models):
        raise ValueError(
            "the request holds a log density whose function is gone; keep what "
            "log_density returned until the call has been made"
        )
    deadline = None if timeout is None else time.monotonic() + timeout
    opening = request.SerializeToString()
    pauses = list(_PAUSES)
    with Progress("gradients") as progress:
        while True:
            left = None if deadline is None else max(deadline - time.monotonic(), 0)
            try:
                return _converse(connection.channel(), opening, living, left, progress)
            except _StreamFailed as failure:
                may_start_again = (
                    failure.code in _LOST_REPLICA
                    and not connection.is_closed
                    and pauses
                    and (deadline is None or time.monotonic() + pauses[0] < deadline)
                )
                if not may_start_again:
                    raise connection.error(failure.code, failure.message) from None
            connection.pause(pauses.pop(0))


def _converse(
    channel: grpc.Channel,
    opening: bytes,
    models: Mapping[int, ModelFunctions],
    timeout: float | None,
    progress: Progress,
) -> RunWithModelResponse:
    # grpcio takes messages from this on a thread of its own, until it meets None.
    outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    outgoing.put(opening)
    method = channel.stream_stream(f"/{SERVICE}/RunWithModel")
    stream = method(iter(outgoing.get, None), timeout=timeout)
    try:
        while (response := _receive(stream)) is not None:
            if not response.HasField("query"):
                # Waiting for the status keeps the server from counting a cancellation.
                outgoing.put(None)
                stream.code()
                return response
            query = response.query
            outgoing.put(reply_to(query, models[query.model]))
            if query.kind == ModelQuery.KIND_EVALUATE:
                progress.add(query.points.rows)
        raise _StreamFailed("INTERNAL", "the server ended the stream with no answer")
    finally:
        stream.cancel()  # After Ctrl-C or an exception, this stops the server's work.
        outgoing.put(None)


def _receive(stream: grpc.Call) -> RunWithModelResponse | None:
    try:
        message = next(stream, None)
    except grpc.RpcError as error:
        raise _StreamFailed(error.code().name, error.details()) from None
    return None if message is None else RunWithModelResponse.FromString(message)
