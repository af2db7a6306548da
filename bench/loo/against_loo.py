"""WAIC and cross-validation, against R's loo on independent draws."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import special, stats

import localmass as lm
from bench.loo.models import Model, models
from bench.loo.rejection import independent_draws
from bench.programs import Array, arrays_from
from bench.rows import print_row

PRIOR_SCALE = 2
# loo gives no Monte Carlo error for WAIC, so the spread among the sets gives both.
SETS = 10
DRAWS = 4000
RELIABLE_K = 0.7  # Above this Pareto k, loo advises a refit without the row.
# In 95% half widths. At 1, one of eight right answers would often fail.
ALLOWED_GAP = 1.5


class Elpd(NamedTuple):
    value: float
    half_width: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ± {self.half_width:.3f}"


def our_elpd(loss: lm.Estimate | None, rows: int) -> Elpd:
    assert loss is not None
    return Elpd(-rows * loss.value, rows * (loss.upper - loss.lower) / 2)


def mean_elpd(sets: Array) -> Elpd:
    return Elpd(float(sets.mean()), stats.t.ppf(0.975, SETS - 1) * stats.sem(sets))


def log_likelihoods(model: Model, without: Sequence[int] = ()) -> Array:
    """Of every row, at independent draws of the posterior without some rows."""

    def log_density(points: Array) -> Array:
        prior = stats.norm.logpdf(points, scale=PRIOR_SCALE).sum(axis=1)
        logs = model.pointwise(points)
        return np.asarray(prior + logs.sum(axis=1) - logs[:, without].sum(axis=1))

    random = np.random.default_rng([2, len(without), *without])
    draws = independent_draws(log_density, model.dimension, SETS * DRAWS, random)
    return model.pointwise(draws).reshape(SETS, DRAWS, -1)


def run_loo(model: Model) -> tuple[Array, Array, int]:
    """Each set's elpd by WAIC and by cross-validation, and the rows refitted."""
    logs = log_likelihoods(model)
    script = Path(__file__).with_name("elpd.R")
    lines = arrays_from(["Rscript", *map(str, (script, *logs.shape))], logs.tobytes())
    waic, left_out, pareto_k = (np.array(lines[i::3]) for i in range(3))
    # loo gives an infinite k to a row whose weights are equal to the last bit.
    pareto_k[np.isinf(pareto_k)] = 0
    unreliable = np.flatnonzero(np.median(pareto_k, axis=0) > RELIABLE_K).tolist()
    for row in unreliable:
        refitted = log_likelihoods(model, without=[row])[:, :, row]
        left_out[:, row] = special.logsumexp(refitted, axis=1, b=1 / DRAWS)
    return waic.sum(axis=1), left_out.sum(axis=1), len(unreliable)


def compare(client: lm.Client, model: Model) -> None:
    posterior = lm.posterior(lm.normal(0, PRIOR_SCALE), [model.likelihood])
    fit = client.analyze_model(posterior)
    assert fit.losses is not None
    waic, cross_validation, refitted = run_loo(model)
    for name, loss, sets, note in (
        ("WAIC", fit.losses.waic, waic, ""),
        ("Cross-validation", fit.losses.cross_validation, cross_validation, refitted),
    ):
        ours, theirs = our_elpd(loss, fit.observations), mean_elpd(sets)
        combined = math.hypot(ours.half_width, theirs.half_width)
        gap = abs(ours.value - theirs.value) / combined
        if gap > ALLOWED_GAP:
            sys.exit(f"{model.name}: {name} is {ours}, but loo has {theirs}.")
        print_row("loo", model.name, name, ours, theirs, f"{gap:.2f}", note)


def main() -> None:
    with lm.LocalServer() as server, lm.Client(server.address) as client:
        for model in models():
            compare(client, model)


if __name__ == "__main__":
    main()
