"""The table behind the benchmarks' logistic posterior."""

from pathlib import Path

import numpy as np

from bench.programs import Array

TABLE = Path(__file__).parents[1] / "examples/uci/breast_cancer_0.csv"


def read_table() -> tuple[Array, Array]:
    """The design, with an intercept first, and the labels."""
    table = np.loadtxt(TABLE, delimiter=",", skiprows=1)
    return np.c_[np.ones(len(table)), table[:, :-1]], table[:, -1]
