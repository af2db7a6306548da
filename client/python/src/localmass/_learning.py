"""A loss's learning coefficient, as the Mass Index of its values gives it."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from localmass._report import Reported
from localmass._results import (
    Array,
    Estimate,
    ServiceWarning,
    estimate,
    estimate_columns,
    mass_index,
)
from localmass.v1.mass_index_pb2 import EstimateMassIndexResponse, Tempering


@dataclass(frozen=True, eq=False)
class TemperingCurve:
    """What the sampler saw, with an entry for each half decade of cooling.

    `excess` is the mean of the loss less its minimum, and falls. The effective
    coefficient tends to the learning coefficient, which was read where `fitted` is
    true. `log_mass` is that below the excess, under the normal law of this `scale`.
    """

    excess: Array
    effective_coefficient: Array
    effective_coefficient_lower: Array
    effective_coefficient_upper: Array
    log_mass: Array
    log_mass_lower: Array
    log_mass_upper: Array
    fitted: NDArray[np.bool_]
    scale: float
    gradients: int


@dataclass(frozen=True, eq=False, repr=False)
class LearningCoefficient(Reported):
    """The answer of Client.learning_coefficient; None where it could not be told.

    The volume in which the loss is within e of its minimum is of the order
    e^coefficient log(1/e)^(multiplicity - 1). At a regular minimum, the coefficient is
    half of `parameters`. Where it is None, there may be an `upper_bound` on it. A
    sampled one was read between the two values of e in `excess_range`.
    """

    coefficient: Estimate | None
    multiplicity: int | None
    upper_bound: float | None
    parameters: int
    regime: str
    basis: str
    excess_range: tuple[float, float] | None
    curve: TemperingCurve | None = field(repr=False)
    derivation: list[str]
    warnings: list[ServiceWarning]

    def _columns(self) -> dict[str, Any]:
        return estimate_columns("coefficient", [self.coefficient]) | {
            "multiplicity": np.array([self.multiplicity], float),
            "upper_bound": np.array([self.upper_bound], float),
            "parameters": [self.parameters],
            "regime": [self.regime],
            "basis": [self.basis],
        }

    def _facts(self) -> list[str]:
        return [f"coefficient={self.coefficient}", f"multiplicity={self.multiplicity}"]


def _multiplicity(log_index: Estimate | None) -> int | None:
    """It is told only where the interval holds one whole number."""
    if log_index is None or not math.isfinite(log_index.upper - log_index.lower):
        return None
    least, most = math.ceil(log_index.lower), math.floor(log_index.upper)
    return least + 1 if least == most else None


def _curve(tempering: Tempering) -> TemperingCurve:
    def with_interval(name: str) -> dict[str, Array]:
        return estimate_columns(name, [estimate(row, name) for row in tempering.levels])

    return TemperingCurve(
        excess=np.array([level.excess for level in tempering.levels]),
        fitted=np.array([level.fitted for level in tempering.levels], np.bool_),
        scale=tempering.scale,
        gradients=tempering.gradients,
        **with_interval("effective_coefficient"),
        **with_interval("log_mass"),
    )


def learning_coefficient(response: EstimateMassIndexResponse) -> LearningCoefficient:
    index = mass_index(response)
    read = [level.excess for level in response.tempering.levels if level.fitted]
    return LearningCoefficient(
        coefficient=index.exponent,
        multiplicity=_multiplicity(index.log_index),
        upper_bound=index.exponent_upper_bound,
        parameters=response.loss_parameters,
        regime=index.regime,
        basis=index.basis,
        excess_range=(min(read), max(read)) if read else None,
        curve=_curve(response.tempering) if response.HasField("tempering") else None,
        derivation=index.derivation,
        warnings=index.warnings,
    )
