"""What `mass --each --save` does, in NumPy and SciPy.

As a program it takes a checkpoint, a radius and a .npz file to write, and prints how
long it took after its imports.
"""

import json
import sys
import time

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr


def masses(
    mu: NDArray[np.float32], rho: NDArray[np.float32], radius: float
) -> NDArray[np.float64]:
    # In the lower tail, the difference keeps its digits until it underflows.
    loc = np.abs(mu, dtype=np.float64)
    scale = np.log1p(np.exp(rho, dtype=np.float64))
    result: NDArray[np.float64] = ndtr((radius - loc) / scale)
    result -= ndtr((-radius - loc) / scale)
    return result


def save_log_masses(checkpoint: str, radius: float, output: str) -> None:
    data = np.memmap(checkpoint, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = {
        name: data[start:][slice(*entry["data_offsets"])]
        .view("<f4")
        .reshape(entry["shape"])
        for name, entry in json.loads(data[8:start].tobytes()).items()
    }
    names = [name.removesuffix(".mu") for name in tensors if name.endswith(".mu")]
    with np.errstate(divide="ignore"):
        logs = {
            name: np.log(masses(tensors[f"{name}.mu"], tensors[f"{name}.rho"], radius))
            for name in names
        }
    np.savez(output, **logs)  # type: ignore[arg-type, unused-ignore]


if __name__ == "__main__":
    started = time.perf_counter()
    save_log_masses(sys.argv[1], float(sys.argv[2]), sys.argv[3])
    print(time.perf_counter() - started)
