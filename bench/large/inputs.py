"""Writes a network's checkpoint and Stan's runs, a little at a time."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RADIUS = 0.01
RECIPE = "#loc=*.mu,scale=softplus(*.rho)"
LAYER = (1000, 1000)
LAYER_SIZE = LAYER[0] * LAYER[1]

CHAINS = 4
DRAWS = 1000
DIAGNOSTICS = (
    "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__"
)


def layer_names(weights: int) -> list[str]:
    return [f"layer{i:03}.weight" for i in range(max(1, weights // LAYER_SIZE))]


def layers(weights: int) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Each layer's mu and rho, stacked. Most weights are small, as after training."""
    random = np.random.default_rng(1)
    for name in layer_names(weights):
        spread = np.where(random.random(LAYER) < 0.7, 0.003, 0.1)
        mu, rho = random.normal(0, spread), random.uniform(-7, -3, LAYER)
        yield name, np.stack([mu, rho]).astype("<f4")


def write_network(path: Path, weights: int) -> str:
    """Returns the command's argument for it."""
    tensors = [f"{n}.{part}" for n in layer_names(weights) for part in ("mu", "rho")]
    size = 4 * LAYER_SIZE
    entries = {
        name: {
            "dtype": "F32",
            "shape": LAYER,
            "data_offsets": [i * size, (i + 1) * size],
        }
        for i, name in enumerate(tensors)
    }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for _, values in layers(weights):
            file.write(values.tobytes())
    return f"{path}{RECIPE}"


def write_run(stem: Path, scales: NDArray[np.float64], seed: int) -> str:
    """Independent normal draws, laid out as CmdStan's. Returns a glob of the chains."""
    random = np.random.default_rng(seed)
    names = ",".join(f"theta.{i + 1}" for i in range(len(scales)))
    line = "%g,0.9,0.1,5,31,0,%g" + ",%g" * len(scales) + "\n"
    for chain in range(1, CHAINS + 1):
        with Path(f"{stem}_{chain}.csv").open("w") as file:
            file.write(
                "# model = normal_model\n# method = sample (Default)\n"
                f"#     num_samples = {DRAWS}\n#     num_warmup = 1000\n"
                f"#     save_warmup = false\n#     thin = 1\n# id = {chain}\n"
                f"{DIAGNOSTICS},{names}\n# Adaptation terminated\n"
            )
            for _ in range(DRAWS):
                z = random.standard_normal(len(scales))
                file.write(line % (-(z @ z) / 2, z @ z, *(z * scales).tolist()))
            file.write("#  Elapsed Time: 1 seconds (Warm-up)\n")
    return f"{stem}_*.csv"
