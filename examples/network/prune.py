"""Sets to 0 the weights that a mask of `mass --each --threshold` finds near 0."""

import argparse
import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from network.train import SHAPES, make_data, prediction_error


def read_means(path: Path) -> list[NDArray[np.float32]]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    entries = json.loads(data[8:start])
    spans = [slice(*entries[f"{name}.mu"]["data_offsets"]) for name in SHAPES]
    return [np.frombuffer(data[start:][span], "<f4") for span in spans]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", type=Path, help="as train.py writes it")
    parser.add_argument("mask", type=Path, help="a .npz file")
    arguments = parser.parse_args()

    weights = np.concatenate(read_means(arguments.network), dtype=np.float64)
    with np.load(arguments.mask) as mask:
        near_zero = np.concatenate([mask[name].ravel() for name in SHAPES])
    x, y = make_data(1000, np.random.default_rng(2))
    whole, pruned = (
        prediction_error(each[np.newaxis], x, y)
        for each in (weights, np.where(near_zero, 0, weights))
    )
    print(
        f"Without {near_zero.sum()} of {near_zero.size} weights, the test error "
        f"goes from {whole:.2f} to {pruned:.2f}"
    )


if __name__ == "__main__":
    main()
