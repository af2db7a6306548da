"""Bayes factors as NumPy arrays, with an entry for each parameter."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from localmass._report import Reported
from localmass._results import (
    Array,
    ServiceWarning,
    brief,
    columns_of,
    optional,
    service_warnings,
    word,
)
from localmass.v1.bayes_factor_pb2 import ComputeBayesFactorsResponse


@dataclass(frozen=True, eq=False)
class _Tests:
    name: list[str]
    label: list[str]
    center: Array
    radius: Array
    bayes_factor: Array
    log_bayes_factor: Array
    log_lower: Array
    log_upper: Array
    evidence: list[str]
    assumes_one_mode: NDArray[np.bool_]
    reason: list[str]
    coordinate: NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class BayesFactors(Reported, _Tests):
    """The answer of Client.bayes_factors; bayes_factor.proto defines each field.

    `bayes_factor` is BF10, which is above 1 where the data favour the alternative. It
    may overflow to infinity where `log_bayes_factor` does not. Both are NaN where only
    a bound is known: `log_lower` and `log_upper` then hold it, and `reason` says why.
    """

    prior_only: list[str]
    posterior_only: list[str]
    method: str
    warnings: list[ServiceWarning]

    def _columns(self) -> dict[str, Any]:
        return columns_of(self, _Tests)

    def _facts(self) -> list[str]:
        names = ("log_bayes_factor", "log_lower", "log_upper")
        return [f"{name}={brief(getattr(self, name))}" for name in names]


def bayes_factors(response: ComputeBayesFactorsResponse) -> BayesFactors:
    rows = response.factors
    numbers = {
        name: np.array([optional(row, name) for row in rows], float)
        for name in ("center", "radius", "log_bayes_factor", "log_lower", "log_upper")
    }
    with np.errstate(over="ignore"):
        factors = np.exp(numbers["log_bayes_factor"])
    return BayesFactors(
        **numbers,
        bayes_factor=factors,
        name=[row.name for row in rows],
        label=[row.label or row.name for row in rows],
        evidence=[word(row, "evidence", "EVIDENCE_") for row in rows],
        assumes_one_mode=np.array([row.assumes_one_mode for row in rows], np.bool_),
        reason=[row.reason for row in rows],
        coordinate=np.array([row.coordinate for row in rows], np.int64),
        prior_only=list(response.prior_only),
        posterior_only=list(response.posterior_only),
        method=response.method,
        warnings=service_warnings(response.warnings),
    )
