"""Responses as NumPy arrays, with an entry for each radius and NaN where absent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from dataclasses import field as with_default
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from localmass._layout import Layout
from localmass._report import Reported
from localmass.v1 import audit_pb2, ball_mass_pb2, common_pb2, mass_index_pb2, re_kl_pb2
from localmass.v1.measure_pb2 import Draws, Measure

Array = NDArray[np.float64]


class _Coded(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Error(_Coded):
    """A failed call. `code` is the gRPC status, such as "INVALID_ARGUMENT"."""


class ServiceWarning(_Coded, UserWarning):
    """A doubt about an answer. Match on `code`, such as "TOLERANCE_NOT_MET"."""


class Estimate(NamedTuple):
    """A value and its interval; all three are equal where it is exact."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Masses:
    """One measure's balls. `mass` may underflow to 0 where `log_mass` does not.

    Where a model's mass is `undetermined` it is a guess, and only its interval holds.
    """

    radius: Array
    mass: Array
    log_mass: Array
    log_mass_lower: Array
    log_mass_upper: Array
    slope: Array
    draws_inside: Array
    effective_draws: Array
    undetermined: NDArray[np.bool_] = with_default(
        default_factory=lambda: np.zeros(0, np.bool_), kw_only=True
    )


@dataclass(frozen=True, eq=False, repr=False)
class BallMasses(Reported, Masses):
    """The answer of Client.ball_mass."""

    method: str
    warnings: list[ServiceWarning]

    def _columns(self) -> dict[str, Any]:
        return columns_of(self, Masses)

    def _facts(self) -> list[str]:
        return [f"radius={brief(self.radius)}", f"mass={brief(self.mass)}"]


@dataclass(frozen=True, repr=False)
class MassIndex(Reported):
    """The answer of Client.mass_index; None where a value does not exist."""

    regime: str
    basis: str
    dimension: int
    power_index: Estimate | None
    exponent: Estimate | None
    log_index: Estimate | None
    upper_power_index: float | None
    lower_power_index: float | None
    atom_mass: Estimate | None
    derivation: list[str]
    warnings: list[ServiceWarning]
    exponent_upper_bound: float | None = None  # Only where there is no exponent.

    def _columns(self) -> dict[str, Any]:
        words = {
            name: [getattr(self, name)] for name in ("regime", "basis", "dimension")
        }
        estimates = ("power_index", "exponent", "log_index", "atom_mass")
        numbers = ("upper_power_index", "lower_power_index", "exponent_upper_bound")
        for name in estimates:
            words |= estimate_columns(name, [getattr(self, name)])
        return words | {
            name: np.array([getattr(self, name)], float) for name in numbers
        }

    def _facts(self) -> list[str]:
        return [f"regime={self.regime!r}", f"power_index={self.power_index}"]


