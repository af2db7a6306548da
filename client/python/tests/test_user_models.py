import gc
import io
import math
import os
import pickle
import signal
import sys
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import localmass as lm
from localmass import _progress
from localmass.v1.ball_mass_pb2 import ComputeBallMassRequest
from localmass.v1.common_pb2 import Balls

pytestmark = pytest.mark.filterwarnings("ignore::localmass.ServiceWarning")

MEANS = np.array([0.0, 1.0, -2.0])
START = MEANS + 0.5 * np.random.default_rng(1).normal(size=(200, 3))


def normal_below(x):
    return math.erfc(-x / math.sqrt(2)) / 2


def three_normals(points):
    return -0.5 * ((points - MEANS) ** 2).sum(1), MEANS - points


def gamma_and_normal(points):
    """The first is gamma(2, 1), whose mass below r is 1 - (1 + r) exp(-r)."""
    rate, shift = points.T
    assert (rate >= 0).all()
    return np.log(rate) - rate - shift**2 / 2, np.stack([1 / rate - 1, -shift], 1)


def first_of(function):
    return lm.marginal(lm.log_density(function, START), [0])


def far_mass(client, function, **options):
    return client.ball_mass(first_of(function), 1, center=8, **options).log_mass[0]


FAR_MASS = math.log(normal_below(-7) - normal_below(-9))


def test_a_mass_far_beyond_the_start(client):
    answer = client.ball_mass(first_of(three_normals), 1, center=8)
    assert_allclose(answer.log_mass, [FAR_MASS], atol=0.02)
    assert answer.undetermined.tolist() == [False]


def test_a_client_that_sat_idle_past_its_pings_reconnects():
    with lm.LocalServer() as server, lm.Client(server.address, keepalive=1) as idle:
        idle.check_health()
        time.sleep(3.7)
        assert far_mass(idle, three_normals) == pytest.approx(FAR_MASS, abs=0.02)


def test_bounds_need_no_jacobian_and_give_an_index(client):
    start = {"shift": START[:, 0], "rate": np.exp(START[:, 1])}
    model = lm.log_density(gamma_and_normal, start, ["rate", "shift"], {"rate": 0})
    rate, radii = lm.marginal(model, "rate"), np.array([1e-4, 1])
    expected = -np.expm1(-radii) - radii * np.exp(-radii)
    assert_allclose(client.ball_mass(rate, radii).mass, expected, rtol=0.02)
    assert client.mass_index(rate).exponent.value == pytest.approx(2, abs=0.02)


def test_a_contrast_by_name_gives_a_far_density_ratio(client):
    model = lm.log_density(three_normals, None, {"a": (), "b": (2,)})
    difference = lm.contrast(model, {"b[0]": 1, "b[1]": -1})
    assert difference["contrast"].weights == [0, 1, -1]
    scale = math.sqrt(2)
    answer = client.re_kl_bounds(difference, lm.normal(0, scale), 0.1, center=-5)
    assert answer.log_density_ratio.value == pytest.approx((64 - 25) / 4, abs=0.02)


def test_a_contrast_of_draws(client):
    difference = lm.contrast(lm.draws(START), [1, -1, 0])
    inside = np.abs(START[:, 0] - START[:, 1]) < 1
    assert client.ball_mass(difference, 1).draws_inside == inside.sum()


