import math
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import localmass as lm
from localmass.v1.ball_mass_pb2 import ComputeBallMassRequest
from localmass.v1.common_pb2 import Balls
from localmass.v1.mass_index_pb2 import EstimateMassIndexRequest


def phi(x):
    return (1 + math.erf(x / math.sqrt(2))) / 2


def test_arrays_go_in_and_come_out(client):
    radii = np.geomspace(0.01, 2, 5)
    mean = np.array([1, -2], dtype=np.float32)
    answer = client.ball_mass(
        lm.gaussian(mean, precision=4 * np.eye(2)), radii, center=mean
    )
    expected = -np.expm1(-2 * radii**2)
    assert_allclose(answer.mass, expected, rtol=1e-10)
    assert np.isnan(answer.slope[0])
    assert_allclose(
        answer.slope[1:], np.diff(np.log(expected)) / np.diff(np.log(radii)), rtol=1e-8
    )
    assert answer.method


@pytest.mark.parametrize(
    ("measure", "mass"),
    [
        (lm.normal(1, 2), phi(-0.25) - phi(-0.75)),
        (lm.laplace(0, 2), 1 - math.exp(-0.25)),
        (lm.cauchy(0, 2), 2 / math.pi * math.atan(0.25)),
        (lm.student_t(1, 0, 2), 2 / math.pi * math.atan(0.25)),
        (lm.log_normal(1, 2), phi((math.log(0.5) - 1) / 2)),
        (lm.uniform(0, 4), 0.125),
        (lm.gamma(1, 3), 1 - math.exp(-1.5)),
        (lm.beta(2, 1), 0.25),
        (lm.spike_and_slab(0.3, lm.uniform(1, 2)), 0.3),
        (lm.radial(0, 2, max_radius=2), 1 / 16),
        (lm.mixture([1, 3], [lm.atom(), lm.atom(1)]), 0.25),
        (lm.product([lm.uniform(0, 1), lm.uniform(0, 2)]), 0.125),
        (lm.with_dimension(lm.uniform(0, 1), 3), 0.125),
    ],
)
def test_each_builder_means_what_it_says(client, measure, mass):
    assert_allclose(client.ball_mass(measure, 0.5, norm="max").mass, [mass], rtol=1e-10)


def test_matrices_keep_their_orientation():
    factor = lm.gaussian([0, 0, 0], factor=np.arange(6).reshape(2, 3).T).gaussian.factor
    assert (factor.rows, factor.columns) == (3, 2)
    assert factor.values == [0, 3, 1, 4, 2, 5]


def test_mass_index(client):
    index = client.mass_index(lm.horseshoe(2), center=2)
    assert (index.regime, index.basis) == ("power_law", "derived")
    assert index.log_index == (1, 1, 1)
    assert client.mass_index(lm.hard_concrete(0)).regime == "atom"
    assert client.mass_index(lm.atom(1)).log_index is None

    log_radii = np.linspace(-60, -10, 30)
    index = client.mass_index_from_curve(log_radii, 3 * log_radii, dimension=6)
    assert index.power_index.value == pytest.approx(2)


def test_re_kl_bounds(client):
    answer = client.re_kl_bounds(lm.normal(0, 1), lm.normal(1, 2), np.inf, alpha=1)
    assert_allclose(answer.approximation_to_target.divergence, [2 - math.log(2)])
    assert_allclose(answer.target_to_approximation.divergence, [math.log(2) - 0.25])
    assert answer.order == "same"


def test_what_does_not_exist_is_nan(client):
    answer = client.re_kl_bounds(lm.uniform(1, 2), lm.uniform(3, 4), [0.5, 5])
    assert np.isnan(answer.log_mass_ratio[0])
    assert np.isnan(answer.approximation_to_target.normalized[0])
    assert answer.log_mass_ratio[1] == 0


def test_draws_go_in_directly(client):
    values = np.random.default_rng(1).normal(size=4000)
    answer = client.ball_mass(values, [1e-9, 1])
    assert answer.draws_inside.tolist() == [0, np.sum(np.abs(values) < 1)]
    assert np.isfinite(answer.log_mass_upper).all()

    bounds = client.re_kl_bounds(lm.normal(), values, 1)
    assert bounds.log_mass_ratio_lower < bounds.log_mass_ratio
    assert bounds.log_mass_ratio < bounds.log_mass_ratio_upper
    assert bounds.approximation_to_target.from_cells.tolist() == [True]


def test_an_audit_matches_names_and_finds_the_narrow_parameter(client):
    a, b, c, d = np.random.default_rng(2).normal(size=(4, 4000))
    audit = client.audit({"mu": a, "tau": b, "z": a}, {"tau": 0.3 * c, "mu": d})
    assert audit.verdict == "lost"
    assert audit.findings.name == ["tau", "mu"]
    assert audit.findings.verdict == ["lost", "kept"]
    assert audit.target_only == ["z"]


