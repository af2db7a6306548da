#!/usr/bin/python3
"""Checks the command against real samplers' files, whose counts are known.

Usage: check_samplers.py build/bin/localmass FOLDER

FOLDER/expected.json says for each file how many draws it holds, how many of
them lie in some balls, and what a user should be told about it.
"""

import json
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def mass(program: str, path: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    command = [program, "mass", str(path), "--format=json", *flags]
    return subprocess.run(command, capture_output=True, text=True)


def faults(program: str, path: Path, expected: dict[str, Any]) -> Iterator[str]:
    if expected.get("usable_draws") == 0:
        run = mass(program, path)
        if run.returncode != 1 or not run.stderr.startswith("INVALID_ARGUMENT"):
            yield f"it has no usable draws, yet the exit code is {run.returncode}"
        return

    draws = expected.get("usable_draws") or math.prod(expected["shape"])
    divergent = expected.get("divergent", 0)
    for ball in expected["balls"]:
        flags = f"--select={ball['param']}", f"--at={ball['c']}"
        run = mass(program, path, *flags, f"--radii={ball['r']},1e100")
        if run.returncode != 0:
            yield run.stderr.strip()
            continue
        counts = [int(each["drawsInside"]) for each in json.loads(run.stdout)["masses"]]
        if counts != [ball["count"], draws]:
            yield f"{ball}: {counts[0]} of {counts[1]} draws are inside"
        if (f"{divergent} of {draws} transitions" in run.stderr) != (divergent > 0):
            yield f"{divergent} transitions diverged, but it says {run.stderr!r}"
        if ("header promises" in run.stderr) != ("warning" in expected):
            yield f"on whether the run is complete, it says {run.stderr!r}"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    program, folder = sys.argv[1], Path(sys.argv[2])
    expected = json.loads((folder / "expected.json").read_text())
    names = [name for name in expected if not name.startswith("_")]
    failed = [
        f"{name}: {fault}"
        for name in names
        for fault in faults(program, folder / name, expected[name])
    ]
    if failed or not names:
        sys.exit("\n".join(failed) or "No file is listed.")
    print(f"All {len(names)} samplers' files are read or refused as expected.")


if __name__ == "__main__":
    main()
