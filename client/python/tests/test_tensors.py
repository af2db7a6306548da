import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import localmass as lm
from localmass.v1.coordinate_masses_pb2 import ComputeCoordinateMassesRequest

random = np.random.default_rng(1)
LOC = {"fc.weight": random.normal(size=(3, 4)), "fc.bias": np.ones(3), "gain": 0.2}
SCALE = {"gain": 2, "fc.bias": 0.5, "fc.weight": random.uniform(0.5, 2, (3, 1))}


def normal_mass(loc, scale, radius):
    return special.ndtr((radius - loc) / scale) - special.ndtr((-radius - loc) / scale)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, ">f8", np.int8, bool])
def test_a_tensor_keeps_its_shape_whatever_its_type_and_strides(client, dtype):
    loc = np.arange(24).reshape(4, 3, 2).astype(dtype).T[:, ::-1]
    scale = np.array([3.0, 4, 5, 6])
    masses = client.coordinate_masses(lm.normal(loc, scale), 2)
    assert masses.log_mass.shape == (2, 3, 4)
    assert_allclose(masses.mass, normal_mass(loc.astype(float), scale, 2), rtol=1e-10)
    assert masses.draws_inside is None


def test_dicts_are_variables_and_several_radii_add_an_axis(client):
    masses = client.coordinate_masses(lm.normal(LOC, SCALE), [0.1, 1], center=0.5)
    assert list(masses.log_mass) == list(LOC)
    for name, loc in LOC.items():
        expected = [normal_mass(loc - 0.5, SCALE[name], r) for r in (0.1, 1)]
        assert masses.mass[name].shape == (*np.shape(loc), 2)
        assert_allclose(masses.mass[name], np.stack(expected, -1), rtol=1e-10)
        assert (masses.log_mass_lower[name] < masses.log_mass[name]).all()
        assert (masses.log_mass_upper[name] > masses.log_mass[name]).all()
        assert_array_equal(masses.mask(0.3)[name], np.stack(expected, -1) > 0.3)
    assert "fc.weight[0,2]" in repr(masses)


def test_a_center_may_have_the_shapes_of_the_measure(client):
    measure = lm.normal(LOC, 2)
    masses = client.coordinate_masses(measure, 1, center=LOC)
    assert_allclose(masses.mass["fc.weight"], np.full((3, 4), normal_mass(0, 2, 1)))
    ball = client.ball_mass(measure, [8], center=LOC)
    assert_allclose(ball.mass, stats.chi2.cdf(16, 16))


def test_a_scale_of_zero_is_an_atom(client):
    masses = client.coordinate_masses(lm.normal([0, 3, 50], [0, 0, 1]), 1)
    assert_allclose(masses.log_mass, [0, -np.inf, special.log_ndtr(-49)])
    assert masses.log_mass_upper[1] == masses.log_mass_lower[1] == -np.inf
    assert masses.mask(0.95).tolist() == [True, False, False]
    assert lm.normal(0, [1, 2]).HasField("normal")


def test_spikes_follow_the_slabs_names(client):
    weights = {"gain": 1, "fc.bias": [0, 0.5, 1], "fc.weight": 0.25}
    masses = client.coordinate_masses(lm.spike_and_slab(weights, lm.normal(LOC, 1)), 1)
    for name, weight in weights.items():
        slab = normal_mass(LOC[name], 1, 1)
        assert_allclose(masses.mass[name], slab + np.array(weight) * (1 - slab))


def test_a_gates_shape_is_shared(client):
    logit = LOC["fc.weight"]
    gates = lm.hard_concrete(logit, temperature=0.4, lower=-0.2, upper=1.3)
    shut = special.expit(0.4 * np.log(0.2 / 1.3) - logit)
    assert_allclose(client.coordinate_masses(gates, 1e-12).mass, shut, rtol=1e-9)


@pytest.mark.parametrize(("axis", "size"), [(0, 4), (1, 3), (-1, 3)])
def test_groups_are_rows_or_columns(client, axis, size):
    loc = LOC["fc.weight"]
    masses = client.coordinate_masses(lm.normal(loc, 1), 2, groups=axis)
    squares = (loc**2).sum(0 if axis else 1)
    assert_allclose(masses.mass, stats.ncx2.cdf(4, size, squares), rtol=1e-8)


def test_draws_give_each_parameters_rope_and_its_interval(client):
    run = {"b": np.random.default_rng(2).normal(size=(2000, 2, 3)) * [0.1, 0.5, 3]}
    masses = client.coordinate_masses(run, 1)
    inside = (abs(run["b"]) < 1).sum(0)
    assert_array_equal(masses.draws_inside["b"], inside)
    assert_allclose(masses.mass["b"], inside / 2000)
    # The middle column's interval straddles this threshold.
    threshold = masses.mass["b"][:, 1].min() - 1e-3
    assert masses.mask(threshold)["b"][:, 0].all()
    assert not masses.mask(threshold)["b"][:, 1:].all(0).any()


