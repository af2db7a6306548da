"""Sorts outcomes by family and region, into Markdown tables."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from accuracy.outcomes import Outcome


@dataclass(frozen=True)
class Layout:
    regions: Sequence[str]
    region_of: Callable[[Outcome], str]
    error_of: Callable[[Outcome], float]


MASS_REGIONS = ("Tiny ball", "Small mass", "Moderate mass", "Mass near 1")
ALPHA_REGIONS = ("Alpha up to 0.1", "Alpha 0.5 or 0.75", "Alpha 0.999999 or 1")
GAUSSIANS = {
    "normal": "Diagonal Gaussian",
    "covariance": "Gaussian, by covariance",
    "precision": "Gaussian, by precision",
}
TOPIC_NAMES = {
    "radial_mass": "`radial`, off center",
    "pool_mass": "`pooled`",
    "product_mass": "`product`, in a disc",
    "box_mass": "Correlated Gaussian, in a box",
    "line_posterior_mass": "Posterior on the line",
    "plane_posterior_mass": "Posterior in the plane",
    "line_divergence": "Two measures on the line",
}


def family_of(outcome: Outcome) -> str:
    topic, kind = outcome.case["topic"], outcome.case["measure"][0]
    if topic.startswith("gaussian"):
        return GAUSSIANS[kind]
    return TOPIC_NAMES.get(topic, f"`{kind}`")


def mass_region(outcome: Outcome) -> str:
    tiny, small, moderate, near_one = MASS_REGIONS
    if outcome.truth > math.log(0.99):
        return near_one
    if outcome.case["radius"] < 1e-20:
        return tiny
    return small if outcome.truth < math.log(1e-10) else moderate


def alpha_region(outcome: Outcome) -> str:
    alpha: float = outcome.case["alpha"]
    return ALPHA_REGIONS[(alpha > 0.1) + (alpha > 0.75)]


def scaled_error(outcome: Outcome, least_size: float = 1) -> float:
    size = 1 if math.isinf(outcome.truth) else max(least_size, abs(outcome.truth))
    error: float = outcome.error / size
    return error


# Doubles below the least normal one have fewer digits.
RELATIVE_MASS = Layout(
    MASS_REGIONS, mass_region, lambda o: scaled_error(o, sys.float_info.min)
)
ABSOLUTE_MASS = Layout(MASS_REGIONS, mass_region, lambda o: o.error)
DIVERGENCE = Layout(ALPHA_REGIONS, alpha_region, scaled_error)


def table(outcomes: Sequence[Outcome], layout: Layout) -> str:
    families = defaultdict(list)
    for outcome in outcomes:
        families[family_of(outcome)].append(outcome)

    def cell(members: list[Outcome], region: str) -> str:
        errors = [layout.error_of(o) for o in members if layout.region_of(o) == region]
        return f"{scientific(max(errors))} ({len(errors)})" if errors else ""

    header = ["Family", *layout.regions, "Interval held"]
    rows = [
        [
            family,
            *(cell(members, region) for region in layout.regions),
            f"{sum(outcome.held for outcome in members)} of {len(members)}",
        ]
        for family, members in sorted(families.items())
    ]
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def scientific(error: float) -> str:
    return f"{error:.1e}".replace("e-0", "e-") if error else "0"
