"""Has a server analyse many data sets at each size, and averages the readings."""

import math
import sys
import warnings
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

import localmass as lm
from sine import model
from sine.quantities import HELLINGER, AbsentError, Reading, read

NOISES = (1.0, 1.5)
SIZES = (25, 100, 400, 1600)
DATA_SETS = 500
SEED = 1
# The error of integrating is then far below the spread between data sets.
TOLERANCE = 0.1


class Mean(NamedTuple):
    value: float
    standard_error: float
    theory: float

    @property
    def score(self) -> float:
        """How many standard errors it is from theory."""
        return (self.value - self.theory) / self.standard_error


@dataclass
class Batch:
    """The data sets of one size and one noise."""

    size: int
    readings: list[Reading] = field(default_factory=list)
    left_out: int = 0
    warnings: Counter[str] = field(default_factory=Counter)

    def means(self) -> dict[str, Mean]:
        means = {}
        for name, (_, theory) in self.readings[0].means.items():
            values = np.array([reading.means[name][0] for reading in self.readings])
            error = values.std(ddof=1) / math.sqrt(len(values))
            means[name] = Mean(float(values.mean()), float(error), theory)
        return means

    def distances(self) -> dict[str, float]:
        """Medians, since a rare side mode would make up most of a mean."""
        return {
            name: float(np.median([r.distances[name] for r in self.readings]))
            for name in self.readings[0].distances
        }


# For each noise, a batch at each of SIZES.
Study = dict[float, list[Batch]]


def run_batch(
    client: lm.Client, noise: float, size: int, data_sets: int, seed: int
) -> Batch:
    print(f"Sine model: noise {noise:g}, n = {size}", file=sys.stderr)
    random = np.random.default_rng([seed, NOISES.index(noise), size])
    fresh = model.population(noise)
    held_out = fresh.likelihood()
    batch = Batch(size)
    for number in range(data_sets):
        rows = model.draw(size, noise, random)
        analysis = client.analyze_model(
            rows.posterior(), held_out=held_out, tolerance=TOLERANCE, seed=number
        )
        batch.warnings.update({warning.code for warning in analysis.warnings})
        try:
            batch.readings.append(read(analysis, rows, fresh, noise))
        except AbsentError:
            batch.left_out += 1
    return batch


def run(client: lm.Client, data_sets: int = DATA_SETS, seed: int = SEED) -> Study:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lm.ServiceWarning)  # The batches count them.
        return {
            noise: [run_batch(client, noise, size, data_sets, seed) for size in SIZES]
            for noise in NOISES
        }


def checks(study: Study) -> dict[str, bool]:
    """Each claim, and whether it held."""
    claims = {}
    for noise, batches in study.items():
        last = batches[-1]
        scores = [abs(mean.score) for mean in last.means().values()]
        claim = (
            f"Noise {noise:g}: at n = {last.size}, no data set is left out, and all"
            f" {len(scores)} means are within three standard errors of theory. The"
            f" furthest is at {max(scores):.1f}."
        )
        claims[claim] = last.left_out == 0 and all(score < 3 for score in scores)
        distances = [batch.distances()[HELLINGER] for batch in batches]
        claim = f"Noise {noise:g}: the distance from the Gaussian falls at each step."
        claims[claim] = all(a > b for a, b in pairwise(distances))
    return claims
