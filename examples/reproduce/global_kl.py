"""The counterexample: KL falls to 0 while the Mass Index stays wrong."""

import math

import numpy as np

import localmass as lm
from reproduce.page import (
    Section,
    Table,
    number,
    panels,
    plot_against,
    worst_ratio_error,
)

EXPONENT = 3
WIDTHS = np.geomspace(0.1, 1e-4, 4)
RADII = np.geomspace(1e-6, 1, 25)
P = lm.uniform(-1, 1)


def rearranged(width: float) -> lm.Measure:
    """P, but with its mass within `width` of 0 pushed away from the center."""
    side = (1 - width) / 2
    inner = lm.radial(0, EXPONENT, max_radius=width)
    return lm.mixture(
        [side, width, side], [lm.uniform(-1, -width), inner, lm.uniform(width, 1)]
    )


def run(client: lm.Client) -> Section:
    figure, (ratios, local) = panels("q's mass over p's", "N(p‖q), at order 1/2")
    rows, errors, indices = [], [], []
    for width in WIDTHS:
        q, label = rearranged(width), f"h = {width:g}"
        balls = client.re_kl_bounds(P, q, RADII)
        ratio = np.minimum(RADII / width, 1) ** (EXPONENT - 1)
        plot_against(ratios, RADII, np.exp(balls.log_mass_ratio), ratio, label)
        local.plot(RADII, balls.target_to_approximation.normalized, "o", label=label)

        whole = client.re_kl_bounds(P, q, math.inf, alpha=1)
        kl = whole.approximation_to_target.divergence[0]
        published = width * (math.log(EXPONENT) + 1 / EXPONENT - 1)
        errors.append(worst_ratio_error(kl, published))
        indices.append(client.mass_index(q).power_index.value)
        rows.append(
            [
                f"{width:g}",
                *(number(x, 7) for x in (kl, published)),
                *(number(x) for x in (indices[-1], 1 / EXPONENT)),
            ]
        )
    ratios.legend()
    return Section(
        "What a global KL misses",
        "p is uniform on (-1, 1). q agrees with it except within h of 0, where it"
        " rearranges the same mass so that a ball holds h (r / h)³. KL(q‖p) is as small"
        " as h, but q's power index is always 1/3, where p's is 1.",
        figure,
        "Dots are ours, and lines the closed form.",
        [
            Table(
                "The published KL is h (log 3 + 1/3 - 1)",
                ["h", "KL(q‖p), ours", "Published", "Power index, ours", "Published"],
                rows,
            )
        ],
        {
            "Every KL is within 1e-8 of its formula.": all(e < 1e-8 for e in errors),
            "Every power index is 1/3.": set(indices) == {1 / EXPONENT},
        },
    )
