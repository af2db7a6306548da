"""WAIC and cross-validation, against R's loo on independent draws."""

import math
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

import localmass as lm
from bench.loo.models import Model, models
from bench.loo.rejection import independent_draws
from bench.programs import Array, arrays_from
from bench.rows import print_row

PRIOR_SCALE = 2
# loo gives no Monte Carlo error for WAIC, so the spread among the sets gives both.
SETS = 10
DRAWS = 4000
# Of the two 95% half widths combined. At 1, right answers would fail a third of runs.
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


def run_loo(model: Model) -> Array:
    """Rows of WAIC, cross-validation and Pareto k, with a column for each set."""

    def log_density(points: Array) -> Array:
        prior = stats.norm.logpdf(points, scale=PRIOR_SCALE).sum(axis=1)
        return np.asarray(prior + model.pointwise(points).sum(axis=1))

    random = np.random.default_rng(2)
    draws = independent_draws(log_density, model.dimension, SETS * DRAWS, random)
    logs = model.pointwise(draws)
    script = Path(__file__).with_name("elpd.R")
    command = ["Rscript", *map(str, (script, SETS, DRAWS, logs.shape[1]))]
    return np.transpose(arrays_from(command, logs.tobytes()))


def compare(client: lm.Client, model: Model) -> None:
    posterior = lm.posterior(lm.normal(0, PRIOR_SCALE), [model.likelihood])
    fit = client.analyze_model(posterior)
    assert fit.losses is not None
    waic, cross_validation, pareto_k = run_loo(model)
    for name, loss, sets, note in (
        ("WAIC", fit.losses.waic, waic, ""),
        (
            "Cross-validation",
            fit.losses.cross_validation,
            cross_validation,
            f"{np.median(pareto_k):.2f}",
        ),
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
