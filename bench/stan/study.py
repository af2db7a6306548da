"""Holds audits against a Stan program to the exact answer on eight schools, and to a
long NUTS run on other models. Fails if a figure misses its aim."""

import sys
from collections import Counter
from statistics import median

import numpy as np

from bench.rows import print_row, seconds
from bench.stan import exact, models
from bench.stan.audit import audit, chains, compile_now
from bench.stan.cmdstan import Runs, column, draws, nuts_cost

SCHOOL_SEEDS = range(1, 21)
MODEL_SEEDS = range(1, 6)
APPROXIMATIONS = ("ADVI", "Pathfinder", "Laplace")

Misses = list[str]


def has_a_gap(tau: exact.Array) -> bool:
    """Whether an interval that holds 10% of the posterior has under 1% of the draws."""
    levels = np.sort(exact.tau_below(tau))
    starts = np.append(0, levels[levels <= 0.9])
    inside = np.searchsorted(levels, starts + 0.1) - np.searchsorted(
        levels, starts, side="right"
    )
    return bool(inside.min() < 0.01 * len(tau))


def schools() -> Misses:
    centred = Runs(models.schools(centred=True))
    noncentred = Runs(models.schools(centred=False))
    gaps = found = 0
    for method in ("NUTS", "ADVI", "Pathfinder"):
        outcomes = [
            (has_a_gap(draws(run, "tau")), audit(centred.measure, run, seed))
            for seed in SCHOOL_SEEDS
            if (run := centred.files(method, seed))
        ]
        lost = [result.verdicts["tau"] == "lost" for gap, result in outcomes if gap]
        gaps, found = gaps + len(lost), found + sum(lost)
        cells = len(outcomes), f"{sum(lost)} of {len(lost)}"
        kept = sum(result.verdict == "kept" for _, result in outcomes)
        print_row("stan-schools", f"Centred {method}", "Centred", *cells, kept)
    misses = ["eight schools' losses"] if found < 0.9 * gaps else []

    for title, program in (("Centred", centred), ("Non-centred", noncentred)):
        kept = sum(
            audit(program.measure, noncentred.files("NUTS", seed), seed).verdict
            == "kept"
            for seed in SCHOOL_SEEDS
        )
        runs = len(SCHOOL_SEEDS)
        print_row("stan-schools", "Non-centred NUTS", title, runs, "", kept)
        if kept < 0.9 * runs:
            misses.append(f"good runs against the {title.lower()} program")
    return misses


def against_long_nuts(model: models.Model) -> Misses:
    runs = Runs(model)
    compile_now(runs.measure)
    reference = runs.files("Long NUTS", 1)
    audits, misses = [], []
    for method in APPROXIMATIONS:
        pairs: Counter[tuple[str, str]] = Counter()
        for seed in MODEL_SEEDS:
            if not (run := runs.files(method, seed)):
                continue
            audits.append(audit(runs.measure, run, seed))
            theirs = audit(chains(reference), run, seed).verdicts
            pairs.update((ours, theirs[n]) for n, ours in audits[-1].verdicts.items())
        if not (total := pairs.total()):
            continue
        opposed = sum(
            count
            for pair, count in pairs.items()
            if "kept" in pair and ("lost" in pair or "gained" in pair)
        )
        unsettled = [
            sum(count for pair, count in pairs.items() if pair[side] == "inconclusive")
            for side in (0, 1)
        ]
        shares = [f"{n / total:.1%}" for n in (opposed, *unsettled)]
        print_row("stan-verdicts", model.title, method, total, *shares)
        if opposed > 0.05 * total or unsettled[0] > 0.2 * total:
            misses.append(f"{model.title} by {method}")

    gradients, nuts_seconds = nuts_cost(runs.files("NUTS", 1))
    divergent = np.mean([column(file, "divergent__") for file in reference])
    print_row(
        "stan-cost",
        model.title,
        f"{median(each.gradients for each in audits):,.0f}",
        seconds(median(each.processor_seconds for each in audits)),
        f"{gradients:,.0f}",
        seconds(nuts_seconds),
        f"{divergent:.2%}",
    )
    return misses


def main() -> None:
    misses = schools()
    for model in (
        models.regression(),
        models.horseshoe(),
        models.radon(centred=True),
        models.radon(centred=False),
        models.simplex_lkj(),
    ):
        misses += against_long_nuts(model)
    if misses:
        sys.exit(f"Short of the aim: {'; '.join(misses)}.")


if __name__ == "__main__":
    main()
