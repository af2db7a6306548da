#!/usr/bin/python3
"""Writes the reference files beside this one. Needs mpmath and gmpy2."""

import argparse
import json
import math
from pathlib import Path
from random import Random

import formula_cases
import gaussian_cases
import line_cases

TOPICS = {
    "formula_functions": (formula_cases.functions, 16),
    "line_mass": (line_cases.line_masses, 600),
    "horseshoe_mass": (line_cases.horseshoe_masses, 40),
    "radial_mass": (line_cases.radial_masses, 60),
    "line_divergence": (line_cases.line_divergences, 120),
    "gaussian_mass": (gaussian_cases.gaussian_masses, 120),
    "low_rank_mass": (gaussian_cases.low_rank_masses, 120),
    "gaussian_divergence": (gaussian_cases.gaussian_divergences, 80),
    "gaussian_grid": (gaussian_cases.grid, 120),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="+", choices=list(TOPICS))
    parser.add_argument("--seed", type=int, default=1, help="others give fresh cases")
    arguments = parser.parse_args()
    for topic in arguments.topics:
        cases, count = TOPICS[topic]
        with Path(__file__).with_name(f"{topic}.jsonl").open("w") as file:
            for case in cases(Random(arguments.seed), count):
                # JSON has no infinities.
                case["logs"] = [x if math.isfinite(x) else str(x) for x in case["logs"]]
                print(json.dumps(case, separators=(",", ":")), file=file, flush=True)


if __name__ == "__main__":
    main()
