"""Runs a C++ program that times the core, and times its peer in the same way."""

import subprocess
import timeit
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

ROUNDS = 7  # As in bench/timing.h.


def arrays_from(command: Sequence[str], data: bytes) -> list[Array]:
    """The numbers on each line that the program prints, given the data."""
    lines = subprocess.check_output(command, input=data).decode().splitlines()
    return [np.array(line.split(), float) for line in lines]


def exchange(command: Sequence[str], *arrays: ArrayLike) -> list[Array]:
    """Sends the arrays, flattened, and returns those that the program prints."""
    flat = [np.asarray(array, np.float64).ravel() for array in arrays]
    data = b"".join(np.uint64(len(a)).tobytes() + a.tobytes() for a in flat)
    return arrays_from(command, data)


def least_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=ROUNDS))
