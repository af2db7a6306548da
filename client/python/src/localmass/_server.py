"""Runs localmass-server as a child process."""

import os
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path

from localmass._programs import find_program

_READY = "listening on "
_SHELL = "/bin/sh"
# The shell becomes the server, and leaves behind a process that waits for the end of
# a pipe from Python. That end comes however Python dies, and the process then stops
# its own group, which holds only itself and the server.
_UNTIL_PYTHON_ENDS = """
exec 3<&0
(read -r _ <&3; kill 0) >/dev/null 2>&1 &
exec "$@" </dev/null 3<&-
"""

_Process = subprocess.Popen[bytes]
_processes: weakref.WeakSet[_Process] = weakref.WeakSet()


class LocalServer:
    """A server on a free loopback port, until it is closed or Python ends.

    `flags` go to the program, as in ["--threads", "2"]. Pass `address` to Client.
    """

    def __init__(
        self, flags: Sequence[str] = (), *, program: str | Path = "localmass-server"
    ) -> None:
        path = find_program(program)
        if path is None:
            raise FileNotFoundError(
                f"cannot find {program}; install the localmass wheel, or put the "
                "programs on PATH"
            )
        # Settings meant for a deployed server would open ports or turn on TLS.
        environment = {
            k: v for k, v in os.environ.items() if not k.startswith("LOCALMASS_")
        }
        environment |= {"LOCALMASS_LISTEN": "127.0.0.1:0", "LOCALMASS_LOG_LEVEL": "off"}
        shell = (
            [_SHELL, "-c", _UNTIL_PYTHON_ENDS, "sh"] if os.path.exists(_SHELL) else []
        )
        with tempfile.TemporaryFile("w+") as errors:
            self._process = subprocess.Popen(
                [*shell, path, *flags],
                bufsize=0,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                # Ctrl-C at a Python prompt is for the call, not for the server.
                start_new_session=True,
            )
            _processes.add(self._process)
            self._stop = weakref.finalize(self, _stop, self._process)
            assert self._process.stdout is not None
            try:
                line = self._process.stdout.readline().decode(errors="replace")
            except BaseException:
                self.close()
                raise
            if not line.startswith(_READY):
                self.close()
                errors.seek(0)
                raise RuntimeError(f"{program} did not start: {errors.read().strip()}")
        self.address = line.removeprefix(_READY).strip()

    def __enter__(self) -> "LocalServer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets the calls in flight finish, and waits for the server to exit."""
        self._stop()

    def _has_ended(self) -> bool:
        return self._process.poll() is not None


def _stop(process: _Process) -> None:
    if process in _processes:
        process.terminate()
        process.wait()
    _close_pipes(process)


def _close_pipes(process: _Process) -> None:
    for pipe in (process.stdin, process.stdout):
        if pipe:
            pipe.close()


def _disown() -> None:
    """A forked child must neither stop its parent's servers nor keep them alive."""
    for process in _processes:
        _close_pipes(process)
        # Otherwise Popen would warn that this process left a child running.
        process.returncode = 0
    _processes.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
