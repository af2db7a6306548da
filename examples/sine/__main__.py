"""Simulates the sine model through a server, and holds the means against theory."""

import argparse
import sys
import textwrap

from tabulate import tabulate

import localmass as lm
from sine import study, tables


def main() -> None:
    parser = argparse.ArgumentParser("examples/python -m sine", description=__doc__)
    parser.add_argument("--data-sets", type=int, default=study.DATA_SETS, help="per n")
    parser.add_argument("--seed", type=int, default=study.SEED)
    arguments = parser.parse_args()
    if arguments.data_sets < 2:
        parser.error("a standard error needs two data sets or more")

    with lm.LocalServer() as server, lm.Client(server.address) as client:
        results = study.run(client, arguments.data_sets, arguments.seed)
    print(textwrap.fill(tables.LEGEND, 88), end="\n\n")
    for caption, header, rows in tables.tables(results):
        table = tabulate(rows, header, disable_numparse=True)
        print(textwrap.fill(caption, 88), table, sep="\n\n", end="\n\n")
    checks = study.checks(results)
    for claim, held in checks.items():
        print("Held:" if held else "FAILED:", claim)
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
