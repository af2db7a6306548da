"""Times the CSV reader against pandas.read_csv, on one thread each."""

import math
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bench.rows import print_row, ratio, seconds

ROUNDS = 5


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


def least_seconds(case: Case, path: Path) -> tuple[float, float]:
    """Ours and pandas', in processor time, which other work disturbs least."""
    ours = theirs = math.inf
    for _ in range(ROUNDS):
        taken, count, total = subprocess.check_output(
            ["bench-read-draws", path]
        ).split()
        ours = min(ours, float(taken))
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
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "draws.csv"
        for case in CASES:
            write(case, path)
            ours, theirs = least_seconds(case, path)
            marks = ", decimal commas" if case.decimal == "," else ""
            marks += ", R's row names" if case.row_names else ""
            print_row(
                "readers",
                f"{case.rows:,} by {case.columns:,}, {case.digits} digits{marks}",
                f"{path.stat().st_size / 1e6:.0f} MB",
                seconds(ours),
                seconds(theirs),
                ratio(theirs / ours),
            )


if __name__ == "__main__":
    main()
