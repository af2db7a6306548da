#!/usr/bin/env python3
"""Runs clang-tidy on the project's sources in the given Ninja build folders.

A pass is remembered by the content of all that its object is made of, outside the
checkout, so that a fresh clone checks only what has changed.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
PASSES = CACHE / "localmass/clang-tidy"
CLANG_TIDY = os.environ.get("CLANG_TIDY", "clang-tidy")
# clang-tidy cannot read another compiler's precompiled headers.
PRECOMPILED_FLAGS = re.compile(
    r" (-Xclang )?-include(-pch)? (-Xclang )?\S*cmake_pch\S*"
    r"| -Winvalid-pch| -fpch-\S+| -Xclang -fno-pch-timestamp"
)


@dataclass
class Unit:
    source: Path
    database: Path
    fingerprint: str


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest(path: Path) -> str:
    """A stale object may name a header that has since been removed."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""


def includes(build: Path) -> dict[str, list[Path]]:
    """What each object file was compiled from, as Ninja recorded it."""
    found = {}
    for record in output("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        heading, *paths = record.splitlines()
        found[heading.split(":")[0]] = [
            build / path.strip() for path in paths if "cmake_pch" not in path
        ]
    return found


def per_source(entry: dict[str, str]) -> list[dict[str, str]]:
    """A command for each source alone, which must include all that it uses."""
    file = Path(entry["file"])
    sources = [str(file)]
    if file.parent.name == "Unity":
        sources = re.findall(r'^#include "(.+)"$', file.read_text(), re.MULTILINE)
    command = PRECOMPILED_FLAGS.sub("", entry["command"])
    return [
        entry | {"file": source, "command": command.replace(str(file), source)}
        for source in sources
    ]


def units(build: Path) -> list[Unit]:
    version = output(CLANG_TIDY, "--version").splitlines()[0]
    built = includes(build)
    found = []
    compiled = json.loads((build / "compile_commands.json").read_text())
    entries = [each for entry in compiled for each in per_source(entry)]
    database = build / "clang-tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(entries))
    for entry in entries:
        source = Path(entry["file"]).resolve()
        words = entry["command"].split()
        inputs = built.get(words[words.index("-o") + 1])
        if source.is_relative_to(build) or inputs is None:
            continue  # Generated, or not part of this build.
        settings = [folder / ".clang-tidy" for folder in source.parents]
        inputs = inputs + [path for path in settings if path.exists()]
        command = entry["command"].replace(str(ROOT), "")
        text = "\n".join([version, command, *sorted(map(digest, inputs))])
        found.append(Unit(source, database, hashlib.sha256(text.encode()).hexdigest()))
    return found


def passes(unit: Unit) -> bool:
    if (PASSES / unit.fingerprint).exists():
        return True
    command = [CLANG_TIDY, "--quiet", "-p", str(unit.database), str(unit.source)]
    run = subprocess.run(command, capture_output=True, text=True)
    print(unit.source.relative_to(ROOT), flush=True)
    if run.returncode:
        print(run.stdout, run.stderr, flush=True)
        return False
    (PASSES / unit.fingerprint).touch()
    return True


def main() -> None:
    """Arguments are build folders, then optionally source folders to keep to."""
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    builds = [path for path in paths if (path / "build.ninja").exists()]
    folders = [path for path in paths if path not in builds] or [ROOT]
    by_source: dict[Path, Unit] = {}
    for build in builds:
        for unit in units(build):
            if any(map(unit.source.is_relative_to, folders)):
                by_source.setdefault(unit.source, unit)
    PASSES.mkdir(parents=True, exist_ok=True)
    jobs = int(os.environ.get("JOBS", len(os.sched_getaffinity(0))))
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(passes, by_source.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
