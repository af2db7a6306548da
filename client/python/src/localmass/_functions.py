"""The commands as functions, which compute on this machine.

A measure may be whatever Client takes: a path or the command's text for one, draws,
a SciPy distribution, a builder's result, or your own model. `select` keeps only the
variables or elements of those names. Client's methods describe the other arguments.
"""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from localmass._answers import amend_report
from localmass._bayes_factors import BayesFactors
from localmass._client import MeasureLike, Norm
from localmass._coordinate_masses import CoordinateMasses
from localmass._distributions import is_dict_of_laws
from localmass._given import Names, given
from localmass._learning import LearningCoefficient
from localmass._models import ModelAnalysis
from localmass._named_laws import laws_of
from localmass._parameters import Parameter, PerCoordinate
from localmass._read import is_stan_program
from localmass._results import Audit, BallMasses, Error, MassIndex, ReKlBounds
from localmass._shared_server import local_client
from localmass._table_fit import fit_table
from localmass._user_model import UserModel
from localmass.v1.ball_mass_pb2 import ComputeBallMassRequest, ComputeBallMassResponse
from localmass.v1.batch_pb2 import Result
from localmass.v1.common_pb2 import Accuracy, Balls
from localmass.v1.measure_pb2 import Measure

_PLOTTED_RADII = 24
# An index keeps a measure up to this size, for the plot in its page.
_MOST_PLOTTED_BYTES = 2**24


def mass(
    measure: MeasureLike,
    radii: ArrayLike | None = None,
    *,
    center: Parameter = 0,
    norm: Norm = "euclidean",
    select: Names = None,
    tolerance: float | None = None,
    seed: int = 0,
    timeout: float | None = None,
) -> BallMasses:
    """The probability within each radius of `center`; see Client.ball_mass."""
    source = given(measure, select)
    with local_client() as client:
        return client.ball_mass(
            source,
            radii,
            center=center,
            norm=norm,
            tolerance=tolerance,
            seed=seed,
            timeout=timeout,
        )


def mass_each(
    measure: MeasureLike,
    radii: ArrayLike,
    *,
    center: Parameter = 0,
    groups: int | None = None,
    norm: Norm = "euclidean",
    select: Names = None,
    tolerance: float | None = None,
    seed: int = 0,
    timeout: float | None = None,
) -> CoordinateMasses:
    """Each parameter's own probability near `center`; see Client.coordinate_masses."""
    source = given(measure, select)
    with local_client() as client:
        return client.coordinate_masses(
            source,
            radii,
            center=center,
            groups=groups,
            norm=norm,
            tolerance=tolerance,
            seed=seed,
            timeout=timeout,
        )


def index(
    measure: MeasureLike,
    *,
    center: Parameter = 0,
    select: Names = None,
    seed: int = 0,
    timeout: float | None = None,
) -> MassIndex:
    """How fast the mass around `center` vanishes; see Client.mass_index."""
    source = given(measure, select)
    with local_client() as client:
        answer = client.mass_index(source, center=center, seed=seed, timeout=timeout)
    message = source.message()
    if (
        not isinstance(source.value, UserModel)
        and message.ByteSize() <= _MOST_PLOTTED_BYTES
    ):
        request = ComputeBallMassRequest(
            measure=message,
            balls=Balls(automatic_radii=_PLOTTED_RADII),
            accuracy=Accuracy(seed=seed),
        )
        PerCoordinate("center", center, source.variables).add_to(request.balls)
        plotted = functools.partial(_plotted, request.SerializeToString(), timeout)
        amend_report(answer, plotted=plotted)
    return answer


def _plotted(wire: bytes, timeout: float | None) -> bytes:
    """Only the page needs these masses, and it can do without them."""
    request = ComputeBallMassRequest.FromString(wire)
    try:
        with local_client() as client:
            masses = client._call(
                "ComputeBallMass", request, ComputeBallMassResponse, timeout
            )
    except Error:
        return b""
    return Result(compute_ball_mass=masses).SerializeToString()


def compare(
    target: MeasureLike,
    approximation: MeasureLike,
    radii: ArrayLike | None = None,
    *,
    center: Parameter = 0,
    norm: Norm = "euclidean",
    alpha: float | None = None,
    select: Names = None,
    tolerance: float | None = None,
    seed: int = 0,
    timeout: float | None = None,
) -> ReKlBounds:
    """Whether the approximation keeps each ball's mass; see Client.re_kl_bounds."""
    p, q = given(target, select), given(approximation, select)
    with local_client() as client:
        return client.re_kl_bounds(
            p,
            q,
            radii,
            center=center,
            norm=norm,
            alpha=alpha,
            tolerance=tolerance,
            seed=seed,
            timeout=timeout,
        )


