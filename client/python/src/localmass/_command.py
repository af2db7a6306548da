"""Runs the localmass command, which holds the one reader of files."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from localmass._programs import find_program

_NOTE = "Note: "


class Printed(NamedTuple):
    output: bytes
    notes: list[str]
    # The other lines of its standard error.
    remarks: list[str]


def as_argument(path: str | os.PathLike[str]) -> str:
    """A name that starts with a dash would be taken for an option."""
    text = os.fspath(path)
    return os.path.join(os.curdir, text) if text.startswith("-") else text


def run_command(arguments: Sequence[str], program: str | Path = "localmass") -> Printed:
    """Raises ValueError with the command's own message if it fails."""
    path = find_program(program)
    if path is None:
        raise FileNotFoundError(
            f"cannot find {program}, which reads the files; install the localmass "
            "wheel, or load the data yourself and give it to localmass.draws"
        )
    # With two pipes, the output would be read in pieces and then copied.
    with tempfile.TemporaryFile() as errors:
        run = subprocess.run([path, *arguments], stdout=subprocess.PIPE, stderr=errors)
        errors.seek(0)
        lines = errors.read().decode(errors="replace").split("\n")
    notes = [line.removeprefix(_NOTE) for line in lines if line.startswith(_NOTE)]
    remarks = [line for line in lines if line and not line.startswith(_NOTE)]
    if run.returncode != 0:
        # Indented lines belong to the first; the others are about flags.
        remarks[1:] = [line for line in remarks[1:] if line.startswith(" ")]
        cause = "\n".join(remarks) or f"{program} ended with code {run.returncode}"
        raise ValueError(cause.removeprefix("INVALID_ARGUMENT: "))
    return Printed(run.stdout, notes, remarks)