@dataclass(frozen=True, eq=False)
class DirectedReKl:
    """One direction of a comparison; re_kl.proto defines each field."""

    divergence: Array
    log_divergence: Array
    singular_part: Array
    normalized: Array
    log_normalized: Array
    relative_error: Array
    absolute_bound: Array
    log_absolute_bound: Array
    relative_bound: Array
    ratio_lower: Array
    ratio_upper: Array
    from_cells: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Two measures, ball by ball."""

    radius: Array
    target: Masses
    approximation: Masses
    approximation_to_target: DirectedReKl
    target_to_approximation: DirectedReKl
    log_mass_ratio: Array
    log_mass_ratio_lower: Array
    log_mass_ratio_upper: Array


@dataclass(frozen=True, eq=False, repr=False)
class ReKlBounds(Reported, Comparisons):
    """The answer of Client.re_kl_bounds. The derivation ends with the conclusion."""

    order: str
    basis: str
    approximation_to_target_limit: float | None
    target_to_approximation_limit: float | None
    log_density_ratio: Estimate | None
    derivation: list[str]
    method: str
    warnings: list[ServiceWarning]

    def _columns(self) -> dict[str, Any]:
        return columns_of(self, Comparisons)

    def _facts(self) -> list[str]:
        return [f"order={self.order!r}", f"log_mass_ratio={brief(self.log_mass_ratio)}"]


class RatioTest(NamedTuple):
    """The interval for log(q / p) that decided, and the chance that it misses."""

    log_mass_ratio: Estimate | None
    risk: float


@dataclass(frozen=True, eq=False)
class Findings(Comparisons):
    """An audit's coordinates, each at the region that decides its verdict."""

    coordinate: NDArray[np.int64]
    name: list[str]
    center: Array
    order: list[str]
    verdict: list[str]
    diagnosis: list[str] = with_default(default_factory=list)
    differs: NDArray[np.bool_] = with_default(
        default_factory=lambda: np.zeros(0, np.bool_)
    )
    test: list[RatioTest | None] = with_default(default_factory=list)
    draws_needed: Array = with_default(default_factory=lambda: np.zeros(0))
    kept_down_to: Array = with_default(default_factory=lambda: np.zeros(0))
    mass_index_note: list[str] = with_default(default_factory=list)
    # As the data names each one, or else its `name`.
    label: list[str] = with_default(default_factory=list)


class JointFinding(NamedTuple):
    """A region of several parameters; audit.proto defines each field."""

    coordinates: list[int]
    names: list[str]
    verdict: str
    differs: bool
    diagnosis: str
    region: str
    target_log_mass: Estimate | None
    approximation_log_mass: Estimate | None
    test: RatioTest | None
    labels: list[str]


class Dependence(NamedTuple):
    """Whether the parameters depend on one another alike; None if not examined."""

    verdict: str | None
    findings: list[JointFinding]
    method: str
    counted: bool


class VariableSummary(NamedTuple):
    """How many of a variable's coordinates got each verdict, and their mean mass."""

    name: str
    kept: int
    lost: int
    gained: int
    inconclusive: int
    target_mean_mass: float
    approximation_mean_mass: float


@dataclass(frozen=True, eq=False)
class CorrectedDraws:
    """Draws of a user's model, which mean nothing without their weights.

    `values` has a row for each, and `variables` has its columns by name and shape.
    `weights` add up to 1. `measure` holds all of this, for another call.
    """

    values: Array
    variables: dict[str, Array]
    weights: Array
    measure: Measure = with_default(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Reported):
    """The answer of Client.audit; audit.proto defines each field."""

    verdict: str
    findings: Findings
    variables: list[VariableSummary]
    target_only: list[str]
    approximation_only: list[str]
    pareto_k: float | None
    method: str
    warnings: list[ServiceWarning]
    dependence: Dependence | None = None
    pareto_k_threshold: float | None = None
    differing: int = 0
    draws_needed: int | None = None
    kept_down_to: float | None = None
    target_distinct_rows: int | None = None
    approximation_distinct_rows: int | None = None
    corrected_draws: CorrectedDraws | None = None

    def _columns(self) -> dict[str, Any]:
        columns = columns_of(self.findings, Findings)
        tests = columns.pop("test")
        ratios = [test.log_mass_ratio if test else None for test in tests]
        first = {name: columns[name] for name in ("name", "label", "verdict", "center")}
        risks = np.array([test.risk if test else None for test in tests], float)
        tested = estimate_columns("test_log_mass_ratio", ratios) | {"test_risk": risks}
        return first | columns | tested

    def _facts(self) -> list[str]:
        verdicts = ("kept", "lost", "gained", "inconclusive")
        return [f"verdict={self.verdict!r}"] + [
            f"{sum(getattr(each, verdict) for each in self.variables):,} {verdict}"
            for verdict in verdicts
        ]


def brief(values: Any) -> str:
    return np.array2string(values, precision=4, threshold=4, edgeitems=1)