def audit(
    target: MeasureLike,
    approximation: MeasureLike,
    radius: Parameter | None = None,
    *,
    select: Names = None,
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
    """Which parameters lost or gained mass in the approximation; see Client.audit."""
    p, q = given(target, select), given(approximation, select)
    with local_client() as client:
        return client.audit(
            p,
            q,
            radius,
            center=center,
            alpha=alpha,
            tolerated_factor=tolerated_factor,
            resolution=resolution,
            joint=joint,
            max_findings=max_findings,
            every_coordinate=every_coordinate,
            corrected_draws=corrected_draws,
            seed=seed,
            timeout=timeout,
        )


def bayes_factor(
    prior: MeasureLike | None,
    posterior: MeasureLike | None = None,
    radius: Parameter | None = None,
    *,
    center: Parameter = 0,
    select: Names = None,
    tolerance: float | None = None,
    seed: int = 0,
    timeout: float | None = None,
) -> BayesFactors:
    """Each parameter's evidence against being at `center`; see Client.bayes_factors.

    A fit, or a posterior that holds its own prior, may be given alone.
    """
    if posterior is None:
        prior, posterior = None, prior
    after = given(posterior, select)
    if select is not None and is_dict_of_laws(prior):
        prior = laws_of(after.variables, prior)
    elif select is not None and prior is not None:
        prior = given(prior, select)
    with local_client() as client:
        return client.bayes_factors(
            prior,
            after,
            radius,
            center=center,
            tolerance=tolerance,
            seed=seed,
            timeout=timeout,
        )


def fit(
    data: Any,
    *,
    response: str | None = None,
    family: Literal["gaussian", "logistic", "poisson"] | None = None,
    predictors: Names = None,
    intercept: bool = True,
    noise_scale: float | None = None,
    formula: str | None = None,
    parameters: Names = None,
    prior: Any = None,
    categorical: Names = None,
    drop_missing: bool = False,
    held_out: Any = None,
    laplace_only: bool = False,
    temper: bool | None = None,
    tolerance: float | None = None,
    seed: int = 0,
    timeout: float | None = None,
) -> ModelAnalysis:
    """Credible intervals, criteria and the free energy of a model.

    `data` is a table: a file's path, a data frame or a dict of columns. The arguments
    up to `held_out` are then the options of `localmass fit`. `prior` is one measure for
    all the parameters, or a dict of them by name.

    `data` may instead be a whole model: what localmass.posterior returns, your own
    model, or "model.stan#data.json". It then takes only the arguments of
    Client.analyze_model.
    """
    of_table = {
        "response": response,
        "family": family,
        "predictors": predictors,
        "no-intercept": not intercept,
        "noise-scale": noise_scale,
        "formula": formula,
        "parameters": parameters,
        "categorical": categorical,
        "drop-missing": bool(drop_missing),
    }
    if isinstance(data, str | os.PathLike) and is_stan_program(os.fspath(data)):
        data = given(data).value
    if not isinstance(data, Measure | UserModel):
        of_call = {
            "laplace-only": bool(laplace_only),
            "temper" if temper else "no-temper": temper is not None,
            "tolerance": tolerance,
            "seed": seed,
            "timeout": None if timeout is None else f"{timeout:f}s",
        }
        return fit_table(data, held_out, prior, of_table | of_call)
    for name, value in (of_table | {"prior": prior}).items():
        if value is not None and value is not False:
            argument = name.removeprefix("no-").replace("-", "_")
            raise TypeError(f"{argument} is for a table, and this is a whole model")
    with local_client() as client:
        return client.analyze_model(
            data,
            held_out=held_out,
            laplace_only=laplace_only,
            temper=temper,
            tolerance=tolerance,
            seed=seed,
            timeout=timeout,
        )


def learning_coefficient(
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
    """How singular a loss is at a local minimum; see Client.learning_coefficient."""
    with local_client() as client:
        return client.learning_coefficient(
            loss,
            at,
            parameters=parameters,
            scale=scale,
            always_sample=always_sample,
            max_evaluations=max_evaluations,
            seed=seed,
            timeout=timeout,
        )
