"""Experiment 4: a network's pooled weights, against a spike-and-slab prior."""

import math

import numpy as np
from network import train

import localmass as lm
from reproduce.page import (
    Section,
    Table,
    number,
    panels,
    plot_against,
    worst_ratio_error,
)
from reproduce.variational import trained_networks

RADII = np.geomspace(0.001, 0.3, 24)
PRIOR = lm.spike_and_slab(0.5, lm.normal())
PUBLISHED_INDICES = {
    "Normal": 1,
    "Student-t": 1,
    "Spike and slab": math.inf,
    "Hard concrete": math.inf,
}


def run(client: lm.Client) -> Section:
    figure, (masses, forward, backward) = panels("Mass", "N(q‖p)", "N(p‖q)")
    rows, errors, indices, bounded, singular = [], [], {}, {}, {}
    for network in trained_networks(RADII, seed=1):
        name, pool = network.family, lm.pooled(network.weights)
        answer = client.re_kl_bounds(PRIOR, pool, RADII, alpha=0.5)
        index = client.mass_index(pool)
        ours, reference = answer.approximation.mass, network.masses.mean(1)
        plot_against(masses, RADII, ours, reference, name)
        forward.plot(RADII, answer.approximation_to_target.normalized, "o")
        backward.plot(RADII, answer.target_to_approximation.normalized, "o")

        errors.append(worst_ratio_error(ours, reference))
        indices[name] = index.power_index.value
        bounded[name] = answer.target_to_approximation_limit < math.inf
        direction = answer.approximation_to_target
        singular[name] = direction.singular_part[-1] / direction.divergence[-1]
        rows.append(
            [
                name,
                f"{network.test_error:.2f}",
                number(index.atom_mass and index.atom_mass.value, 3),
                number(indices[name]),
                number(PUBLISHED_INDICES[name]),
                number(answer.approximation_to_target_limit, 3),
                number(answer.target_to_approximation_limit, 3),
            ]
        )
    masses.plot(RADII, client.ball_mass(PRIOR, RADII).mass, "k:", label="Prior")
    masses.legend()
    return Section(
        "Experiment 4: networks",
        f"A regression network of {sum(train.SIZES)} weights is trained here under"
        " four variational families. Six of its eight inputs are irrelevant. q is the"
        " law of a weight picked at random, and the prior p is 0 half of the time and"
        " otherwise standard normal. All four predict about as well, but only those"
        " with an atom keep mass at 0, and it is N(p‖q) that shows the loss.",
        figure,
        "Dots are ours, at order 1/2. Lines are sums of SciPy's distributions.",
        [
            Table(
                f"Test errors are root mean squares; the noise alone is {train.NOISE}",
                [
                    "Family",
                    "Test error",
                    "Atom at 0",
                    "Power index, ours",
                    "Published",
                    "Limit of N(q‖p)",
                    "Limit of N(p‖q)",
                ],
                rows,
            )
        ],
        {
            "Every power index is the published one.": indices == PUBLISHED_INDICES,
            "N(p‖q) stays bounded for just the two families with an atom.": all(
                bounded[name] == math.isinf(index)
                for name, index in PUBLISHED_INDICES.items()
            ),
            "Every mass is within 1e-10 of SciPy's.": all(e < 1e-10 for e in errors),
        },
        {
            "Where we differ from the paper.": (
                "The authors keep hard concrete's atom at 0 and put a Gaussian in"
                " place of the rest. We use the exact law: the atom at 0, a density"
                " where the gate is ajar, and a second atom where it is fully open."
                " The index at 0 is the same. But the prior lacks those second atoms,"
                " so they add a singular part to RE-KL, which a Gaussian cannot: here"
                f" {singular['Hard concrete']:.0%} of D(q‖p) at r = 0.3."
            ),
            "The network is not theirs.": (
                "They pool up to 50,000 weights of a far larger one. So the indices"
                " can be compared, and the heights of the curves cannot."
            ),
        },
    )
