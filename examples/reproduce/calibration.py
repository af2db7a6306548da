"""Experiment 1: five mass curves that are known in closed form."""

import math

import numpy as np
from scipy.special import erf

import localmass as lm
from reproduce.page import (
    Section,
    Table,
    number,
    panels,
    plot_against,
    worst_ratio_error,
)

RADII = np.geomspace(0.001, 0.6, 24)
# The measure, the paper's curve, and that curve's power and log indices.
CURVES = {
    "erf(r / √2)": (lm.normal(), erf(RADII / math.sqrt(2)), (1, 0)),
    "r²": (lm.radial(0, 2), RADII**2, (0.5, 0)),
    "√r": (lm.radial(0, 0.5), np.sqrt(RADII), (2, 0)),
    "r (1 - log r)": (lm.radial(0, 1, 1), RADII * (1 - np.log(RADII)), (1, 1)),
    "0.25 + 0.75 erf(r / (0.35 √2))": (
        lm.spike_and_slab(0.25, lm.normal(0, 0.35)),
        0.25 + 0.75 * erf(RADII / 0.35 / math.sqrt(2)),
        (math.inf, None),
    ),
}


def run(client: lm.Client) -> Section:
    figure, (masses, slopes) = panels("Mass", "Slope of log mass against log r")
    slopes.set_yscale("linear")
    rows, errors, indices_agree = [], [], []
    for name, (measure, published, indices) in CURVES.items():
        curve, index = client.ball_mass(measure, RADII), client.mass_index(measure)
        plot_against(masses, RADII, curve.mass, published, name)
        published_slope = np.diff(np.log(published)) / np.diff(np.log(RADII))
        plot_against(slopes, RADII[1:], curve.slope[1:], published_slope, name)
        ours = tuple(
            e.value if e else None for e in (index.power_index, index.log_index)
        )
        errors.append(worst_ratio_error(curve.mass, published))
        indices_agree.append(ours == indices)
        rows.append(
            [
                name,
                *(number(mass[0], 6) for mass in (curve.mass, published)),
                number(errors[-1], 2),
                *(", ".join(map(number, pair)) for pair in (ours, indices)),
            ]
        )
    masses.legend()
    return Section(
        "Experiment 1: calibration",
        "Five measures on the line, whose mass within r of 0 has a closed form. The"
        " slope tends to 1 over the power index, and to 0 at an atom.",
        figure,
        "Dots are ours, and lines the paper's formulas.",
        [
            Table(
                "24 radii from 0.001 to 0.6",
                [
                    "The paper's curve",
                    "Mass at 0.001, ours",
                    "Published",
                    "Worst relative error",
                    "Power and log index, ours",
                    "Published",
                ],
                rows,
            )
        ],
        {
            "Every mass is within 1e-12 of its formula.": all(
                e < 1e-12 for e in errors
            ),
            "Every index is that of its formula.": all(indices_agree),
        },
    )
