"""Fits the network under two families whose weights can be exactly 0."""

import numpy as np

from network.train import (
    Array,
    descend,
    loss_gradient,
    sigmoid,
    softplus,
    starting_point,
)

# The hard-concrete gate's shape, which is also the service's default.
TEMPERATURE, LOWER, UPPER = 2 / 3, -0.1, 1.1
RELAXED_TEMPERATURE = 0.2
OPEN_GATE_NATS = 3
FIRST_LOGIT = 4.0  # Open gates let the weights learn before any is dropped.


def fit_spike_and_slab(x: Array, y: Array, random: np.random.Generator) -> Array:
    """Returns the rows mu and rho of the slabs, and their logits.

    The KL from the prior is exact. The data's gradient comes through a soft gate.
    """

    def gradient_at(parameters: Array) -> Array:
        mu, rho, logit = parameters
        scale, noise = softplus(rho), random.standard_normal(len(mu))
        slab, share = mu + scale * noise, sigmoid(logit)
        gate = sigmoid((logit + random.logistic(size=len(mu))) / RELAXED_TEMPERATURE)
        pull = loss_gradient(gate * slab, x, y) * gate
        slab_kl = (mu**2 + scale**2 - 1) / 2 - np.log(scale)
        return np.stack(
            [
                pull + share * mu,
                (pull * noise + share * (scale - 1 / scale)) * sigmoid(rho),
                pull * slab * (1 - gate) / RELAXED_TEMPERATURE
                + (logit + slab_kl) * share * (1 - share),
            ]
        )

    start = starting_point(random)
    return descend(np.vstack([start, np.full_like(start[0], FIRST_LOGIT)]), gradient_at)


def hard_concrete_gate(logit: Array, noise: Array) -> tuple[Array, Array]:
    """The gate under logistic noise, and its derivative by the logit."""
    soft = sigmoid((logit + noise) / TEMPERATURE)
    gate = np.clip(LOWER + (UPPER - LOWER) * soft, 0, 1)
    slope = (UPPER - LOWER) * soft * (1 - soft) / TEMPERATURE
    return gate, slope * (gate > 0) * (gate < 1)


def gate_exceeds(logit: Array, level: Array | float) -> Array:
    """The probability that the gate is above a level in [0, 1)."""
    return sigmoid(logit - TEMPERATURE * np.log((level - LOWER) / (UPPER - level)))


def fit_hard_concrete(x: Array, y: Array, random: np.random.Generator) -> Array:
    """Returns the rows of the open weights and of the gates' logits.

    An open gate is an atom that the prior lacks, so KL is infinite. A price on each
    gate that is not shut takes its place.
    """

    def gradient_at(parameters: Array) -> Array:
        weight, logit = parameters
        gate, slope = hard_concrete_gate(logit, random.logistic(size=len(logit)))
        pull = loss_gradient(gate * weight, x, y)
        share, price = gate_exceeds(logit, 0), OPEN_GATE_NATS + weight**2 / 2
        return np.stack(
            [
                pull * gate + share * weight,
                pull * weight * slope + price * share * (1 - share),
            ]
        )

    weights = starting_point(random)[0]
    return descend(np.stack([weights, np.full_like(weights, FIRST_LOGIT)]), gradient_at)