def test_names_that_do_not_cover_the_coordinates_are_refused(client):
    measure = lm.with_variables(lm.normal([0, 0, 0]), {"w": (2,)})
    with pytest.raises(lm.Error, match="variables"):
        client.coordinate_masses(measure, 1)
    request = ComputeCoordinateMassesRequest(measure=measure, radii=[1])
    assert client.run_batch([request])[0].code == "INVALID_ARGUMENT"


def test_a_batch_and_a_users_model_get_coordinate_masses(client):
    model = lm.log_density(lambda x: (-(x**2).sum(1) / 2, -x), None, {"w": (2,)})
    known, sampled, refused = client.run_batch(
        ComputeCoordinateMassesRequest(measure=measure, radii=[1])
        for measure in (lm.normal(LOC, 1), model, lm.normal(0, -1))
    )
    assert_allclose(known.mass["fc.bias"], [normal_mass(1, 1, 1)] * 3)
    assert refused.code == "INVALID_ARGUMENT"
    for masses in (sampled, client.coordinate_masses(model, 1)):
        assert_allclose(masses.mass["w"], [math.erf(0.5**0.5)] * 2, atol=0.02)


@pytest.mark.parametrize("form", ["covariance", "precision"])
def test_a_low_rank_matrix_is_the_dense_one(client, form):
    factor = np.random.default_rng(3).normal(size=(16, 2))
    middle = np.array([[1, 0.2], [0.2, 0.5]])
    diagonal = np.concatenate([np.ravel(each) ** 2 + 1 for each in LOC.values()])
    named = {name: np.square(each) + 1 for name, each in reversed(LOC.items())}
    dense = np.diag(diagonal) + factor @ middle @ factor.T
    low = lm.gaussian(LOC, **{form: lm.low_rank(named, factor, middle)})
    expected = client.ball_mass(lm.gaussian(LOC, **{form: dense}), [1, 5]).log_mass
    assert_allclose(client.ball_mass(low, [1, 5]).log_mass, expected, rtol=1e-9)
    variance = (dense if form == "covariance" else np.linalg.inv(dense))[-1, -1]
    gain = client.coordinate_masses(low, 1).mass["gain"]
    assert_allclose(gain, normal_mass(0.2, variance**0.5, 1))


def test_tensors_that_do_not_fit_are_named(client):
    with pytest.warns(lm.ReadWarning, match="fc.bias, gain"):
        assert len(lm.normal(LOC, {"fc.weight": 1}).variables) == 1
    for build, words in [
        (lambda: lm.normal(LOC, {"other": 1}), "no name has numbers"),
        (lambda: lm.normal(LOC, np.ones(16)), "a dict by name"),
        (lambda: lm.normal(np.ones((2, 3)), [1, 2]), "do not broadcast"),
        (lambda: lm.normal([0, 0], [[2, 1], [1, 3]]), "looks like a covariance"),
        (lambda: lm.normal(np.array([1j])), "imaginary"),
        (lambda: lm.gaussian([0, 0], covariance=lm.low_rank(1, [[1]] * 3)), "3 rows"),
        (lambda: client.coordinate_masses(lm.normal(), 1).mask(95), "between 0 and 1"),
    ]:
        with pytest.raises(ValueError, match=words):
            build()
    assert len(lm.normal(0, np.ones((2, 2))).normal.scale) == 4


def test_mixtures_and_products_keep_their_names(client):
    a, b = lm.normal({"a": [0.0]}, 0.1), lm.normal({"b": [1.0]}, 0.1)
    forward = lm.normal({"a": [0.0], "b": [1.0]}, 0.1)
    backward = lm.normal({"b": [1.0], "a": [0.0]}, 0.1)
    assert client.audit(lm.product([a, b]), backward).verdict == "kept"
    assert client.audit(lm.mixture([], [forward] * 2), backward).verdict == "kept"
    assert not lm.product([a, a]).variables
    with pytest.raises(ValueError, match="'b' at different coordinates"):
        lm.mixture([], [forward, backward])


def test_a_series_is_a_center_by_its_index(client):
    pandas = pytest.importorskip("pandas")
    values = np.random.default_rng(1).normal(np.arange(5), 0.05, (200, 5))
    table = pandas.DataFrame(values, columns=["w.1.1", "w.2.1", "w.1.2", "w.2.2", "s"])
    for center in (table.mean(), table.mean()[::-1]):
        masses = client.coordinate_masses(table, 0.5, center=center).mass
        assert masses["w"].tolist() == [[1, 1], [1, 1]]
        assert masses["s"] == 1
    with pytest.raises(ValueError, match="lacks some or all of 'w'"):
        client.coordinate_masses(table, 0.5, center=table.mean()[1:])
