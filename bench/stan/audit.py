"""Audits by the command line, with what they cost."""

import json
import re
import resource
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Audit:
    response: dict[str, Any]
    seconds: float
    processor_seconds: float

    @property
    def verdict(self) -> str:
        return _word(self.response)

    @property
    def verdicts(self) -> dict[str, str]:
        return {f["name"]: _word(f) for f in self.response["findings"]}

    @property
    def gradients(self) -> int:
        (count,) = re.findall(r"([\d,]+) gradients", self.response["method"])
        return int(count.replace(",", ""))


def _word(judged: dict[str, Any]) -> str:
    return str(judged["verdict"]).removeprefix("VERDICT_").lower()


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def chains(files: list[Path]) -> str:
    return str(files[0].parent / "chain_*.csv")


def audit(target: str, run: list[Path], seed: int) -> Audit:
    command = ["localmass", "audit", target, chains(run), "--all", f"--seed={seed}"]
    start, spent = time.perf_counter(), _processor_seconds()
    done = subprocess.run([*command, "--format=json"], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command}: {done.stderr}")
    seconds = time.perf_counter() - start
    return Audit(json.loads(done.stdout), seconds, _processor_seconds() - spent)


def compile_now(measure: str) -> None:
    """So that no audit's time includes it."""
    subprocess.run(
        ["localmass", "read", measure], check=True, stdout=subprocess.DEVNULL
    )
