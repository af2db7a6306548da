"""The analysis of a model: its request, and its response as NumPy arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from localmass._layout import element_names
from localmass._report import Reported
from localmass._results import (
    Array,
    Estimate,
    ServiceWarning,
    brief,
    estimate,
    estimate_columns,
    optional,
    service_warnings,
)
from localmass._user_model import AnyMeasure, UserModel, message_of
from localmass.v1.measure_pb2 import Matrix, Measure, Posterior, Variable
from localmass.v1.model_pb2 import AnalyzeModelRequest, AnalyzeModelResponse


class Losses(NamedTuple):
    """The posterior's mean negative log densities per row; -n times one is an elpd."""

    training: Estimate | None
    cross_validation: Estimate | None
    waic: Estimate | None
    generalization: Estimate | None


class PlugInLosses(NamedTuple):
    """Mean negative log-likelihoods per row, at one estimate of the parameters."""

    training: Estimate | None
    generalization: Estimate | None
    expected_generalization: Estimate | None


class TemperedCriteria(NamedTuple):
    """What tempering the likelihood shows, none of which needs a regular model."""

    wbic: Estimate | None
    effective_learning_coefficient: Estimate | None
    singular_fluctuation: Estimate | None


class FreeEnergyExpansion(NamedTuple):
    """The four terms of a regular model's free energy, and their sum."""

    fit: float
    dimension: float
    curvature: float
    prior: float
    total: float


class MarginalSummary(NamedTuple):
    """A parameter's central 95% credible interval, its median, and P(> 0).

    Each Estimate's own interval holds the error of the computation.
    """

    lower: Estimate | None
    upper: Estimate | None
    median: Estimate | None
    probability_positive: Estimate | None


@dataclass(frozen=True, eq=False, repr=False)
class ModelAnalysis(Reported):
    """The answer of Client.analyze_model; model.proto defines each field.

    What does not exist is None, and a warning says why. `laplace` is a measure
    that the other calls take, with the posterior's variables. Where
    `laplace_is_unconstrained`, it is instead a law of the points that a user's model
    maps to its parameters, and has no names. `posterior` is the model that was
    analysed, as a measure; it is None for a user's model.
    """

    regular: bool | None
    observations: int
    held_out_observations: int
    maximum_likelihood: Array | None
    maximum_a_posteriori: Array | None
    posterior_mean: Array | None
    posterior_mean_error: Array | None
    posterior_standard_deviation: Array | None
    laplace: Measure | None
    laplace_covariance: Array | None
    laplace_hellinger_squared: Estimate | None
    hessian: Array | None
    score_covariance: Array | None
    trace_ratio: float | None
    trace_ratio_standard_error: float | None
    free_energy: Estimate | None
    laplace_free_energy: float | None
    free_energy_expansion: FreeEnergyExpansion | None
    losses: Losses | None
    asymptotic_losses: Losses | None
    maximum_likelihood_losses: PlugInLosses | None
    maximum_a_posteriori_losses: PlugInLosses | None
    posterior_mean_losses: PlugInLosses | None
    method: str
    warnings: list[ServiceWarning]
    tempered: TemperedCriteria | None = None
    laplace_is_unconstrained: bool = False
    parameters: list[str] | None = None
    marginals: list[MarginalSummary] | None = None
    posterior: Measure | None = None

    def _columns(self) -> dict[str, Any]:
        names = self.parameters or []
        columns: dict[str, Any] = {"name": names}
        summaries = self.marginals or [MarginalSummary(None, None, None, None)] * len(
            names
        )
        errors = {}
        for place, name in enumerate(MarginalSummary._fields):
            value, lower, upper = estimate_columns(
                name, [each[place] for each in summaries]
            ).values()
            columns[name] = value
            errors[f"{name}_error"] = np.maximum(value - lower, upper - value)
        for name in _VECTORS:
            values = getattr(self, name)
            columns[name] = np.full(len(names), np.nan) if values is None else values
        return columns | errors

    def _facts(self) -> list[str]:
        found = [name for name in _VECTORS if getattr(self, name) is not None]
        estimates = [f"{name}={brief(getattr(self, name))}" for name in found[:1]]
        return [f"regular={self.regular}", *estimates]


_VECTORS = (
    "posterior_mean",
    "posterior_standard_deviation",
    "maximum_a_posteriori",
    "maximum_likelihood",
    "posterior_mean_error",
)


