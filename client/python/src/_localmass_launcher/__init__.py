"""Runs the programs that a wheel carries.

This stands outside the localmass package so that a command does not wait for
NumPy and gRPC to be imported.
"""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def _run(name: str) -> NoReturn:
    # Python ignores these two signals, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = Path(__file__).resolve().parents[1] / "localmass/bin" / name
    os.execv(program, [name, *sys.argv[1:]])


def command() -> NoReturn:
    _run("localmass")


def server() -> NoReturn:
    _run("localmass-server")
