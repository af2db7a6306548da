"""Calls in very small parts, held to the answers of single calls."""

import contextlib
import dataclasses
import subprocess
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import localmass as lm
from localmass import _channel, _draws, _parameters, _parts, _read

pytestmark = pytest.mark.filterwarnings("ignore::localmass.ServiceWarning")

random = np.random.default_rng(1)
SHAPES = {"conv": (3, 2, 4), "gain": (), "bias": (5,), "fc": (6, 3)}
LOC = {name: random.normal(size=shape) for name, shape in SHAPES.items()}
SCALE = {name: random.lognormal(-0.5, 1, shape) for name, shape in SHAPES.items()}
FACTOR = random.normal(size=(48, 2))
RUN = {name: random.normal(size=(400, *shape)) for name, shape in SHAPES.items()}
OTHER_RUN = {
    name: SCALE[name] * random.normal(size=(500, *SHAPES[name]))
    for name in reversed(SHAPES)
}
MEASURES = {
    "normal": lambda: lm.normal(LOC, SCALE),
    "atoms": lambda: lm.normal(LOC, {**SCALE, "bias": 0}),
    "spikes": lambda: lm.spike_and_slab(0.3, lm.laplace(LOC, SCALE)),
    "gates": lambda: lm.hard_concrete(LOC, SCALE, temperature=0.4),
    "low rank": lambda: lm.gaussian(LOC, covariance=lm.low_rank(SCALE, FACTOR)),
    "mixture": lambda: lm.with_variables(
        lm.mixture([1, 3], [lm.normal(LOC, SCALE), lm.normal(LOC, 2)]), SHAPES
    ),
    "product": lambda: lm.with_variables(
        lm.product([lm.cauchy(LOC["conv"]), lm.with_dimension(lm.laplace(), 24)]),
        SHAPES,
    ),
    "draws": lambda: lm.draws(OTHER_RUN),
    "weighted": lambda: lm.draws(RUN, log_weights=RUN["gain"] / 3, kind="independent"),
    "marginal": lambda: lm.marginal(lm.draws(OTHER_RUN), list(SHAPES)),
}


@contextlib.contextmanager
def small_parts(coordinates=7, keep_arrays=False):
    """Checks that the calls inside it were cut."""
    calls = []
    start = _channel.Connection.start

    def counted(self, *arguments):
        calls.append(arguments)
        return start(self, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_channel.Connection, "start", counted)
        patch.setattr(_parts.Load, "is_large", lambda _: True)
        patch.setattr(_parts.Load, "fits_in_one_call", lambda _: False)
        patch.setattr(_parts.Load, "coordinates_in_part", lambda _: coordinates)
        if keep_arrays:
            patch.setattr(_parameters, "NUMBERS_IN_ONE_CALL", 0)
            patch.setattr(_draws, "NUMBERS_IN_A_REQUEST", 0)
        yield
    assert len(calls) > 2


def assert_same(found, expected, path="answer"):
    if dataclasses.is_dataclass(expected):
        names = [field.name for field in dataclasses.fields(expected)]
        found, expected = ({n: getattr(x, n) for n in names} for x in (found, expected))
    if isinstance(expected, dict):
        assert list(found) == list(expected), path
        for key in expected:
            assert_same(found[key], expected[key], f"{path}.{key}")
    elif isinstance(expected, list | tuple):
        assert len(found) == len(expected), path
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, path)
    elif isinstance(expected, np.ndarray | float):
        assert np.shape(found) == np.shape(expected), path
        assert_allclose(found, expected, rtol=1e-9, err_msg=path)
    else:
        assert str(found) == str(expected), path


def assert_same_audit(found, expected):
    def marginals(audit):
        notes = sorted(str(w) for w in audit.warnings if "DEPENDENCE" not in w.code)
        return dataclasses.replace(audit, dependence=None, warnings=notes)

    assert_same(marginals(found), marginals(expected))


@pytest.mark.parametrize("keep_arrays", [False, True])
@pytest.mark.parametrize("groups", [None, 0, 1, -1])
@pytest.mark.parametrize("kind", MEASURES)
def test_coordinate_masses(client, kind, groups, keep_arrays):
    norm = "max" if kind in ("spikes", "gates", "product") else "euclidean"

    def call():
        masses = client.coordinate_masses(
            MEASURES[kind](), [1, 3], center=SCALE, groups=groups, norm=norm
        )
        return masses.log_mass, masses.log_mass_lower, masses.draws_inside

    with small_parts(keep_arrays=keep_arrays):
        found = call()
    assert_same(found, call())


@pytest.mark.parametrize("kind", MEASURES)
@pytest.mark.parametrize(
    "options",
    [{"max_findings": 5}, {"radius": SCALE, "center": LOC, "every_coordinate": True}],
)
def test_audits_against_a_prior(client, kind, options):
    with small_parts(keep_arrays=True):
        found = client.audit(lm.normal(), MEASURES[kind](), **options)
    assert_same_audit(found, client.audit(lm.normal(), MEASURES[kind](), **options))


def test_an_audit_of_draws_says_that_it_skipped_the_dependence(client):
    with small_parts():
        found = client.audit(RUN, OTHER_RUN)
    assert_same_audit(found, client.audit(RUN, OTHER_RUN))
    assert found.verdict == "lost"
    assert found.dependence.verdict is None
    assert "parts" in found.dependence.method


def test_unshared_variables_are_listed(client):
    target = lm.normal({"first": np.ones((4, 4)), **LOC}, 1)
    approximation = lm.normal(0, {"fc": SCALE["fc"], "last": 1, "conv": SCALE["conv"]})
    with small_parts():
        found = client.audit(target, approximation)
    assert_same_audit(found, client.audit(target, approximation))
    assert found.target_only == ["first", "gain", "bias"]


