"""Reads a measure through the command, so that there is one reader of files."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from localmass._command import as_argument, run_command
from localmass._message_sources import view_of_bytes
from localmass._sample import ReadWarning
from localmass._sources import NUMBERS_IN_A_REQUEST, Built
from localmass._warn import warn
from localmass._wire import DOUBLE
from localmass.v1.measure_pb2 import Measure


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
    return read_with_notes(argument, select, rename, drop_missing, program)[0]


def is_stan_program(text: str) -> bool:
    return text.endswith(".stan") or ".stan#" in text


def read_with_notes(
    argument: str | os.PathLike[str],
    select: str | Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
    drop_missing: bool = False,
    program: str | Path = "localmass",
) -> tuple[Built, list[str]]:
    names = [select] if isinstance(select, str) else select or ()
    flags = [f"--select={name}" for name in names]
    flags += [f"--rename={old}={new}" for old, new in (rename or {}).items()]
    flags += ["--drop-missing"] if drop_missing else []
    arguments = ["read", "--binary", *flags, as_argument(argument)]
    wire, notes, remarks = run_command(arguments, program)
    for note in notes + remarks:
        warn(ReadWarning(note))
    # Parsing would hold the numbers twice.
    is_large = len(wire) > DOUBLE.itemsize * NUMBERS_IN_A_REQUEST
    view = view_of_bytes(wire) if is_large else None
    return view or Measure.FromString(wire), notes + remarks
