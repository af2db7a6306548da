"""Keeps a forked process from using a gRPC library that was running at the fork.

Such a child hangs, or crashes its parent, whose file descriptors it shares. gRPC stops
by itself soon after its last channel closes, and a child can then start it afresh.
"""

import contextlib
import gc
import os
import time
from pathlib import Path

# gRPC has no call that tells whether it is running, but it names its threads.
_THREAD_NAMES = (
    "grpc_",
    "event_engine",
    "lifeguard",
    "timer_manager",
    "default-executo",
    "resolver-execut",
)
_MOST_SECONDS_TO_STOP = 3.0
_POLLING_SECONDS = 0.02


def _grpc_is_running() -> bool:
    for name in Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):  # The thread may have ended meanwhile.
            if name.read_text(errors="replace").startswith(_THREAD_NAMES):
                return True
    return False


class ForkGuard:
    def __init__(self) -> None:
        self._may_be_stopping = False
        self._was_running = False
        self._is_unsafe = False
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._before, after_in_child=self._in_child)

    def check(self) -> None:
        if self._is_unsafe:
            raise RuntimeError(
                "this process was forked while a Client was open or a call was in "
                "flight, so it cannot use gRPC; close the Client before the fork, or "
                'start the process with multiprocessing.get_context("spawn")'
            )

    def note_closed_channel(self) -> None:
        self._may_be_stopping = True

    def _before(self) -> None:
        if self._may_be_stopping:
            self._may_be_stopping = False
            self._wait_for_grpc()
        self._was_running = _grpc_is_running()

    def _wait_for_grpc(self) -> None:
        deadline = time.monotonic() + _MOST_SECONDS_TO_STOP
        if _grpc_is_running():
            gc.collect()  # A cycle of garbage may hold one of its objects.
        while _grpc_is_running() and time.monotonic() < deadline:
            time.sleep(_POLLING_SECONDS)
        # Its threads end a moment before it releases its lock.
        time.sleep(_POLLING_SECONDS)

    def _in_child(self) -> None:
        self._is_unsafe |= self._was_running


fork_guard = ForkGuard()