def columns_of(result: Any, result_type: type) -> dict[str, Any]:
    """That type's fields. A nested result's are prefixed, and its radius is dropped."""
    columns = {}
    for field in fields(result_type):
        value = getattr(result, field.name)
        if not is_dataclass(value):
            columns[field.name] = value
            continue
        nested = columns_of(value, type(value))
        nested.pop("radius", None)
        columns |= {f"{field.name}_{name}": each for name, each in nested.items()}
    return columns


def estimate_columns(name: str, rows: Sequence[Estimate | None]) -> dict[str, Any]:
    filled = [row or (np.nan,) * 3 for row in rows]
    value, lower, upper = np.array(filled).reshape(-1, 3).T
    return {name: value, f"{name}_lower": lower, f"{name}_upper": upper}


def optional(message: Any, name: str) -> float | None:
    may_be_absent = message.DESCRIPTOR.fields_by_name[name].containing_oneof
    if may_be_absent and not message.HasField(name):
        return None
    return float(getattr(message, name))


def estimate(message: Any, name: str) -> Estimate | None:
    found = getattr(message, name)
    return (
        Estimate(found.value, found.lower, found.upper)
        if message.HasField(name)
        else None
    )


def _columns(result_type: type, rows: Sequence[Any]) -> dict[str, Any]:
    # NumPy turns None into NaN.
    return {
        field.name: np.array(
            [optional(row, field.name) for row in rows],
            np.float64 if field.type is Array else np.bool_,
        )
        for field in fields(result_type)
    }


def _comparisons(balls: Sequence[re_kl_pb2.ReKlAtRadius]) -> dict[str, Any]:
    def part(result_type: type, name: str) -> Any:
        return result_type(**_columns(result_type, [getattr(b, name) for b in balls]))

    ratios = [estimate(ball, "log_mass_ratio") for ball in balls]
    return {
        "radius": np.array([ball.radius for ball in balls]),
        "target": part(Masses, "target"),
        "approximation": part(Masses, "approximation"),
        "approximation_to_target": part(DirectedReKl, "approximation_to_target"),
        "target_to_approximation": part(DirectedReKl, "target_to_approximation"),
        **estimate_columns("log_mass_ratio", ratios),
    }


def word(message: Any, name: str, prefix: str) -> str:
    """An enum as "power_law"; a value from a later server reads as its number."""
    number = getattr(message, name)
    known = message.DESCRIPTOR.fields_by_name[name].enum_type.values_by_number
    return str(
        known[number].name.removeprefix(prefix).lower() if number in known else number
    )


def service_warnings(warnings: Iterable[common_pb2.Warning]) -> list[ServiceWarning]:
    return [ServiceWarning(warning.code, warning.message) for warning in warnings]


def ball_masses(response: ball_mass_pb2.ComputeBallMassResponse) -> BallMasses:
    return BallMasses(
        **_columns(Masses, response.masses),
        method=response.method,
        warnings=service_warnings(response.warnings),
    )


def mass_index(response: mass_index_pb2.EstimateMassIndexResponse) -> MassIndex:
    return MassIndex(
        regime=word(response, "regime", "REGIME_"),
        basis=word(response, "basis", "BASIS_"),
        dimension=response.dimension,
        power_index=estimate(response, "power_index"),
        exponent=estimate(response, "exponent"),
        log_index=estimate(response, "log_index"),
        upper_power_index=optional(response, "upper_power_index"),
        lower_power_index=optional(response, "lower_power_index"),
        atom_mass=estimate(response, "atom_mass"),
        derivation=list(response.derivation),
        warnings=service_warnings(response.warnings),
        exponent_upper_bound=optional(response, "exponent_upper_bound"),
    )


