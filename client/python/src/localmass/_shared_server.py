"""The one local server that the package's functions share within a process."""

import contextlib
import os
import threading
from collections.abc import Iterator

from localmass._client import Client
from localmass._forks import fork_guard
from localmass._server import LocalServer

# Nobody waits for the calls in flight once Python is ending. As in the command, a
# user's model may take as long as it needs.
_FLAGS = ["--drain-timeout=0s", "--max-reply-time=240h", "--max-stream-time=240h"]


class _SharedServer:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._server: LocalServer | None = None

    def running(self) -> LocalServer:
        with self._lock:
            if self._server is None or self._server._has_ended():
                self._server = LocalServer(_FLAGS)
            return self._server


_shared = _SharedServer()
# A forked child starts a server of its own, since it may outlive its parent.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.forget)


@contextlib.contextmanager
def local_client() -> Iterator[Client]:
    """A client for one call, because no gRPC channel may be open across a fork."""
    fork_guard.check()
    with Client(_shared.running().address) as client:
        yield client
