"""Wraps a request as a batch's Call, and reads the Result that answers it."""

from collections.abc import Callable
from typing import Any

import grpc

from localmass import _results
from localmass._answers import reported
from localmass._bayes_factors import BayesFactors, bayes_factors
from localmass._coordinate_masses import CoordinateMasses, coordinate_masses
from localmass._learning import LearningCoefficient, learning_coefficient
from localmass._models import ModelAnalysis, model_analysis
from localmass._results import Audit, BallMasses, Error, MassIndex, ReKlBounds
from localmass.v1.audit_pb2 import AuditCoordinatesRequest
from localmass.v1.ball_mass_pb2 import ComputeBallMassRequest
from localmass.v1.batch_pb2 import Call, Result
from localmass.v1.bayes_factor_pb2 import (
    ComputeBayesFactorsRequest,
)
from localmass.v1.coordinate_masses_pb2 import (
    ComputeCoordinateMassesRequest,
)
from localmass.v1.mass_index_pb2 import (
    EstimateMassIndexRequest,
)
from localmass.v1.model_pb2 import AnalyzeModelRequest
from localmass.v1.re_kl_pb2 import ComputeReKlBoundsRequest

Request = (
    ComputeBallMassRequest
    | ComputeCoordinateMassesRequest
    | EstimateMassIndexRequest
    | ComputeReKlBoundsRequest
    | AuditCoordinatesRequest
    | ComputeBayesFactorsRequest
    | AnalyzeModelRequest
)
Answer = (
    BallMasses
    | CoordinateMasses
    | MassIndex
    | ReKlBounds
    | Audit
    | BayesFactors
    | ModelAnalysis
    | LearningCoefficient
)

_CODE_NAMES = {code.value[0]: code.name for code in grpc.StatusCode}
CALL_FIELDS = {field.message_type: field.name for field in Call.DESCRIPTOR.fields}


def as_call(request: Request) -> Call:
    field = CALL_FIELDS.get(getattr(request, "DESCRIPTOR", None))
    if field is None:
        raise TypeError(f"a batch holds requests, not {type(request).__name__}")
    arguments: dict[str, Any] = {field: request}
    return Call(**arguments)


def as_answer(call: Call, result: Result) -> Answer | Error:
    # A Result names its responses as a Call does its requests.
    kind: Any = call.WhichOneof("request")
    if not result.HasField(kind):
        return Error(_CODE_NAMES[result.code], result.message)
    request, response = getattr(call, kind), getattr(result, kind)
    answer = _BATCH_ANSWERS[kind](request, response)
    if isinstance(answer, Error):
        return answer
    kept = None if isinstance(answer, CoordinateMasses) else response
    return reported(answer, request, kept, {"measure": "a request in a batch"})


_BATCH_ANSWERS: dict[str, Callable[[Any, Any], Answer | Error]] = {
    "compute_ball_mass": lambda _, response: _results.ball_masses(response),
    "compute_coordinate_masses": coordinate_masses,
    "estimate_mass_index": lambda request, response: (
        learning_coefficient(response)
        if request.HasField("loss")
        else _results.mass_index(response)
    ),
    "compute_re_kl_bounds": lambda _, response: _results.re_kl_bounds(response),
    "audit_coordinates": lambda request, response: _results.audit(
        response, request.target
    ),
    "compute_bayes_factors": lambda _, response: bayes_factors(response),
    "analyze_model": model_analysis,
}
