"""Finds the programs that a wheel carries, or else those on PATH."""

import shutil
from pathlib import Path

_CARRIED = Path(__file__).resolve().parent / "bin"


def find_program(program: str | Path) -> str | None:
    """A path is taken as it is. For a name, the package's own copy comes first."""
    return shutil.which(program, path=_CARRIED) or shutil.which(program)