def test_an_audit_goes_by_name_and_returns_corrected_draws(client):
    noise = np.random.default_rng(2).normal(size=(4000, 3))
    fit = {"b": MEANS[1:] + [1, 0.2] * noise[:, 1:], "a": noise[:, 0]}
    model = lm.log_density(three_normals, None, {"a": (), "b": (2,)})
    audit = client.audit(model, fit, every_coordinate=True, corrected_draws=True)
    assert audit.findings.name == ["a", "b[0]", "b[1]"]
    assert audit.findings.verdict == ["kept", "kept", "lost"]

    corrected = audit.corrected_draws
    assert_allclose(corrected.weights @ corrected.values, MEANS, atol=0.1)
    spread = corrected.weights @ (corrected.variables["b"] - MEANS[1:]) ** 2
    assert_allclose(spread, 1, atol=0.1)
    assert client.audit(corrected.measure, fit).findings.name[0] == "b[1]"

    for part in (lm.marginal(model, [2]), lm.marginal(model, "b[1]")):
        alone = client.audit(part, fit)
        assert (alone.verdict, alone.findings.name) == ("lost", ["b[1]"])
        assert alone.corrected_draws is None


def test_a_batch_holds_several_models(client):
    def shifted(points):
        return three_normals(points - 1)

    measures = [first_of(three_normals), first_of(shifted), lm.normal(2, 1)]
    *answers, error = client.run_batch(
        [ComputeBallMassRequest(measure=m, balls=Balls(radii=[1])) for m in measures]
        + [ComputeBallMassRequest()]
    )
    expected = [normal_below(1 - mean) - normal_below(-1 - mean) for mean in range(3)]
    assert_allclose([answer.mass[0] for answer in answers], expected, rtol=0.02)
    assert error.code == "INVALID_ARGUMENT"


def test_a_request_does_not_keep_a_model_alive(client):
    request = ComputeBallMassRequest(measure=first_of(three_normals))
    gc.collect()
    with pytest.raises(ValueError, match="function is gone"):
        client.run_batch([request])


def test_a_pickled_model_works(client):
    saved = pickle.dumps(first_of(three_normals))
    gc.collect()
    answer = client.ball_mass(pickle.loads(saved), 1, center=8)
    assert answer.log_mass[0] == far_mass(client, three_normals)


def test_the_function_may_change_and_keep_its_points(client):
    kept = []

    def careless(points):
        assert threading.current_thread() is threading.main_thread()
        points -= MEANS
        kept.append((points, points.copy()))
        return -0.5 * (points**2).sum(1), -points

    assert far_mass(client, careless) == far_mass(client, three_normals)
    assert_array_equal(*map(np.concatenate, zip(*kept, strict=True)))


