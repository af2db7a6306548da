"""Turns a request and its response into a result that can report itself."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from google.protobuf.message import Message

from localmass._coordinate_masses import CoordinateMasses, question_of
from localmass._given import Given
from localmass._models import ModelAnalysis
from localmass._report import Report, Reported
from localmass._user_model import functions_in
from localmass._warn import warn
from localmass.v1.audit_pb2 import AuditCoordinatesRequest, AuditCoordinatesResponse
from localmass.v1.batch_pb2 import Call, Result
from localmass.v1.mass_index_pb2 import EstimateMassIndexRequest
from localmass.v1.model_pb2 import AnalyzeModelRequest

_Answer = TypeVar("_Answer", bound=Reported)
_RESULT_FIELDS = {field.message_type: field.name for field in Result.DESCRIPTOR.fields}
_DEFAULTS = {"center": 0, "norm": "euclidean", "seed": 0, "joint": False}


def context_of(measures: Sequence[Given], **options: Any) -> dict[str, Any]:
    """What a page says of the question: its measures, and the options that were set."""
    chosen = [
        f"{name}={reprlib.repr(value.tolist() if _is_short(value) else value)}"
        for name, value in options.items()
        if value is not None
        and not (np.isscalar(value) and value == _DEFAULTS.get(name))
    ]
    titles = [each.title for each in measures]
    return dict(zip(("measure", "approximation"), titles, strict=False)) | {
        "options": ", ".join(chosen),
        "notes": [note for each in measures for note in each.notes],
    }


def _is_short(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.size <= 1000


def reported(
    answer: _Answer,
    request: Message,
    response: Message | None,
    context: Mapping[str, Any],
) -> _Answer:
    """Issues the answer's warnings, and gives it what its report needs.

    Coordinate masses need no response, since they hold its numbers themselves.
    """
    result: dict[str, Any] = {}
    if response is not None:
        result[_RESULT_FIELDS[response.DESCRIPTOR]] = response
    kept = Result(**result)
    if isinstance(response, AuditCoordinatesResponse):
        kept.audit_coordinates.ClearField("corrected_draws")
    call = _call_for_report(request, answer)
    report = Report(context, call.SerializeToString(), kept.SerializeToString())
    object.__setattr__(answer, "_report", report)
    for warning in getattr(answer, "warnings", ()):
        warn(warning)
    return answer


def amend_report(answer: Reported, **changes: Any) -> None:
    assert answer._report is not None
    object.__setattr__(answer, "_report", replace(answer._report, **changes))


def _call_for_report(request: Any, answer: Any) -> Call:
    """The few fields that reports read, so that a result does not hold the draws."""
    call = Call()
    if isinstance(request, AuditCoordinatesRequest):
        call.audit_coordinates.every_coordinate = request.every_coordinate
        if functions_in([request.target]):
            call.audit_coordinates.target.log_density.SetInParent()
    elif isinstance(request, EstimateMassIndexRequest):
        if not request.HasField("measure"):
            call.estimate_mass_index.CopyFrom(request)
    elif isinstance(answer, ModelAnalysis):
        assert isinstance(request, AnalyzeModelRequest)
        call.analyze_model.CopyFrom(request)
        call.analyze_model.parameters[:] = answer.parameters or []
        if request.model.prior.HasField("log_density"):
            call.analyze_model.model.prior.log_density.Clear()
    elif isinstance(answer, CoordinateMasses):
        call.compute_coordinate_masses.CopyFrom(question_of(request, answer))
    return call