def posterior_of(fit: ModelAnalysis) -> Measure:
    """The measure that a fit stands for, with its parameters' names."""
    if fit.posterior is None:
        raise TypeError("this fit does not hold its model; give the model itself")
    if fit.posterior.variables or not fit.parameters:
        return fit.posterior
    named = Measure(variables=[Variable(name=name) for name in fit.parameters])
    named.MergeFrom(fit.posterior)
    return named


def model_request(posterior: AnyMeasure) -> AnalyzeModelRequest:
    if isinstance(posterior, UserModel):
        return AnalyzeModelRequest(model=Posterior(prior=message_of(posterior)))
    if not isinstance(posterior, Measure) or not posterior.HasField("posterior"):
        raise TypeError(
            "the model must be what localmass.posterior returns, or a UserModel"
        )
    request = AnalyzeModelRequest(model=posterior.posterior)
    if posterior.dimension:
        request.model.prior.dimension = posterior.dimension
    if not any(variable.shape for variable in posterior.variables):
        request.parameters.extend(variable.name for variable in posterior.variables)
    return request


def _vector(values: Sequence[float]) -> Array | None:
    return np.array(values) if values else None


def _matrix(matrix: Matrix) -> Array | None:
    if not matrix.values:
        return None
    return np.array(matrix.values).reshape(matrix.rows, matrix.columns)


def _parameter_names(
    request: AnalyzeModelRequest,
    response: AnalyzeModelResponse,
    variables: Sequence[Variable],
) -> list[str]:
    dimension = max(len(getattr(response, name)) for name in _VECTORS)
    candidates = [
        request.parameters,
        [name for each in variables for name in element_names(each)],
        *(factor.formula.parameters for factor in request.model.factors),
        [
            name
            for each in request.model.prior.variables
            for name in element_names(each)
        ],
    ]
    for names in candidates:
        if names and dimension in (0, len(names)):
            return list(names)
    return [f"w[{i}]" for i in range(dimension)]


def model_analysis(
    request: AnalyzeModelRequest,
    response: AnalyzeModelResponse,
    variables: Sequence[Variable] = (),
) -> ModelAnalysis:
    def group(result_type: Any, name: Any, read: Any = estimate) -> Any:
        if not response.HasField(name):
            return None
        message = getattr(response, name)
        return result_type(*(read(message, field) for field in result_type._fields))

    names = [] if response.laplace_is_unconstrained else variables
    is_users = request.model.prior.HasField("log_density")
    marginals = [
        MarginalSummary(*(estimate(each, name) for name in MarginalSummary._fields))
        for each in response.marginals
    ]
    laplace = Measure(gaussian=response.laplace, variables=names)
    return ModelAnalysis(
        regular=response.regular if response.HasField("regular") else None,
        observations=response.observations,
        held_out_observations=response.held_out_observations,
        maximum_likelihood=_vector(response.maximum_likelihood),
        maximum_a_posteriori=_vector(response.maximum_a_posteriori),
        posterior_mean=_vector(response.posterior_mean),
        posterior_mean_error=_vector(response.posterior_mean_error),
        posterior_standard_deviation=_vector(response.posterior_standard_deviation),
        laplace=laplace if response.HasField("laplace") else None,
        laplace_covariance=_matrix(response.laplace.covariance),
        laplace_hellinger_squared=estimate(response, "laplace_hellinger_squared"),
        hessian=_matrix(response.hessian),
        score_covariance=_matrix(response.score_covariance),
        trace_ratio=optional(response, "trace_ratio"),
        trace_ratio_standard_error=optional(response, "trace_ratio_standard_error"),
        free_energy=estimate(response, "free_energy"),
        laplace_free_energy=optional(response, "laplace_free_energy"),
        free_energy_expansion=group(
            FreeEnergyExpansion, "free_energy_expansion", getattr
        ),
        losses=group(Losses, "losses"),
        asymptotic_losses=group(Losses, "asymptotic_losses"),
        maximum_likelihood_losses=group(PlugInLosses, "maximum_likelihood_losses"),
        maximum_a_posteriori_losses=group(PlugInLosses, "maximum_a_posteriori_losses"),
        posterior_mean_losses=group(PlugInLosses, "posterior_mean_losses"),
        method=response.method,
        warnings=service_warnings(response.warnings),
        tempered=group(TemperedCriteria, "tempered"),
        laplace_is_unconstrained=response.laplace_is_unconstrained,
        parameters=_parameter_names(request, response, variables),
        marginals=marginals or None,
        posterior=None
        if is_users
        else Measure(posterior=request.model, variables=variables),
    )
