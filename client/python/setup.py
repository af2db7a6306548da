"""Generates localmass.v1 from the schema, then builds the package."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path

from google.protobuf import __version__ as protobuf_version
from setuptools import setup

HERE = Path(__file__).resolve().parent
SCHEMA = HERE.parents[1] / "proto"


def protoc() -> list[str]:
    """The compiler that pip brings, or the system's in a build without isolation."""
    for tools in metadata.distributions(name="grpcio-tools"):
        if [int(part) for part in tools.version.split(".")[:2]] >= [1, 51]:
            return [sys.executable, "-m", "grpc_tools.protoc"]
    return ["protoc"]


# A source distribution has no schema beside it, and carries the modules instead.
if SCHEMA.is_dir():
    outputs = [f"--{kind}_out={HERE / 'src'}" for kind in ("python", "pyi")]
    files = sorted(SCHEMA.glob("localmass/v1/*.proto"))
    subprocess.run([*protoc(), f"-I{SCHEMA}", *outputs, *files], check=True)
    (HERE / "src/localmass/v1/__init__.py").touch()

# Without the programs, these launchers would hide the ones on PATH.
launchers = []
if (HERE / "src/localmass/bin").is_dir():
    launchers = [
        "localmass = _localmass_launcher:command",
        "localmass-server = _localmass_launcher:server",
    ]

setup(
    # Generated code refuses a protobuf older than the one that made it.
    install_requires=["grpcio>=1.51", "numpy>=1.24", f"protobuf>={protobuf_version}"],
    entry_points={"console_scripts": launchers},
)
