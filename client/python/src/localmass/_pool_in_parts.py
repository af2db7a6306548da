"""A pool is the mixture of its parts' pools, each weighted by its size."""

import math

import numpy as np

from localmass._message_sources import view_of
from localmass._parts import Load, Part, Sender, WarningSet, plan_parts, take_part
from localmass._results import Array
from localmass._sources import LargeMeasure, Source
from localmass._tensors import Indices
from localmass._wire import merge_into
from localmass.v1 import common_pb2
from localmass.v1.ball_mass_pb2 import (
    BallMass,
    ComputeBallMassRequest,
    ComputeBallMassResponse,
)
from localmass.v1.measure_pb2 import Measure

_MOST_RUNS_IN_A_SAMPLE = 1024
_POOLED_IN_PARTS = common_pb2.Warning(
    code="POOLED_IN_PARTS",
    message="The draws were pooled in parts. The masses are those of one call, but "
    "each interval is the mean of the parts' intervals, which allows for any "
    "dependence between the parts.",
)


def pool_in_parts(
    measure: Measure | LargeMeasure, settings: ComputeBallMassRequest, sender: Sender
) -> ComputeBallMassResponse | None:
    """None where one call should be made. `settings` has no measure."""
    if isinstance(measure, Measure) and not measure.HasField("pooled"):
        return None
    view = view_of(measure)
    if view is None or not view.is_pooled:
        return None
    source = view.source
    load = Load([source])
    is_draws = source.is_draws
    # Parts would widen the intervals of draws.
    if not load.is_large() or (is_draws and load.fits_in_one_call()):
        return None
    shared = ComputeBallMassRequest(balls=settings.balls, accuracy=settings.accuracy)

    def request_for(indices: Indices) -> ComputeBallMassRequest:
        request = ComputeBallMassRequest(balls=shared.balls, accuracy=shared.accuracy)
        merge_into(request.measure.pooled, take_part(source, indices))
        return request

    def request_of(part: Part) -> tuple[ComputeBallMassRequest, int]:
        first = part.pieces[0].first
        return request_for(np.arange(first, first + part.coordinates)), first

    if shared.balls.automatic_radii:
        # Every part needs the same radii.
        sample = request_for(_from_all_over(source, load.coordinates_in_part()))
        chosen = ComputeBallMassResponse.FromString(sender.send(sample)).masses
        shared.balls.automatic_radii = 0
        shared.balls.radii.extend(ball.radius for ball in chosen)

    parts = plan_parts([(source.dimension, 1)], load.coordinates_in_part())
    answers: list[ComputeBallMassResponse] = []
    sender.send_parts(
        parts,
        request_of,
        lambda _, wire: answers.append(ComputeBallMassResponse.FromString(wire)),
    )
    shares = np.array([part.coordinates for part in parts]) / source.dimension
    return _joined(shares, answers, is_draws)


def _from_all_over(source: Source, coordinates: int) -> Indices:
    runs = min(_MOST_RUNS_IN_A_SAMPLE, coordinates, source.dimension)
    stride = source.dimension // runs
    within = np.arange(min(coordinates // runs, stride))
    return (stride * np.arange(runs)[:, None] + within).ravel()


def _joined(
    shares: Array, answers: list[ComputeBallMassResponse], is_draws: bool
) -> ComputeBallMassResponse:
    whole = ComputeBallMassResponse(method=answers[-1].method)
    for balls in zip(*(answer.masses for answer in answers), strict=True):
        whole.masses.append(_mean_ball(shares, balls))
        if len(whole.masses) > 1:
            _set_slope(whole.masses[-2], whole.masses[-1])
    warnings = WarningSet()
    for answer in answers:
        warnings.add(answer.warnings)
    if all(ball.log_mass > -math.inf for ball in whole.masses):
        warnings.by_code.pop("EMPTY_BALL", None)
    if is_draws:
        warnings.add([_POOLED_IN_PARTS])
    whole.warnings.extend(warnings.by_code.values())
    return whole


def _mean_ball(shares: Array, balls: tuple[BallMass, ...]) -> BallMass:
    value, lower, upper = (
        _log_mean(shares, np.array([getattr(ball, name) for ball in balls]))
        for name in ("log_mass", "log_mass_lower", "log_mass_upper")
    )
    rounding = 8 * math.ulp(1.0)
    mean = BallMass(
        radius=balls[0].radius,
        mass=math.exp(value),
        log_mass=value,
        log_mass_lower=lower * (1 + rounding),
        log_mass_upper=upper * (1 - rounding),
    )
    if balls[0].HasField("draws_inside"):
        mean.draws_inside = sum(ball.draws_inside for ball in balls)
        # However the parts are correlated, their errors add up to no more than this.
        spread = shares @ np.array([ball.effective_draws for ball in balls]) ** -0.5
        mean.effective_draws = float(spread) ** -2
    return mean


def _log_mean(shares: Array, log_masses: Array) -> float:
    largest = float(log_masses.max())
    if largest == -math.inf:
        return largest
    # Near a mass of 1, only the sum of what lies outside keeps its digits.
    outside = float(shares @ -np.expm1(log_masses))
    if outside < 0.5:
        return math.log1p(-outside)
    return largest + math.log(shares @ np.exp(log_masses - largest))


def _set_slope(before: BallMass, ball: BallMass) -> None:
    """As in one call, a slope that is mostly an exact mass's error is left out."""
    run = math.log(ball.radius) - math.log(before.radius)
    rise = ball.log_mass - before.log_mass
    if not (math.isfinite(rise) and math.isfinite(run) and run != 0):
        return
    doubt = sum(each.log_mass - each.log_mass_lower for each in (before, ball))
    if ball.HasField("draws_inside") or doubt <= 0.01 * max(abs(run), abs(rise)):
        ball.slope = rise / run