@pytest.mark.parametrize(
    "error",
    [ZeroDivisionError("mine"), StopIteration(), lm.Error("UNAVAILABLE", "mine")],
)
def test_an_exception_arrives_as_itself(client, error):
    calls = []

    def fails_later(points):
        calls.append(len(points))
        if len(calls) == 5:
            raise error
        return three_normals(points)

    with pytest.raises(type(error)) as raised:
        far_mass(client, fails_later)
    assert raised.value is error
    assert len(calls) == 5


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda x: three_normals(x)[0], "must return a pair"),
        (lambda x: (0.0, -x), r"log densities of shape \(\) for points"),
        (lambda x: (x[:, 0], x[:, :2]), r"gradients of shape \(\d+, 2\) for points"),
        (lambda x: (x[:, 0], None), "gradients of type object"),
        (lambda x: (x[:, 0] + 0j, x), "must be real"),
    ],
)
def test_a_result_of_the_wrong_shape_is_explained(client, function, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        far_mass(client, function)


def test_a_wrong_gradient_is_named(client):
    def wrong(points):
        values, gradients = three_normals(points)
        return values, gradients * [1, 1, 3]

    model = lm.log_density(wrong, START, ["a", "b", "slope"])
    with pytest.raises(lm.Error, match=r"gradient.*slope|slope.*gradient"):
        client.ball_mass(lm.marginal(model, "a"), 1)


def test_what_single_precision_cannot_reach_is_undetermined(client):
    def funnel(points):
        scale, effect = points.astype(np.float32).T
        z = (effect - 1) / scale
        by_scale = (z**2 - 1) / scale - scale
        values = -(scale**2 + z**2) / 2 - np.log(scale)
        return values, np.stack([by_scale, -z / scale], 1)

    model = lm.log_density(funnel, np.exp(START[:, :2]), lower=[0, None])
    radii = np.array([0.1, 1e-30])
    with pytest.warns(lm.ServiceWarning, match="UNDETERMINED"):
        answer = client.ball_mass(lm.marginal(model, [0]), radii)
    assert answer.undetermined.tolist() == [False, True]
    assert answer.mass[0] == pytest.approx(2 * normal_below(0.1) - 1, rel=0.02)


def test_bad_arguments_are_named():
    shapes = {"a": (), "b": (2,)}
    model = lm.log_density(three_normals, START, shapes)
    for make, complaint in [
        (lambda: lm.log_density(three_normals, None), "give start or variables"),
        (lambda: lm.log_density(three_normals, lm.normal()), "it must be draws"),
        (lambda: lm.log_density(three_normals, START, ["a", "a"]), "two variables"),
        (lambda: lm.log_density(three_normals, START, shapes, {"c": 0}), "names 'c'"),
        (lambda: lm.log_density(three_normals, None, shapes, {"b": MEANS}), "shape"),
        (lambda: lm.marginal(model, ["c"]), "no variable 'c'"),
        (lambda: lm.marginal(model, ["a", 1]), "not both"),
        (lambda: lm.marginal(lm.normal(), "a"), "has no names"),
        (lambda: lm.contrast(model, {"b": MEANS}), "2 elements, but 3 weights"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            make()


def process_of(server):
    _, _, (process,), _ = server._stop.peek()
    return process


def kill(server):
    """Closing would let the call finish."""
    process_of(server).kill()
    process_of(server).wait()


def test_a_call_starts_again_elsewhere_when_its_replica_dies(client):
    calls = []

    def kills_its_replica(points):
        calls.append(points)
        if len(calls) == 20:
            process_of(spare).send_signal(signal.SIGCONT)
            kill(doomed)
        return three_normals(points)

    with (
        lm.LocalServer() as doomed,
        lm.LocalServer() as spare,
        lm.Client(f"ipv4:{doomed.address},{spare.address}") as both,
    ):
        # While it is stopped, the call can only go to the other.
        process_of(spare).send_signal(signal.SIGSTOP)
        try:
            answer = far_mass(both, kills_its_replica)
        finally:
            kill(spare)
    assert answer == far_mass(client, three_normals)
    assert_array_equal(calls[20], calls[0])


@pytest.mark.parametrize("dies_first", [False, True])
def test_starting_again_has_an_end(dies_first):
    def kills_the_only_replica(points):
        kill(server)
        return three_normals(points)

    with lm.LocalServer() as server, lm.Client(server.address) as client:
        client.check_health()
        if dies_first:
            kill(server)
        with pytest.raises(lm.Error, match="UNAVAILABLE"):
            far_mass(client, kills_the_only_replica)


def test_the_timeout_covers_the_function(client):
    def slow(points):
        threading.Event().wait(0.05)
        return three_normals(points)

    with pytest.raises(lm.Error, match="DEADLINE_EXCEEDED"):
        far_mass(client, slow, timeout=0.2)


def test_ctrl_c_cancels_the_stream():
    def interrupted(points):
        os.kill(os.getpid(), signal.SIGINT)
        return three_normals(points)

    # A shell starts a background job with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with lm.LocalServer() as server, lm.Client(server.address) as client:
        with pytest.raises(KeyboardInterrupt) as raised:
            far_mass(client, interrupted)
        signal.signal(signal.SIGINT, before)
        # As at a prompt, the traceback keeps the stream from being collected.
        [stream] = [
            e.locals["stream"] for e in raised.traceback if "stream" in e.locals
        ]
        assert stream.cancelled()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(client, monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    far_mass(client, three_normals)
    if is_terminal:
        assert "gradients" in screen.getvalue()
        assert screen.getvalue().endswith(" \r")
    else:
        assert screen.getvalue() == ""
