"""The calls of the service."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

import grpc
from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import Int32Value
from numpy.typing import ArrayLike

from localmass import _results
from localmass._answers import context_of, reported
from localmass._audit_in_parts import audit_in_parts
from localmass._batch_items import CALL_FIELDS, Answer, Request, as_answer, as_call
from localmass._bayes_factors import BayesFactors, bayes_factors
from localmass._channel import SERVICE, Connection, Tls
from localmass._coordinate_masses import CoordinateMasses, coordinate_masses
from localmass._distributions import as_known, is_dict_of_laws
from localmass._forks import fork_guard
from localmass._given import Given, given, title_of
from localmass._learning import LearningCoefficient, learning_coefficient
from localmass._losses import loss_request
from localmass._masses_in_parts import masses_in_parts
from localmass._model_stream import run_with_model
from localmass._models import ModelAnalysis, model_analysis, model_request
from localmass._parameters import Parameter, PerCoordinate, as_list
from localmass._parts import Sender
from localmass._pool_in_parts import pool_in_parts
from localmass._results import Audit, BallMasses, Error, MassIndex, ReKlBounds
from localmass._user_model import AnyMeasure, functions_in, message_of
from localmass._wire import merge_into
from localmass.v1.audit_pb2 import AuditCoordinatesRequest, AuditCoordinatesResponse
from localmass.v1.ball_mass_pb2 import ComputeBallMassRequest, ComputeBallMassResponse
from localmass.v1.batch_pb2 import Call, Result, RunBatchRequest, RunBatchResponse
from localmass.v1.bayes_factor_pb2 import (
    ComputeBayesFactorsRequest,
    ComputeBayesFactorsResponse,
)
from localmass.v1.common_pb2 import Accuracy, Balls
from localmass.v1.coordinate_masses_pb2 import (
    ComputeCoordinateMassesRequest,
    ComputeCoordinateMassesResponse,
)
from localmass.v1.mass_index_pb2 import (
    EstimateMassIndexRequest,
    EstimateMassIndexResponse,
    Loss,
    MassCurve,
)
from localmass.v1.measure_pb2 import Factor, Measure, Variable
from localmass.v1.model_pb2 import AnalyzeModelRequest, AnalyzeModelResponse
from localmass.v1.re_kl_pb2 import ComputeReKlBoundsRequest, ComputeReKlBoundsResponse
from localmass.v1.user_model_pb2 import RunWithModelRequest

Norm = Literal["euclidean", "max"]
# A Measure, a UserModel, a distribution of SciPy or PyTorch, a dict of laws by name,
# or whatever localmass.read or localmass.draws takes.
MeasureLike: TypeAlias = Any
_Response = TypeVar("_Response", bound=Message)

_AUTOMATIC_RADII = 12
# So many findings get a picture in an audit's report, as with the command.
_PLOTTED_FINDINGS = 20
_NORMS = {"euclidean": Balls.NORM_EUCLIDEAN, "max": Balls.NORM_MAXIMUM}
# A batch is split as in client/cpp/batch.cc.
_MAX_PARTS = 12
_CALLS_PER_PART = 16
_BYTES_PER_PART = 2**20


class Client:
    """Calls the localmass service; threads may share one.

    `target` is any gRPC target: "host:port", "dns:///name:port" or "ipv4:a:1,b:2".
    Calls take turns among its healthy replicas, and are tried again where one is
    busy or gone. A replica that ignores a ping for `keepalive` seconds is dropped.
    Timeouts are in seconds, and a failed call raises Error. In place of a measure,
    each call takes a file's path, a SciPy distribution, or draws in an array, a data
    frame or ArviZ data. A user's model is evaluated on the thread that makes the
    call, and its exceptions pass through.
    Large audits, coordinate masses and pooled masses go in parts, which share the
    timeout and are spread over the replicas.
    """

    def __init__(
        self,
        target: str,
        *,
        tls: Tls | None = None,
        keepalive: float = 5,
        max_response_bytes: int = 64 * 2**20,
    ) -> None:
        self._connection = Connection(target, tls, keepalive, max_response_bytes)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancels the calls in flight and closes the connections."""
        self._connection.close()
        fork_guard.note_closed_channel()

    def ball_mass(
        self,
        measure: MeasureLike,
        radii: ArrayLike | None = None,
        *,
        center: Parameter = 0,
        norm: Norm = "euclidean",
        tolerance: float | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> BallMasses:
        """The probability of each open ball; without radii, the server picks them."""
        source = given(measure)
        request = ComputeBallMassRequest(
            balls=_balls(center, radii, norm, source.variables),
            accuracy=Accuracy(relative_tolerance=tolerance, seed=seed),
        )
        sender = Sender(self._connection, "ComputeBallMass", timeout)
        response = pool_in_parts(source.measure, request, sender)
        if response is None:
            merge_into(request.measure, source.message())
            response = self._call(
                "ComputeBallMass", request, ComputeBallMassResponse, timeout
            )
        context = context_of(
            [source], center=center, norm=norm, tolerance=tolerance, seed=seed
        )
        return reported(_results.ball_masses(response), request, response, context)

    def coordinate_masses(
        self,
        measure: MeasureLike,
        radii: ArrayLike,
        *,
        center: Parameter = 0,
        groups: int | None = None,
        norm: Norm = "euclidean",
        tolerance: float | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> CoordinateMasses:
        """Each coordinate's own probability of lying within each radius of `center`.

        With `groups`, a ball in that `norm` is over the elements of a variable that
        share their index on that axis: 0 gives the rows of a matrix, and 1 its
        columns. The elements of a variable without that axis keep a ball each.
        """
        if groups is not None and (
            isinstance(groups, bool) or not isinstance(groups, numbers.Integral)
        ):
            raise TypeError(f"groups is {groups!r}; give an axis, such as 0 for rows")
        source = given(measure)
        centers = PerCoordinate("center", center, source.variables)
        request = ComputeCoordinateMassesRequest(
            radii=as_list("radii", radii),
            accuracy=Accuracy(relative_tolerance=tolerance, seed=seed),
            group_axis=groups,
            norm=_norm(norm),
        )
        rpc = "ComputeCoordinateMasses"
        sender = Sender(self._connection, rpc, timeout)
        answer: CoordinateMasses | Error | None = masses_in_parts(
            source.measure, request, centers, sender
        )
        if answer is None:
            merge_into(request.measure, source.message())
            centers.add_to(request)
            response = self._call(
                rpc, request, ComputeCoordinateMassesResponse, timeout
            )
            answer = coordinate_masses(request, response)
        else:
            request.measure.variables.extend(source.variables)
        if isinstance(answer, Error):
            raise answer
        return reported(answer, request, None, {})

    def mass_index(
        self,
        measure: MeasureLike,
        *,
        center: Parameter = 0,
        seed: int = 0,
        timeout: float | None = None,
    ) -> MassIndex:
        """How fast the mass around `center` vanishes as the ball shrinks."""
        source = given(measure)
        request = EstimateMassIndexRequest(
            measure=source.message(), accuracy=Accuracy(seed=seed)
        )
        PerCoordinate("center", center, request.measure.variables).add_to(request)
        response = self._call(
            "EstimateMassIndex", request, EstimateMassIndexResponse, timeout
        )
        context = context_of([source], center=center, seed=seed)
        return reported(_results.mass_index(response), request, response, context)

    def mass_index_from_curve(
        self,
        log_radii: ArrayLike,
        log_masses: ArrayLike,
        *,
        dimension: int,
        timeout: float | None = None,
    ) -> MassIndex:
        """The index that masses at finite radii point to."""
        curve = MassCurve(
            dimension=dimension,
            log_radii=as_list("log_radii", log_radii),
            log_masses=as_list("log_masses", log_masses),
        )
        request = EstimateMassIndexRequest(curve=curve)
        response = self._call(
            "EstimateMassIndex", request, EstimateMassIndexResponse, timeout
        )
        context = {"measure": "a curve of masses"}
        return reported(_results.mass_index(response), request, response, context)

    def learning_coefficient(
        self,
        loss: str | Callable[..., Any],
        at: Any = None,
        *,
        parameters: Sequence[str] | None = None,
        scale: float | None = None,
        always_sample: bool = False,
        max_evaluations: int | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> LearningCoefficient:
        """The learning coefficient and multiplicity of a loss, at a local minimum.

        `loss` is a formula of `parameters`, or a function from an (n, d) array to n
        values and their (n, d) gradients. `at` is then one number (0 by default), d of
        them, or a dict by name. Where `at` is a PyTorch module, a tensor or a dict of
        tensors, `loss` takes one of the same kind and returns a number. A module whose
        `forward` is the loss needs no `at`.

        `scale` (1 by default) confines the sampler to a normal law around the point.
        `always_sample` asks for the curve even where the answer is derived. A small
        `max_evaluations` shrinks the sampler, for a quicker and rougher answer.
        """
        # The request holds only a key to a function, which the model keeps alive.
        request, _model = loss_request(loss, at, parameters)
        request.MergeFrom(
            EstimateMassIndexRequest(
                loss=Loss(scale=scale, always_sample=always_sample),
                accuracy=Accuracy(seed=seed, max_evaluations=max_evaluations),
            )
        )
        response = self._call(
            "EstimateMassIndex", request, EstimateMassIndexResponse, timeout
        )
        context = {"measure": loss if isinstance(loss, str) else "a function"}
        return reported(learning_coefficient(response), request, response, context)

    def re_kl_bounds(
        self,
        target: MeasureLike,
        approximation: MeasureLike,
        radii: ArrayLike | None = None,
        *,
        center: Parameter = 0,
        norm: Norm = "euclidean",
        alpha: float | None = None,
        tolerance: float | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> ReKlBounds:
        """Whether the approximation keeps the target's mass in each ball."""
        p, q = given(target), given(approximation)
        request = ComputeReKlBoundsRequest(
            target=p.message(),
            approximation=q.message(),
            alpha=alpha,
            accuracy=Accuracy(relative_tolerance=tolerance, seed=seed),
        )
        request.balls.CopyFrom(_balls(center, radii, norm, request.target.variables))
        response = self._call(
            "ComputeReKlBounds", request, ComputeReKlBoundsResponse, timeout
        )
        context = context_of(
            [p, q],
            center=center,
            norm=norm,
            alpha=alpha,
            tolerance=tolerance,
            seed=seed,
        )
        return reported(_results.re_kl_bounds(response), request, response, context)

    def audit(
        self,
        target: MeasureLike,
        approximation: MeasureLike,
        radius: Parameter | None = None,
        *,
        center: Parameter | None = None,
        alpha: float | None = None,
        tolerated_factor: float | None = None,
        resolution: float | None = None,
        joint: bool = False,
        max_findings: int | None = None,
        every_coordinate: bool = False,
        corrected_draws: bool = False,
        seed: int = 0,
        timeout: float | None = None,
    ) -> Audit:
        """Which parameters lost or gained mass; without a radius, at any scale.

        `resolution` is the least missing mass that counts. With `joint`, a lost
        correlation or funnel counts in the verdict; otherwise it is a warning.
        `corrected_draws` asks for weighted draws of a target that is a user's model.
        """
        p, q = given(target), given(approximation)
        centers = PerCoordinate("center", center, p.variables or q.variables)
        radii = PerCoordinate("radius", radius, p.variables or q.variables)
        request = AuditCoordinatesRequest(
            alpha=alpha,
            accuracy=Accuracy(seed=seed),
            tolerated_factor=tolerated_factor,
            resolution=resolution,
            joint=joint,
            max_findings=max_findings,
            every_coordinate=every_coordinate,
            corrected_draws=corrected_draws,
            plotted_findings=_PLOTTED_FINDINGS,
        )
        sender = Sender(self._connection, "AuditCoordinates", timeout)
        response = audit_in_parts(p.measure, q.measure, request, centers, radii, sender)
        if response is None:
            merge_into(request.target, p.message())
            merge_into(request.approximation, q.message())
            centers.add_to(request)
            radii.add_to(request)
            response = self._call(
                "AuditCoordinates", request, AuditCoordinatesResponse, timeout
            )
        context = context_of(
            [p, q],
            radius=radius,
            center=center,
            alpha=alpha,
            tolerated_factor=tolerated_factor,
            resolution=resolution,
            joint=joint,
            seed=seed,
        )
        answer = _results.audit(response, request.target)
        return reported(answer, request, response, context)

    def bayes_factors(
        self,
        prior: MeasureLike | None,
        posterior: MeasureLike,
        radius: Parameter | None = None,
        *,
        center: Parameter = 0,
        tolerance: float | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> BayesFactors:
        """For each parameter, the evidence against its being at `center`.

        With a `radius`, the null hypothesis is that it lies within that distance.
        `prior` may be None where `posterior` comes from localmass.posterior or from a
        fit, and so holds its own. In a dict of priors, a law on the line serves for
        every element of its variable.
        """
        after = given(posterior)
        request = ComputeBayesFactorsRequest(
            posterior=after.message(),
            accuracy=Accuracy(relative_tolerance=tolerance, seed=seed),
        )
        if prior is None:
            before = Given(Measure(), "the model's own")
        elif is_dict_of_laws(prior):
            before = Given(as_known(prior, after.variables), title_of(prior))
        else:
            before = given(prior)
        if prior is not None:
            merge_into(request.prior, before.message())
        PerCoordinate("center", center, after.variables).add_to(request)
        PerCoordinate("radius", radius, after.variables).add_to(request)
        response = self._call(
            "ComputeBayesFactors", request, ComputeBayesFactorsResponse, timeout
        )
        context = context_of(
            [before, after],
            radius=radius,
            center=center,
            tolerance=tolerance,
            seed=seed,
        )
        return reported(bayes_factors(response), request, response, context)

    def analyze_model(
        self,
        posterior: AnyMeasure,
        *,
        held_out: Factor | None = None,
        laplace_only: bool = False,
        temper: bool | None = None,
        tolerance: float | None = None,
        seed: int = 0,
        timeout: float | None = None,
    ) -> ModelAnalysis:
        """Estimates, free energy and losses, and whether the model is regular.

        One of the posterior's factors holds the data; `held_out` is the same
        likelihood on other rows. `laplace_only` asks just for the MAP and its Gaussian.
        `temper` decides whether to find `tempered`, which by default only a singular
        model gets. A user's model gets its marginals, its MAP, its Gaussian and its
        free energy, for which its log density must keep every constant.
        """
        request = model_request(posterior)
        request.MergeFrom(
            AnalyzeModelRequest(
                held_out=held_out,
                laplace_only=laplace_only,
                accuracy=Accuracy(relative_tolerance=tolerance, seed=seed),
            )
        )
        if temper is not None:
            request.temper = temper
        response = self._call("AnalyzeModel", request, AnalyzeModelResponse, timeout)
        answer = model_analysis(request, response, message_of(posterior).variables)
        return reported(answer, request, response, {"measure": title_of(posterior)})

    def run_batch(
        self, requests: Iterable[Request], *, timeout: float | None = None
    ) -> list[Answer | Error]:
        """Each request's answer or its own Error, in order.

        A large batch goes in parts, so that the replicas share it. One that holds a
        user's model goes whole, since one thread evaluates that.
        """
        calls = [as_call(request) for request in requests]
        if models := functions_in(calls):
            whole = RunWithModelRequest(batch=RunBatchRequest(calls=calls))
            last = run_with_model(self._connection, whole, models, timeout)
            results = list(last.batch.results)
        else:
            results = self._run_in_parts(calls, timeout)
        return [as_answer(*pair) for pair in zip(calls, results, strict=True)]

    def check_health(self, *, timeout: float | None = None) -> None:
        """Raises Error unless a replica is serving."""
        # The same on the wire as the health messages, which grpcio does not ship.
        future = self._start("grpc.health.v1.Health/Check", Int32Value(), timeout)
        if self._finish(future, Int32Value).value != 1:
            raise Error("UNAVAILABLE", "the server is not serving")

    def _run_in_parts(self, calls: list[Call], timeout: float | None) -> list[Result]:
        size = sum(call.ByteSize() for call in calls)
        worthwhile = max(len(calls) // _CALLS_PER_PART, size // _BYTES_PER_PART, 1)
        parts = min(worthwhile, len(calls), _MAX_PARTS)
        futures = [
            self._start(
                f"{SERVICE}/RunBatch", RunBatchRequest(calls=calls[i::parts]), timeout
            )
            for i in range(parts)
        ]
        results = [Result()] * len(calls)
        try:
            for i, future in enumerate(futures):
                results[i::parts] = self._finish(future, RunBatchResponse).results
        finally:
            for future in futures:
                future.cancel()
        return results

    def _call(
        self,
        rpc: str,
        request: Request,
        response_type: type[_Response],
        timeout: float | None,
    ) -> _Response:
        if models := functions_in([request]):
            opening = RunWithModelRequest(call=as_call(request))
            result = run_with_model(self._connection, opening, models, timeout).result
            # A Result names its responses as a Call does its requests.
            response: _Response = getattr(result, CALL_FIELDS[request.DESCRIPTOR])
            return response
        return self._finish(
            self._start(f"{SERVICE}/{rpc}", request, timeout), response_type
        )

    def _start(self, path: str, request: Message, timeout: float | None) -> grpc.Future:
        return self._connection.start(path, request.SerializeToString(), timeout)

    def _finish(self, future: grpc.Future, response_type: type[_Response]) -> _Response:
        return response_type.FromString(self._connection.finish(future))


def _norm(norm: Norm) -> Any:
    if norm not in _NORMS:
        raise ValueError(f'norm is {norm!r}; it must be "euclidean" or "max"')
    return _NORMS[norm]


def _balls(
    center: Parameter,
    radii: ArrayLike | None,
    norm: Norm,
    variables: Sequence[Variable],
) -> Balls:
    balls = Balls(norm=_norm(norm))
    PerCoordinate("center", center, variables).add_to(balls)
    if radii is None:
        balls.automatic_radii = _AUTOMATIC_RADII
    else:
        balls.radii.extend(as_list("radii", radii))
    return balls
