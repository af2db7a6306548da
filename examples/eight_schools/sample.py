"""Samples the eight-schools model in its centred and non-centred forms.

    mu ~ normal(0, 5)    tau ~ half-Cauchy(0, 5)
    theta[j] ~ normal(mu, tau)    effect[j] ~ normal(theta[j], error[j])

Both forms have the same posterior and get the same Hamiltonian Monte Carlo. The
centred one has a funnel at small tau, which the sampler rarely enters.

The data are from Rubin (1981), "Estimation in parallel randomized experiments".
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# From one row (mu, log tau, eight more) per chain, to log densities and gradients.
Model = Callable[[Array], tuple[Array, Array]]

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
PRIOR_SCALE = 5.0

CHAINS = 4
WARM_UP = 500
DRAWS = 2000
LEAPFROG_STEPS = 12
ACCEPTANCE = 0.8


def hyperprior(state: Array) -> tuple[Array, Array]:
    """Includes the Jacobian of log tau. The gradient is as wide as the state."""
    mu, log_tau = state[:, 0], state[:, 1]
    square = (np.exp(log_tau) / PRIOR_SCALE) ** 2
    gradient = np.zeros_like(state)
    gradient[:, 0] = -mu / PRIOR_SCALE**2
    gradient[:, 1] = 1 - 2 * square / (1 + square)
    return log_tau - np.log1p(square) - (mu / PRIOR_SCALE) ** 2 / 2, gradient


def centered(state: Array) -> tuple[Array, Array]:
    """The last eight coordinates are theta."""
    tau, theta = np.exp(state[:, 1:2]), state[:, 2:]
    z = (theta - state[:, :1]) / tau
    residual = (EFFECTS - theta) / ERRORS
    density, gradient = hyperprior(state)
    gradient[:, 0] += (z / tau).sum(1)
    gradient[:, 1] += (z**2 - 1).sum(1)
    gradient[:, 2:] = residual / ERRORS - z / tau
    return density - (state[:, 1:2] + z**2 / 2 + residual**2 / 2).sum(1), gradient


def non_centered(state: Array) -> tuple[Array, Array]:
    """The last eight coordinates are z, with theta = mu + tau z."""
    tau, z = np.exp(state[:, 1:2]), state[:, 2:]
    residual = (EFFECTS - state[:, :1] - tau * z) / ERRORS
    pull = residual / ERRORS
    density, gradient = hyperprior(state)
    gradient[:, 0] += pull.sum(1)
    gradient[:, 1] += (pull * tau * z).sum(1)
    gradient[:, 2:] = pull * tau - z
    return density - (z**2 + residual**2).sum(1) / 2, gradient


def transition(
    model: Model, state: Array, step: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Returns each chain's next state, and its chance of having moved."""
    momentum = random.standard_normal(state.shape)
    density, gradient = model(state)
    energy = (momentum**2).sum(1) / 2 - density
    proposal = state
    # A trajectory that diverges overflows, and is rejected below.
    with np.errstate(all="ignore"):
        for _ in range(LEAPFROG_STEPS):
            momentum += step * gradient / 2
            proposal = proposal + step * momentum
            density, gradient = model(proposal)
            momentum += step * gradient / 2
        gain = energy - ((momentum**2).sum(1) / 2 - density)
        chance = np.nan_to_num(np.exp(np.minimum(gain, 0)))
    moves = random.random(CHAINS) < chance
    return np.where(moves[:, None], proposal, state), chance


def sample(model: Model, random: np.random.Generator) -> Array:
    """Returns states by chain, draw and coordinate."""
    state = random.uniform(-2, 2, (CHAINS, 2 + len(EFFECTS)))
    scales = np.ones(state.shape[1])
    log_step = -2.0
    states = np.empty((WARM_UP + DRAWS, *state.shape))
    for i in range(len(states)):
        # The jitter keeps trajectories from returning to where they began.
        step = np.exp(log_step) * random.uniform(0.8, 1.2) * scales
        state, chance = transition(model, state, step, random)
        states[i] = state
        if i < WARM_UP:
            log_step += (chance.mean() - ACCEPTANCE) / (1 + i % (WARM_UP // 2)) ** 0.6
        if i == WARM_UP // 2:
            scales = states[i // 2 : i].std((0, 1))
    return states[WARM_UP:].swapaxes(0, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description="Samples the eight-schools model.")
    parser.add_argument("folder", type=Path, help="gets one CSV file per chain")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(arguments.seed)

    header = ",".join(["mu", "tau", *(f"theta.{j + 1}" for j in range(len(EFFECTS)))])
    for model in (non_centered, centered):
        draws = sample(model, random)
        draws[..., 1] = np.exp(draws[..., 1])
        if model is non_centered:
            draws[..., 2:] = draws[..., :1] + draws[..., 1:2] * draws[..., 2:]
        for number, chain in enumerate(draws, 1):
            path = arguments.folder / f"{model.__name__}-{number}.csv"
            np.savetxt(path, chain, "%.9g", ",", header=header, comments="")
        mu, tau = draws[..., 0].mean(), draws[..., 1].mean()
        print(f"{model.__name__}: the mean of mu is {mu:.1f}, and of tau {tau:.1f}")


if __name__ == "__main__":
    main()
