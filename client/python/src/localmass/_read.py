"""Reads a measure through the command, so that there is one reader of files."""

import os
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from localmass._message_sources import view_of_bytes
from localmass._sample import ReadWarning
from localmass._sources import NUMBERS_IN_A_REQUEST, Built
from localmass._wire import DOUBLE
from localmass.v1.measure_pb2 import Measure

_NOTE = "Note: "


def read(
    argument: str | os.PathLike[str],
    *,
    select: str | Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
    drop_missing: bool = False,
    program: str | Path = "localmass",
) -> Built:
    """Whatever the localmass command makes of this argument.

    That may be "normal(0, 1)", a saved measure, or files of draws, as in
    "chain_*.csv" or "run.nc#prior". The options are the command's, and its notes
    are issued as ReadWarning.
    """
    path = shutil.which(program)
    if path is None:
        raise FileNotFoundError(
            f"cannot find {program}, which reads the files; install localmass, pass "
            "program=PATH, or load the data yourself and give it to localmass.draws"
        )
    names = [select] if isinstance(select, str) else select or ()
    flags = [f"--select={name}" for name in names]
    flags += [f"--rename={old}={new}" for old, new in (rename or {}).items()]
    flags += ["--drop-missing"] if drop_missing else []
    text = os.fspath(argument)
    # A name that starts with a dash would be taken for an option.
    text = os.path.join(os.curdir, text) if text.startswith("-") else text
    command = [path, "read", "--binary", *flags, text]
    # With two pipes, the output would be read in pieces and then copied.
    with tempfile.TemporaryFile() as errors:
        run = subprocess.run(command, stdout=subprocess.PIPE, stderr=errors)
        errors.seek(0)
        lines = errors.read().decode(errors="replace").splitlines()
    if run.returncode != 0:
        causes = [line for line in lines if not line.startswith(_NOTE)]
        # Indented lines belong to the first; the others are about flags.
        causes[1:] = [line for line in causes[1:] if line.startswith(" ")]
        cause = "\n".join(causes) or f"{program} ended with code {run.returncode}"
        raise ValueError(cause.removeprefix("INVALID_ARGUMENT: "))
    for line in lines:
        warnings.warn(line.removeprefix(_NOTE), ReadWarning, stacklevel=2)
    # Parsing would hold the numbers twice.
    if len(run.stdout) > DOUBLE.itemsize * NUMBERS_IN_A_REQUEST:
        return view_of_bytes(run.stdout) or Measure.FromString(run.stdout)
    return Measure.FromString(run.stdout)
