#!/usr/bin/python3
"""Times the CSV reader against pandas.read_csv, on one thread each.

Usage: bench/readers/versus_pandas.py build/bin/bench-read-draws
"""

import math
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

ROUNDS = 7


@dataclass(frozen=True)
class Case:
    rows: int
    columns: int
    digits: int
    separator: str = ","
    decimal: str = "."
    row_names: bool = False  # In quotes, as R writes them.


CASES = [
    Case(4_000, 1_000, digits=6),
    Case(200_000, 10, digits=17),
    Case(200_000, 10, digits=15, separator=";", decimal=","),
    Case(200_000, 10, digits=15, row_names=True),
]


def write(case: Case, path: Path) -> None:
    values = np.random.default_rng(0).normal(size=(case.rows, case.columns))
    names = [f"theta.{i + 1}" for i in range(case.columns)]
    np.savetxt(path, values, fmt=f"%.{case.digits}g", delimiter=case.separator)
    lines = path.read_text().replace(".", case.decimal).splitlines()
    lines.insert(0, case.separator.join(names))
    if case.row_names:
        lines = [f'"{i or ""}"{case.separator}{line}' for i, line in enumerate(lines)]
    path.write_text("\n".join(lines) + "\n")


def least_seconds(program: str, case: Case, path: Path) -> tuple[float, float]:
    """Ours and pandas', in processor time, which other work disturbs least."""
    ours = theirs = math.inf
    for _ in range(ROUNDS):
        seconds, count, total = subprocess.check_output([program, path]).split()
        ours = min(ours, float(seconds))
        start = time.process_time()
        frame = pd.read_csv(path, sep=case.separator, decimal=case.decimal)
        theirs = min(theirs, time.process_time() - start)
        values = frame.filter(like="theta").to_numpy()
        if int(count) != values.size or not math.isclose(
            float(total), np.abs(values).sum(), rel_tol=1e-10
        ):
            sys.exit(f"The two readers disagree on {case}.")
    return ours, theirs


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(f"| Table | MB | localmass | pandas {pd.__version__} | Times as quick |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "draws.csv"
        for case in CASES:
            write(case, path)
            ours, theirs = least_seconds(sys.argv[1], case, path)
            marks = ", decimal commas" if case.decimal == "," else ""
            marks += ", R's row names" if case.row_names else ""
            print(
                f"| {case.rows:,} x {case.columns:,}, {case.digits} digits{marks} "
                f"| {path.stat().st_size / 1e6:.0f} | {ours:.2f} s | {theirs:.2f} s "
                f"| {theirs / ours:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