def re_kl_bounds(response: re_kl_pb2.ComputeReKlBoundsResponse) -> ReKlBounds:
    return ReKlBounds(
        **_comparisons(response.balls),
        order=word(response, "order", "SCALE_ORDER_"),
        basis=word(response, "basis", "BASIS_"),
        approximation_to_target_limit=optional(
            response, "approximation_to_target_limit"
        ),
        target_to_approximation_limit=optional(
            response, "target_to_approximation_limit"
        ),
        log_density_ratio=estimate(response, "log_density_ratio"),
        derivation=list(response.derivation),
        method=response.method,
        warnings=service_warnings(response.warnings),
    )


def _ratio_test(finding: Any) -> RatioTest | None:
    if not finding.HasField("test"):
        return None
    return RatioTest(estimate(finding.test, "log_mass_ratio"), finding.test.risk)


def _dependence(message: audit_pb2.Dependence) -> Dependence:
    return Dependence(
        verdict=word(message, "verdict", "VERDICT_") if message.verdict else None,
        findings=[
            JointFinding(
                coordinates=list(finding.coordinates),
                names=list(finding.names),
                verdict=word(finding, "verdict", "VERDICT_"),
                differs=finding.differs,
                diagnosis=finding.diagnosis,
                region=finding.region,
                target_log_mass=estimate(finding, "target_log_mass"),
                approximation_log_mass=estimate(finding, "approximation_log_mass"),
                test=_ratio_test(finding),
                labels=[
                    label or name
                    for name, label in zip_longest(finding.names, finding.labels)
                ],
            )
            for finding in message.findings
        ],
        method=message.method,
        counted=message.counted,
    )


def _corrected_draws(draws: Draws, target: Measure) -> CorrectedDraws:
    matrix = draws.values
    values = np.array(matrix.values).reshape(matrix.rows, matrix.columns)
    log_weights = np.array(draws.log_weights or np.zeros(matrix.rows))
    weights = np.exp(log_weights - log_weights.max())
    return CorrectedDraws(
        values=values,
        variables=Layout(target.variables).split(values),
        weights=weights / weights.sum(),
        measure=Measure(draws=draws, variables=target.variables),
    )


def audit(response: audit_pb2.AuditCoordinatesResponse, target: Measure) -> Audit:
    found = response.findings
    return Audit(
        verdict=word(response, "verdict", "VERDICT_"),
        findings=Findings(
            **_comparisons([finding.ball for finding in found]),
            coordinate=np.array([finding.coordinate for finding in found], np.int64),
            name=[finding.name for finding in found],
            center=np.array([finding.center for finding in found]),
            order=[word(finding, "order", "SCALE_ORDER_") for finding in found],
            verdict=[word(finding, "verdict", "VERDICT_") for finding in found],
            diagnosis=[finding.diagnosis for finding in found],
            differs=np.array([finding.differs for finding in found], np.bool_),
            test=[_ratio_test(finding) for finding in found],
            draws_needed=np.array([optional(f, "draws_needed") for f in found], float),
            kept_down_to=np.array([optional(f, "kept_down_to") for f in found], float),
            mass_index_note=[finding.mass_index_note for finding in found],
            label=[finding.label or finding.name for finding in found],
        ),
        variables=[
            VariableSummary(*(getattr(row, name) for name in VariableSummary._fields))
            for row in response.variables
        ],
        target_only=list(response.target_only),
        approximation_only=list(response.approximation_only),
        pareto_k=optional(response, "pareto_k"),
        method=response.method,
        warnings=service_warnings(response.warnings),
        dependence=_dependence(response.dependence)
        if response.HasField("dependence")
        else None,
        pareto_k_threshold=optional(response, "pareto_k_threshold"),
        differing=response.differing,
        draws_needed=response.draws_needed or None,
        kept_down_to=optional(response, "kept_down_to"),
        target_distinct_rows=response.target_rows.distinct_rows or None,
        approximation_distinct_rows=response.approximation_rows.distinct_rows or None,
        corrected_draws=_corrected_draws(response.corrected_draws, target)
        if response.HasField("corrected_draws")
        else None,
    )
