"""Runs of the CmdStan that CMDSTAN names. Programs and runs are made once, and kept."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.stan.models import Model

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CHAINS = 4

METHODS = {
    # The saved warm-up is there for its count of gradients.
    "NUTS": "sample save_warmup=true",
    "Long NUTS": "sample num_samples=25000 thin=2 adapt delta=0.99",
    "ADVI": "variational",
    "Pathfinder": "pathfinder",
    "Laplace": "laplace mode=mode.csv",
}


class Runs:
    def __init__(self, model: Model) -> None:
        self.cmdstan = Path(os.environ["CMDSTAN"])
        program, data = model.program.read_text(), json.dumps(model.data)
        makefile = (self.cmdstan / "makefile").read_text()
        key = hashlib.sha256(f"{program}{data}{makefile}{METHODS}".encode()).hexdigest()
        self.folder = CACHE / "localmass/stan-runs" / f"{model.program.stem}-{key[:12]}"
        self.executable = self.folder / model.program.stem
        self.measure = f"{model.program}#{self.folder / 'data.json'}"
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "data.json").write_text(data)
        if not self.executable.exists():
            shutil.copy(model.program, self.folder)
            make = ["make", "-s", "-C", str(self.cmdstan), str(self.executable)]
            subprocess.run(make, check=True, stdout=subprocess.DEVNULL)

    def files(self, method: str, seed: int) -> list[Path]:
        """A file for each chain, or none where Stan gave up."""
        folder = self.folder / f"{method.lower().replace(' ', '-')}-{seed}"
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            if not self._make(method, seed, partial):
                for file in partial.glob("chain_*.csv"):
                    file.unlink()
            partial.rename(folder)
        return sorted(folder.glob("chain_*.csv"))

    def _make(self, method: str, seed: int, folder: Path) -> bool:
        def run(arguments: str, chain: int, output: str) -> bool:
            command = (
                f"{arguments} id={chain} random seed={seed} "
                f"data file=../data.json output file={output}"
            )
            with (folder / "log").open("a") as log:
                return not subprocess.call(
                    [self.executable, *command.split()],
                    cwd=folder,
                    stdout=log,
                    stderr=log,
                )

        if method == "Laplace" and not run("optimize jacobian=true", 1, "mode.csv"):
            return False
        chains = range(1, 1 + (CHAINS if "NUTS" in method else 1))
        return all(run(METHODS[method], i, f"chain_{i}.csv") for i in chains)


def column(file: Path, name: str) -> NDArray[np.float64]:
    """Every row's value: warm-up and ADVI's mean too."""
    header, *rows = (
        line.split(",") for line in file.read_text().splitlines() if line[:1] not in "#"
    )
    index = header.index(name)
    return np.array([float(row[index]) for row in rows])


def draws(files: list[Path], name: str) -> NDArray[np.float64]:
    """Of a default run, which ends in 1,000 draws a chain."""
    return np.concatenate([column(file, name)[-1000:] for file in files])


def nuts_cost(files: list[Path]) -> tuple[float, float]:
    """The gradients and seconds of all chains together, with their warm-up."""
    gradients = sum(float(column(file, "n_leapfrog__").sum()) for file in files)
    totals = (re.findall(r"(\S+) seconds \(Total\)", f.read_text()) for f in files)
    return gradients, sum(float(total[0]) for total in totals)