def test_an_audit_names_a_lost_correlation_and_counts_it_if_asked(client):
    a, b, c, d = np.random.default_rng(2).normal(size=(4, 4000))
    target = {"a": a, "b": 0.9 * a + np.sqrt(0.19) * b}
    # In this order, a chain would be worth nothing.
    fit = lm.draws({"a": np.sort(c), "b": d}, kind="independent")
    with pytest.warns(lm.ServiceWarning, match="DEPENDENCE_DIFFERS"):
        marginal = client.audit(target, fit)
        joint = client.audit(target, fit, joint=True, resolution=0.02)
    assert (marginal.verdict, joint.verdict) == ("kept", "lost")
    assert marginal.findings.diagnosis == ["within the factor"] * 2
    assert marginal.kept_down_to == marginal.findings.kept_down_to.max() < 0.1
    assert marginal.approximation_distinct_rows == 4000
    worst = joint.dependence.findings[0]
    assert worst.names == ["a", "b"]
    assert worst.test.log_mass_ratio.upper < -np.log(2)


def test_a_network_is_audited_and_pooled(client):
    network = lm.with_variables(lm.normal([0, 0, 3], 1), {"w": (1, 2), "b": ()})
    audit = client.audit(lm.normal(), network, 1, every_coordinate=True)
    assert [(v.name, v.kept, v.lost) for v in audit.variables] == [
        ("w", 2, 0),
        ("b", 0, 1),
    ]
    masses = [phi(1) - phi(-1)] * 2 + [phi(-2) - phi(-4)]
    assert_allclose(audit.findings.approximation.mass, masses)
    assert_allclose(client.ball_mass(lm.pooled(network), 1).mass, np.mean(masses))
    assert_allclose(client.ball_mass(lm.marginal(network, [2]), 1).mass, masses[2])


def test_warnings_are_raised_and_kept(client):
    with pytest.warns(lm.ServiceWarning, match="TOLERANCE_NOT_MET"):
        answer = client.ball_mass(lm.horseshoe(), 0.3, center=1, tolerance=1e-30)
    assert answer.warnings[0].code == "TOLERANCE_NOT_MET"


def test_errors_name_the_cause(client):
    with pytest.raises(lm.Error, match=r"scale\[1\] is -1") as raised:
        client.ball_mass(lm.normal(0, [1, -1]))
    assert pickle.loads(pickle.dumps(raised.value)).code == "INVALID_ARGUMENT"
    with pytest.raises(ValueError, match=r"scale has shape \(2, 2\)"):
        lm.normal(0, np.eye(2))
    with pytest.raises(ValueError, match="exactly one"):
        lm.gaussian([0])
    with pytest.raises(ValueError, match="norm"):
        client.ball_mass(lm.normal(), norm="l1")
    with pytest.raises(TypeError, match="not Measure"):
        client.run_batch([lm.normal()])


def test_a_large_batch_keeps_its_order_and_each_error(client):
    radii = np.linspace(0.001, 1, 300)
    requests = [
        ComputeBallMassRequest(measure=lm.uniform(0, 1), balls=Balls(radii=[r]))
        for r in radii
    ]
    *answers, error, index = client.run_batch(
        [
            *requests,
            ComputeBallMassRequest(),
            EstimateMassIndexRequest(measure=lm.atom()),
        ]
    )
    assert_allclose([answer.mass[0] for answer in answers], radii)
    assert error.code == "INVALID_ARGUMENT"
    assert index.regime == "atom"
    assert client.run_batch([]) == []


def test_the_manuals_examples_run():
    def examples(name):
        page = Path(__file__).resolve().parents[3] / "docs" / name
        return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)

    scope = {}
    exec(examples("python-measures.md")[0], scope)
    assert scope["comparison"].order == "thinner"
    exec(next(text for text in examples("python-models.md") if "design" in text), scope)
    assert_allclose(scope["fit"].maximum_likelihood, np.log([2, 3]))


def test_a_formula_and_a_regression_give_one_posterior(client):
    x, y = np.array([[1, 0.5], [1, -1], [1, 2]]), np.array([1, 0, 3])
    text = "normal_lpdf(y, a + b * x, 2)"
    written = lm.formula(text, ["a", "b"], {"x": x[:, 1], "y": y})
    masses = [
        client.ball_mass(lm.posterior(lm.normal(), [factor]), radii=[0.5]).log_mass
        for factor in (written, lm.regression("gaussian", x, y, noise_scale=2))
    ]
    assert_allclose(*masses, atol=0.01)
    with pytest.raises(ValueError, match="lengths"):
        lm.formula(text, ["a", "b"], {"x": [1], "y": y})


def test_walls_and_powers_shape_a_posterior(client):
    factors = [lm.half_space(1), lm.inequality("2 - beta", "beta"), lm.power_log(0, 2)]
    answer = client.ball_mass(lm.posterior(lm.uniform(-5, 5), factors), radii=[1])
    assert_allclose(answer.mass, 1 / 8)
