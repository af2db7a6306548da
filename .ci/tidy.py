#!/usr/bin/env python3
"""Runs clang-tidy on the project's sources in the given Ninja build folders.

The sources of one target are joined and checked together, since parsing their
headers takes most of the time. A pass is remembered by the content of all that its
object is made of, outside the checkout, so that a fresh clone checks only what has
changed.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SETTINGS = ROOT / ".clang-tidy"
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
    sources: list[Path]
    flags: list[str]
    build: Path
    inputs: list[Path]

    def fingerprint(self) -> str:
        words = [version(), *self.flags, *map(str, self.sources)]
        words += sorted(map(digest, [SETTINGS, *self.inputs]))
        text = "\n".join(words).replace(str(ROOT), "")
        return hashlib.sha256(text.encode()).hexdigest()

    def each_source(self) -> list["Unit"]:
        return [replace(self, sources=[source]) for source in self.sources]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def version() -> str:
    return output(CLANG_TIDY, "--version").splitlines()[0]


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
            build / path.strip()
            for path in paths
            if "cmake_pch" not in path and "/Unity/" not in path
        ]
    return found


def sources_of(file: Path) -> list[Path]:
    if file.parent.name != "Unity":
        return [file.resolve()]
    names = re.findall(r'^#include "(.+)"$', file.read_text(), re.MULTILINE)
    return [Path(name).resolve() for name in names]


def units(build: Path) -> list[Unit]:
    built = includes(build)
    found = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(PRECOMPILED_FLAGS.sub("", entry["command"]))
        end = words.index("-o")
        sources = sources_of(Path(entry["file"]))
        sources = [source for source in sources if not source.is_relative_to(build)]
        if words[end + 1] in built:
            found.append(Unit(sources, words[1:end], build, built[words[end + 1]]))
    return found


def run_on(file: Path, unit: Unit) -> subprocess.CompletedProcess[str]:
    command = [CLANG_TIDY, "--quiet", f"--config-file={SETTINGS}", str(file)]
    return subprocess.run(
        [*command, "--", *unit.flags], cwd=unit.build, capture_output=True, text=True
    )


def passes_joined(unit: Unit) -> bool:
    """The sources are copied, not included: some checks see only the main file."""
    with tempfile.NamedTemporaryFile(suffix=".cc") as joined:
        joined.writelines(source.read_bytes() for source in unit.sources)
        joined.flush()
        return run_on(Path(joined.name), unit).returncode == 0


def passes(unit: Unit) -> bool:
    record = PASSES / unit.fingerprint()
    if record.exists():
        return True
    if len(unit.sources) == 1:
        run = run_on(unit.sources[0], unit)
        clean = run.returncode == 0
        print(unit.sources[0].relative_to(ROOT), flush=True)
        if not clean:
            print(run.stdout, run.stderr, flush=True)
    elif clean := passes_joined(unit):
        first = unit.sources[0].relative_to(ROOT)
        print(f"{first} and {len(unit.sources) - 1} more", flush=True)
    else:
        # Checking each source gives the findings their true places.
        clean = [passes(each) for each in unit.each_source()].count(False) == 0
    if clean:
        record.touch()
    return clean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "paths", nargs="+", type=Path, help="build folders, then any source folders"
    )
    parser.add_argument(
        "--each",
        action="store_true",
        help="check each source alone, which also finds a missing #include",
    )
    arguments = parser.parse_args()
    paths = [path.resolve() for path in arguments.paths]
    builds = [path for path in paths if (path / "build.ninja").exists()]
    folders = [path for path in paths if path not in builds] or [ROOT]

    seen: set[Path] = set()
    work: list[Unit] = []
    for unit in (unit for build in builds for unit in units(build)):
        unit.sources = [
            source
            for source in unit.sources
            if source not in seen and any(map(source.is_relative_to, folders))
        ]
        seen.update(unit.sources)
        if unit.sources:
            work += unit.each_source() if arguments.each else [unit]

    PASSES.mkdir(parents=True, exist_ok=True)
    jobs = int(os.environ.get("JOBS", len(os.sched_getaffinity(0))))
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(passes, work))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
