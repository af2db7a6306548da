"""Prints random cases with their right answers, as JSON. It asks no server."""

import argparse
import json
import math
import sys
from collections.abc import Callable, Iterator
from random import Random

import composite_cases
import gaussian_cases
import line_cases
from line_cases import Case
from mpmath.libmp import NoConvergence

TOPICS: dict[str, tuple[Callable[[Random, int], Iterator[Case]], int]] = {
    "line_mass": (line_cases.line_masses, 4000),
    "radial_mass": (line_cases.radial_masses, 150),
    "gaussian_mass": (gaussian_cases.gaussian_masses, 400),
    "pool_mass": (composite_cases.pool_masses, 200),
    "product_mass": (composite_cases.product_masses, 300),
    "box_mass": (composite_cases.box_masses, 400),
    "line_posterior_mass": (composite_cases.line_posterior_masses, 300),
    "plane_posterior_mass": (composite_cases.plane_posterior_masses, 400),
    "line_divergence": (line_cases.line_divergences, 300),
    "gaussian_divergence": (gaussian_cases.gaussian_divergences, 120),
}


def is_past_limit(case: Case) -> bool:
    """The service refuses a log mass below -1e299, as docs/methods.md states."""
    return any(-math.inf < log < -1e299 for log in case.get("logs", ()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--share", type=float, default=1, help="of the usual number of cases"
    )
    arguments = parser.parse_args()

    cases, dropped = [], 0
    for topic, (generate, usual_count) in TOPICS.items():
        count = math.ceil(arguments.share * usual_count)
        print(f"{topic}: {count} cases", file=sys.stderr)
        for number in range(count):
            # A stream for each case, so that a longer sweep extends a shorter one.
            random = Random(f"{arguments.seed} {topic} {number}")
            try:
                case = {"topic": topic} | next(generate(random, 1))
            except (ArithmeticError, NoConvergence):
                dropped += 1
                continue
            if not is_past_limit(case):
                cases.append(case)
    json.dump({"seed": arguments.seed, "dropped": dropped, "cases": cases}, sys.stdout)


if __name__ == "__main__":
    main()
