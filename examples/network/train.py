"""Fits independent normals to the weights of a small regression network.

Under the prior, a weight is exactly 0 half of the time, and otherwise standard
normal. No normal q has mass at 0, so KL(q || prior) = KL(q || slab) + log 2: to the
variational objective, the spike is only a constant.
"""

import argparse
import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

INPUTS = 8  # Only the first two matter.
HIDDEN = 16
SHAPES = {
    "hidden.weight": (HIDDEN, INPUTS),
    "hidden.bias": (HIDDEN,),
    "output.weight": (HIDDEN,),
    "output.bias": (1,),
}
SIZES = [math.prod(shape) for shape in SHAPES.values()]
NOISE = 0.2
STEPS = 3000


def make_data(count: int, random: np.random.Generator) -> tuple[Array, Array]:
    x = random.uniform(-2, 2, (count, INPUTS))
    return x, np.sin(1.5 * x[:, 0]) + x[:, 1] / 2 + random.normal(0, NOISE, count)


def layers(weights: Array) -> list[Array]:
    """Cuts one long vector into the tensors of SHAPES."""
    parts = np.split(weights, np.cumsum(SIZES)[:-1])
    return [p.reshape(shape) for p, shape in zip(parts, SHAPES.values(), strict=True)]


def forward(weights: Array, x: Array) -> tuple[Array, Array]:
    """Returns the predictions and the hidden units' values."""
    hidden_weight, hidden_bias, output_weight, output_bias = layers(weights)
    hidden = np.tanh(x @ hidden_weight.T + hidden_bias)
    return hidden @ output_weight + output_bias, hidden


def loss_gradient(weights: Array, x: Array, y: Array) -> Array:
    """The gradient of the negative log-likelihood."""
    prediction, hidden = forward(weights, x)
    outer = (prediction - y) / NOISE**2
    inner = np.outer(outer, layers(weights)[2]) * (1 - hidden**2)
    return np.concatenate(
        [(inner.T @ x).ravel(), inner.sum(0), outer @ hidden, [outer.sum()]]
    )


def softplus(rho: Array) -> Array:
    return np.logaddexp(0, rho)


def sigmoid(x: Array) -> Array:
    return np.exp(-softplus(-x))


def descend(parameters: Array, gradient_at: Callable[[Array], Array]) -> Array:
    """Adam, at a rate that falls to 0."""
    mean, square = np.zeros_like(parameters), np.zeros_like(parameters)
    for step in range(1, STEPS + 1):
        gradient = gradient_at(parameters)
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        spread = np.sqrt(square / (1 - 0.99**step)) + 1e-8
        rate = 0.02 * (1 - step / STEPS)
        parameters = parameters - rate * mean / (1 - 0.9**step) / spread
    return parameters


def starting_point(random: np.random.Generator) -> Array:
    """The rows mu and rho. A weight's scale is softplus(rho)."""
    size = sum(SIZES)
    return np.stack([random.normal(0, 0.3, size), np.full(size, -4.0)])


def fit(
    x: Array, y: Array, random: np.random.Generator, dof: float | None = None
) -> Array:
    """Maximises the evidence lower bound over normals, or Student-t laws with `dof`."""
    variance = 1 if dof is None else dof / (dof - 2)
    draw = random.standard_normal if dof is None else partial(random.standard_t, dof)

    def gradient_at(parameters: Array) -> Array:
        mu, rho = parameters
        scale, noise = softplus(rho), draw(len(mu))
        pull = loss_gradient(mu + scale * noise, x, y)
        by_scale = pull * noise + variance * scale - 1 / scale
        return np.stack([pull + mu, by_scale * sigmoid(rho)])

    return descend(starting_point(random), gradient_at)


def prediction_error(networks: Array, x: Array, y: Array) -> float:
    """The root mean square error of the networks' mean prediction."""
    prediction = np.mean([forward(weights, x)[0] for weights in networks], 0)
    return float(np.sqrt(np.mean((prediction - y) ** 2)))


def save_safetensors(path: Path, tensors: dict[str, Array]) -> None:
    """Writes the format directly, so that the example needs only NumPy."""
    entries, data = {}, b""
    for name, tensor in tensors.items():
        start = len(data)
        data += tensor.astype("<f4").tobytes()
        entries[name] = {
            "dtype": "F32",
            "shape": tensor.shape,
            "data_offsets": [start, len(data)],
        }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    path.write_bytes(len(header).to_bytes(8, "little") + header + data)


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a small Bayesian network.")
    parser.add_argument("file", type=Path, help="the safetensors file to write")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)

    mu, rho = fit(*make_data(400, random), random)
    save_safetensors(
        arguments.file,
        {
            f"{name}.{suffix}": tensor
            for suffix, values in (("mu", mu), ("rho", rho))
            for name, tensor in zip(SHAPES, layers(values), strict=True)
        },
    )

    x, y = make_data(1000, random)
    networks = random.normal(mu, softplus(rho), (100, len(mu)))
    error = prediction_error(networks, x, y)
    print(f"Test error {error:.2f}, against {y.std():.2f} for a constant")


if __name__ == "__main__":
    main()
