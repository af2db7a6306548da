"""Puts a sweep's cases to a server, writes the page, and lists every miss.

It fails if a case is refused, or if an interval misses by more than chance explains.
"""

import argparse
import json
import sys
import warnings
from collections import Counter
from pathlib import Path
from string import Template

from accuracy import tables
from accuracy.outcomes import Outcome, ask
from scipy.stats import binom

import localmass as lm

SAMPLED = ("box_mass", "plane_posterior_mass")
# Each of the template's tables, with its topics.
SECTIONS = {
    "line": (tables.RELATIVE_MASS, ("line_mass",)),
    "space": (tables.RELATIVE_MASS, ("gaussian_mass",)),
    "integrated": (
        tables.ABSOLUTE_MASS,
        ("radial_mass", "pool_mass", "product_mass", "line_posterior_mass"),
    ),
    "sampled": (tables.ABSOLUTE_MASS, SAMPLED),
    "divergences": (tables.DIVERGENCE, ("line_divergence", "gaussian_divergence")),
}


def misses_are_chance(outcomes: list[Outcome]) -> bool:
    """Only a sampled interval may miss, and then one time in twenty."""
    sampled = sum(o.case["topic"] in SAMPLED for o in outcomes)
    missed = [o.case["topic"] for o in outcomes if not o.held]
    return (
        set(missed) <= set(SAMPLED) and binom.sf(len(missed) - 1, sampled, 0.05) > 0.001
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", type=Path, help="the output of accuracy.references")
    parser.add_argument("page", type=Path, help="the Markdown file to write")
    parser.add_argument(
        "misses", type=argparse.FileType("w"), help="where to list them"
    )
    arguments = parser.parse_args()
    log = arguments.misses
    sweep = json.loads(arguments.sweep.read_text())

    warnings.simplefilter("ignore", lm.ServiceWarning)  # The page counts them.
    outcomes, refused = [], 0
    with lm.LocalServer() as server, lm.Client(server.address) as client:
        for seed, case in enumerate(sweep["cases"]):
            try:
                outcomes += ask(client, case, seed)
            except lm.Error as error:
                refused += 1
                print(f"Refused with {error}: {json.dumps(case)}", file=log)
    for outcome in outcomes:
        if not outcome.held:
            print(f"Missed with {outcome.answer}: {json.dumps(outcome.case)}", file=log)

    codes = Counter(code for o in outcomes for code in sorted(o.warnings))
    template = Template(Path(__file__).with_name("page.md.in").read_text())
    arguments.page.write_text(
        template.substitute(
            {
                name: tables.table(
                    [o for o in outcomes if o.case["topic"] in topics], layout
                )
                for name, (layout, topics) in SECTIONS.items()
            },
            seed=sweep["seed"],
            dropped=sweep["dropped"],
            requests=f"{len(sweep['cases']):,}",
            refused=refused,
            answers=f"{len(outcomes):,}",
            warned=", ".join(f"`{code}` {k}" for code, k in codes.most_common())
            or "None",
        )
    )
    held = sum(o.held for o in outcomes)
    print(f"{held} of {len(outcomes)} intervals held; {log.name} has the others.")
    if refused or not misses_are_chance(outcomes):
        sys.exit("FAILED: a case was refused, or chance does not explain the misses.")


if __name__ == "__main__":
    main()
