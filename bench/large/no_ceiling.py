"""Puts 100 million weights and two Stan runs of 20,000 parameters through the command.

Each question is asked with default flags: in one process, of a server, and of three
replicas of which one is killed on the way. It fails if an answer is wrong or differs
between the three, or if a process passes 2 GiB.
"""

import argparse
import hashlib
import json
import math
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from bench.large import inputs, with_scipy
from bench.large.processes import run
from bench.rows import print_row, seconds

WEIGHTS = 100_000_000
PARAMETERS = 20_000
MOST_MIB = 2048
PRIOR = "spike_and_slab {spike_weight: 0.5 slab {normal {}}}"


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(complaint)


def ask_three_ways(
    task: str, arguments: Sequence[str], answer: Callable[[str], str] = str
) -> str:
    """Returns the answer, which `answer` makes of the command's output."""
    answers = set()
    server_seconds = 0.0
    for where, replicas in (("In process", 0), ("A server", 1), ("3, then 2", 3)):
        # A replica's share is a third, and it dies a quarter of the way through.
        result = run(arguments, replicas, kill_after=server_seconds / 12)
        server_seconds = result.server_seconds
        answers.add(answer(result.output))
        print_row(
            "no-ceiling",
            task,
            where,
            seconds(result.seconds),
            f"{result.client_mib:g} MiB",
            f"{result.server_mib:g} MiB" if replicas else "",
        )
        require(max(result.client_mib, result.server_mib) < MOST_MIB, "Over 2 GiB.")
    require(len(answers) == 1, f"{task}: the answers differ.")
    return answers.pop()


def ask_of_network(folder: Path, weights: int) -> None:
    network = inputs.write_network(folder / "net.safetensors", weights)
    saved = folder / "masses.npz"
    radius = str(inputs.RADIUS)
    weights = len(inputs.layer_names(weights)) * inputs.LAYER_SIZE
    size = f"{weights:,} weights"

    def with_file(output: str) -> str:
        with saved.open("rb") as file:
            return output + hashlib.file_digest(file, "sha256").hexdigest()

    mass = ["mass", network, "--radii", radius]
    as_json = ["--format", "json"]
    ask_three_ways(
        f"Each of {size}", [*mass, "--each", "--save", str(saved)], with_file
    )
    pool = ask_three_ways(f"The pool of {size}", [*mass, "--pooled", *as_json])
    audit = ask_three_ways(
        f"An audit of {size}", ["audit", PRIOR, network, "--radius", radius, *as_json]
    )

    prior_mass = 0.5 + 0.5 * math.erf(inputs.RADIUS / math.sqrt(2))
    lost = {each["name"]: int(each["lost"]) for each in json.loads(audit)["variables"]}
    total = 0.0
    with np.load(saved) as found:
        for name, (mu, rho) in inputs.layers(weights):
            masses = with_scipy.masses(mu, rho, inputs.RADIUS)
            total += masses.sum()
            require(
                np.allclose(np.exp(found[name]), masses, rtol=1e-9, atol=1e-290),
                f"The masses of {name} are wrong.",
            )
            require(
                lost[name] == np.count_nonzero(masses < prior_mass / 2),
                f"The audit of {name} is wrong.",
            )
    require(
        math.isclose(json.loads(pool)["masses"][0]["mass"], total / weights),
        "The pool's mass is wrong.",
    )


def ask_of_runs(folder: Path, parameters: int) -> None:
    scales = np.ones(parameters)
    target = inputs.write_run(folder / "target", scales, seed=1)
    faulty = parameters * 5 // 8
    scales[faulty] = 0.4
    approximation = inputs.write_run(folder / "approximation", scales, seed=2)
    audit = json.loads(
        ask_three_ways(
            f"An audit of {inputs.CHAINS} by {inputs.DRAWS:,} by {parameters:,} draws",
            ["audit", target, approximation, "--format", "json"],
        )
    )
    changed = [
        finding["label"]
        for finding in audit["findings"]
        if finding["verdict"] in ("VERDICT_LOST", "VERDICT_GAINED")
    ]
    require(changed == [f"theta.{faulty + 1}"], f"The audit blames {changed}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of the full sizes")
    parser.add_argument("--only", choices=["network", "runs"])
    arguments = parser.parse_args()
    for name, ask, size in (
        ("network", ask_of_network, WEIGHTS),
        ("runs", ask_of_runs, PARAMETERS),
    ):
        if arguments.only in (None, name):
            with tempfile.TemporaryDirectory() as folder:
                ask(Path(folder), round(size * arguments.share))


if __name__ == "__main__":
    main()