def labelled(measure, **labels):
    for variable in measure.variables:
        variable.labels.extend(labels.get(variable.name, []))
    return measure


def test_the_server_pairs_labelled_elements(client):
    scales = np.geomspace(0.05, 20, 12)
    letters = [f"site[{letter}]" for letter in "abcdefghijklmnop"]
    target = labelled(
        lm.normal({"lone": np.ones(9), "site": np.zeros(14), **LOC}, 1),
        site=letters[:14],
        bias=[f"bias.{i}" for i in range(1, 6)],
    )
    approximation = labelled(
        lm.normal(0, {**SCALE, "site": scales}),
        site=letters[:3:-1],
        bias=[f"bias[{i}]" for i in (3, 1, 2, 5, 4)],
    )
    with small_parts():
        found = client.audit(target, approximation, every_coordinate=True)
    assert_same_audit(found, client.audit(target, approximation, every_coordinate=True))
    assert found.findings.label[0] == "site[e]"
    assert found.approximation_only == ["site[p]", "site[o]"]


@pytest.mark.parametrize("kind", ["normal", "atoms", "spikes", "low rank", "product"])
def test_pools(client, kind):
    radii = [1e-200, 0.1, 3, 150, np.inf]
    expected = client.ball_mass(lm.pooled(MEASURES[kind]()), radii)
    with small_parts(keep_arrays=True):
        found = client.ball_mass(lm.pooled(MEASURES[kind]()), radii)
        assert len(client.ball_mass(lm.pooled(MEASURES[kind]())).radius) == 12
    assert_allclose(found.log_mass, expected.log_mass, rtol=1e-9)
    assert_allclose(found.slope[:3], expected.slope[:3], rtol=1e-8)
    assert (found.log_mass_lower <= expected.log_mass).all()
    assert (found.log_mass_upper >= expected.log_mass).all()


def test_a_pool_of_draws_says_that_its_interval_is_the_parts_mean(client):
    pool = lm.pooled(lm.draws(OTHER_RUN))
    expected = client.ball_mass(pool, [0.5])
    with small_parts():
        found = client.ball_mass(pool, [0.5])
    assert_allclose(found.mass, expected.mass)
    assert found.draws_inside == expected.draws_inside
    assert found.log_mass_lower < expected.log_mass_lower
    assert [warning.code for warning in found.warnings] == ["POOLED_IN_PARTS"]


def test_faults_are_placed(client):
    with small_parts(5):
        with pytest.raises(lm.Error, match=r"coordinate 15, .*scale\[2\] is -1"):
            client.coordinate_masses(lm.normal(0, [1] * 17 + [-1] * 3), 1)
        with pytest.raises(lm.Error, match="center has 3 values"):
            client.coordinate_masses(lm.normal(LOC), 1, center=[1, 2, 3])
        with pytest.raises(lm.Error, match=r'"fc" the shape \[3,6\]'):
            client.audit(lm.normal(LOC), lm.normal({"fc": LOC["fc"].T}))
        with pytest.raises(lm.Error, match="DEADLINE_EXCEEDED"):
            client.coordinate_masses(lm.normal(LOC), 1, timeout=0)


def test_a_large_measure_is_never_held_whole(client):
    loc = np.broadcast_to(np.float32([0, 1, 2]), (2_000_000, 3))
    tracemalloc.start()
    try:
        measure = lm.normal({"w": loc}, 1)
        pool = client.ball_mass(lm.pooled(measure), [1])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert repr(measure) == "LargeMeasure(6,000,000 coordinates)"
    assert peak < 8 * loc.size
    small = client.ball_mass(lm.pooled(lm.normal([0, 1, 2])), [1])
    assert_allclose(pool.mass, small.mass)
    picked = client.coordinate_masses(lm.marginal(measure, [5_999_999, 0]), 1)
    assert_allclose(picked.mass, client.coordinate_masses(lm.normal([2, 0]), 1).mass)


def test_a_large_file_is_not_parsed(client, tmp_path, monkeypatch):
    path = tmp_path / "run.csv"
    np.savetxt(path, RUN["bias"], delimiter=",", header="a,b,c,d,e", comments="")
    expected = lm.read(path)
    monkeypatch.setattr(_read, "NUMBERS_IN_A_REQUEST", 100)
    assert lm.read(path).message() == expected


def test_parts_outlive_a_replica_that_is_killed(client, monkeypatch):
    measure = lm.normal(np.random.default_rng(2).normal(size=60_000), 1)
    expected = client.coordinate_masses(measure, 1)
    command = ["localmass-server", "--listen=127.0.0.1:0", "--log-level=off"]
    with contextlib.ExitStack() as stack:
        replicas = []
        for _ in range(3):
            replica = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            stack.enter_context(replica)
            stack.callback(replica.kill)
            replicas.append(replica)
        addresses = [each.stdout.readline().split()[-1] for each in replicas]
        landed = []

        def kill_on_the_way(_, coordinates):
            landed.append(coordinates)
            if len(landed) == 20:
                replicas[0].kill()

        monkeypatch.setattr(_parts.Progress, "add", kill_on_the_way)
        with lm.Client("ipv4:" + ",".join(addresses)) as spread, small_parts(1000):
            found = spread.coordinate_masses(measure, 1, timeout=60)
        assert replicas[0].wait() < 0
    assert len(landed) == 60
    assert_array_equal(found.log_mass, expected.log_mass)
