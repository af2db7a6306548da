"""Runs localmass-server as a child process."""

import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path

_READY = "listening on "


class LocalServer:
    """A server on a free loopback port, until it is closed or Python exits.

    `flags` go to the program, as in ["--threads", "2"]. Pass `address` to Client.
    """

    def __init__(
        self, flags: Sequence[str] = (), *, program: str | Path = "localmass-server"
    ) -> None:
        path = shutil.which(program)
        if path is None:
            raise FileNotFoundError(
                f"cannot find {program}; install localmass, or pass program=PATH"
            )
        # Settings meant for a deployed server would open ports or turn on TLS.
        environment = {
            k: v for k, v in os.environ.items() if not k.startswith("LOCALMASS_")
        }
        environment |= {"LOCALMASS_LISTEN": "127.0.0.1:0", "LOCALMASS_LOG_LEVEL": "off"}
        with tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                [path, *flags],
                env=environment,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                # Ctrl-C at a Python prompt is for the call, not for the server.
                start_new_session=True,
            )
            self._stop = weakref.finalize(self, _stop, process)
            assert process.stdout is not None
            line = process.stdout.readline()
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


def _stop(process: "subprocess.Popen[str]") -> None:
    process.terminate()
    process.communicate()
