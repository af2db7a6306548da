"""Experiment 3: the two directions of RE-KL, where q is thicker than p."""

import math

import numpy as np

import localmass as lm
from reproduce.page import (
    Array,
    Section,
    Table,
    number,
    panels,
    plot_against,
    worst_ratio_error,
)

RADII = np.geomspace(1e-6, 0.1, 21)
ALPHA = 0.75
P, Q = lm.uniform(-1, 1), lm.radial(0, 0.5)
DIRECTIONS = ("N(q‖p)", "N(p‖q)")


def closed_forms() -> list[Array]:
    """N in both directions, from the integral of q^t p^(1 - t) over the ball."""

    def normalised(other: Array, base: Array, t: float) -> Array:
        overlap = 2**-t * RADII ** (1 - t / 2) / (1 - t / 2)
        divergence = (ALPHA * other + (1 - ALPHA) * base - overlap) / (1 - ALPHA)
        return np.asarray(divergence / base)

    p_mass, q_mass = RADII, np.sqrt(RADII)
    return [normalised(q_mass, p_mass, ALPHA), normalised(p_mass, q_mass, 1 - ALPHA)]


def conditioned_curves(client: lm.Client) -> list[Array]:
    """Each mass ratio, times the KL between the measures conditioned on the ball."""
    ratio = np.exp(client.re_kl_bounds(P, Q, RADII).log_mass_ratio)
    answers = [
        client.re_kl_bounds(
            lm.uniform(-r, r), lm.radial(0, 0.5, max_radius=r), math.inf, alpha=1
        )
        for r in RADII
    ]
    return [
        ratio * [answer.approximation_to_target.divergence[0] for answer in answers],
        [answer.target_to_approximation.divergence[0] for answer in answers] / ratio,
    ]


def run(client: lm.Client) -> Section:
    answer = client.re_kl_bounds(P, Q, RADII, alpha=ALPHA)
    versions = {
        "N, as in the paper's revision": (
            DIRECTIONS,
            [
                answer.approximation_to_target.normalized,
                answer.target_to_approximation.normalized,
            ],
            closed_forms(),
        ),
        "The curves of its first version": (
            ("(1 - log 2) / √r", "(log 2 - 1/2) √r"),
            conditioned_curves(client),
            [(1 - math.log(2)) / np.sqrt(RADII), (math.log(2) - 0.5) * np.sqrt(RADII)],
        ),
    }
    figure, plots = panels(*versions)
    rows, errors = [], []
    for axes, curves in zip(plots, versions.values(), strict=True):
        for name, ours, formula in zip(*curves, strict=True):
            plot_against(axes, RADII, ours, formula, name)
            errors.append(worst_ratio_error(ours, formula))
            rows.append(
                [name, number(ours[0], 7), number(formula[0], 7), number(errors[-1], 2)]
            )
        axes.legend()
    limits = answer.approximation_to_target_limit, answer.target_to_approximation_limit
    return Section(
        "Experiment 3: direction",
        "p is uniform on (-1, 1), and q has the density 1 / (4 √|x|), so q is thicker"
        " at 0. At order 3/4, N(p‖q) stays bounded and N(q‖p) grows like 3 / √r. One"
        " direction alone would not show that the indices differ.",
        figure,
        "Dots are ours, and lines the closed forms.",
        [
            Table(
                "21 radii from 1e-6 to 0.1",
                ["Curve", "At 1e-6, ours", "Closed form", "Worst relative error"],
                rows,
            )
        ],
        {
            "All four curves are within 1e-8 of their closed forms.": all(
                error < 1e-8 for error in errors
            ),
            "The server finds q thicker, with the limits ∞ for N(q‖p) and 1 for"
            " N(p‖q).": answer.order == "thicker" and limits == (math.inf, 1),
        },
        {
            "Where we differ from the paper.": (
                "Its first version plots the curves on the right, where one"
                " direction falls to 0. They are not N: each is a ratio of masses"
                " times the KL divergence of the two measures after conditioning on"
                " the ball, which is how we got the dots. RE-KL renormalises neither"
                " measure, so N(p‖q) tends to 1. The authors' revision plots N, as we"
                " do."
            )
        },
    )
