"""Puts a reference case to the server, and holds the answer against it."""

import math
from dataclasses import dataclass

from line_cases import Case
from line_laws import Spec

import localmass as lm


@dataclass(frozen=True)
class Outcome:
    """The logarithm of one mass or divergence, ours and the reference's."""

    case: Case
    truth: float
    answer: lm.Estimate
    warnings: frozenset[str]

    @property
    def error(self) -> float:
        """Two equal infinities have none."""
        ours: float = self.answer.value
        return 0 if ours == self.truth else abs(ours - self.truth)

    @property
    def held(self) -> bool:
        return bool(self.answer.lower <= self.truth <= self.answer.upper)


def measure_of(spec: Spec) -> lm.Measure:
    match spec:
        case ["mixture", weights, components]:
            return lm.mixture(weights, map(measure_of, components))
        case ["product", factors]:
            return lm.product(map(measure_of, factors))
        case ["pooled", inner]:
            return lm.pooled(measure_of(inner))
        case ["spike_and_slab", weight, slab]:
            return lm.spike_and_slab(weight, measure_of(slab))
        case ["truncated", whole, lower, upper]:
            ends = max(lower, default=-math.inf), min(upper, default=math.inf)
            return lm.truncated(measure_of(whole), *ends)
        case ["posterior", prior, *regression]:
            return lm.posterior(measure_of(prior), [lm.regression(*regression)])
        case ["covariance" | "precision" as kind, mean, matrix]:
            return lm.gaussian(mean, **{kind: matrix})
        case ["hard_concrete", logit, scale, *shape]:
            measure = lm.hard_concrete(logit, scale)
            gate = measure.hard_concrete
            gate.temperature, gate.lower, gate.upper = shape
            return measure
    return getattr(lm, spec[0])(*spec[1:])


def ask(client: lm.Client, case: Case, seed: int) -> list[Outcome]:
    """One outcome for a mass, and one for each direction of a divergence."""
    measure = measure_of(case["measure"])
    options = {
        "radii": case["radius"],
        "center": case.get("center", 0),
        "norm": case.get("norm", "euclidean"),
        "seed": seed,
    }
    if "approximation" in case:
        other = measure_of(case["approximation"])
        reply = client.re_kl_bounds(measure, other, alpha=case["alpha"], **options)
        answers = [
            around(direction.log_divergence[0], direction.relative_error[0])
            for direction in (
                reply.approximation_to_target,
                reply.target_to_approximation,
            )
        ]
    else:
        reply = client.ball_mass(measure, **options)
        columns = reply.log_mass, reply.log_mass_lower, reply.log_mass_upper
        answers = [lm.Estimate(*(column[0] for column in columns))]
    return [
        Outcome(case, truth, answer, frozenset(w.code for w in reply.warnings))
        for truth, answer in zip(case["logs"], answers, strict=True)
    ]


def around(value: float, error: float) -> lm.Estimate:
    margin = error if math.isfinite(value) else 0
    return lm.Estimate(value, value - margin, value + margin)
