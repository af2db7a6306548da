"""SciPy's distributions as measures, held to SciPy's own distribution functions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import localmass as lm

LAWS = [
    stats.norm(),
    stats.norm(1, 2),
    stats.t(3, -1, scale=2),
    stats.t(df=np.inf, loc=1),
    stats.cauchy(scale=0.5, loc=2),
    stats.laplace(1, 3),
    stats.uniform(2, 3),
    stats.gamma(2.5, scale=3),
    stats.erlang(3, 0, 0.5),
    stats.chi2(5, scale=2),
    stats.invgamma(a=3, scale=2),
    stats.beta(2, b=5),
    stats.powerlaw(3),
    stats.lognorm(0.5, scale=3),
    stats.gibrat(scale=2),
    stats.expon(scale=4),
    stats.expon(4, 2),
    stats.halfnorm(scale=2),
    stats.halfnorm(-1, 2),
    stats.halfcauchy(scale=5),
    stats.halfcauchy(5),
    stats.loguniform(0.01, 10, scale=3),
    stats.reciprocal(1, 4),
    stats.truncnorm(-1, 2, loc=3, scale=0.5),
    stats.truncnorm(4, np.inf),
    stats.truncexpon(2, 1, 3),
    stats.norm([0, 1, 2], 3),
    stats.gamma([[1], [2]], scale=[1, 2, 3]),
    stats.uniform([0, 1], [2, 3]),
    stats.expon([0, 1], 2),
    stats.halfnorm(scale=[1, 2]),
    stats.truncnorm([[-1], [0]], 2, [0, 1, 2]),
]


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.dist.name)
def test_masses_are_scipys(client, law):
    center = law.ppf(0.3)
    radii = np.min(law.ppf(0.6) - center) * np.array([0.1, 1, 10])
    expected = [law.cdf(center + r) - law.cdf(center - r) for r in radii]
    found = client.coordinate_masses(law, radii, center=center).mass
    assert_allclose(found.reshape(-1, 3).T, np.reshape(expected, (3, -1)), rtol=1e-7)


def test_a_multivariate_normal_keeps_its_correlation(client):
    law = stats.multivariate_normal([1, -1], [[2, 0.9], [0.9, 1]])
    corners = law.cdf([[1, 1], [-1, -1], [1, -1], [-1, 1]])
    found = client.ball_mass(law, 1, norm="max")
    assert_allclose(found.mass, corners @ [1, 1, -1, -1], atol=2e-4)


def test_builders_take_distributions():
    assert lm.spike_and_slab(0.5, stats.norm(0, 2)) == lm.spike_and_slab(
        0.5, lm.normal(0, 2)
    )
    assert lm.truncated(stats.cauchy(), 0) == lm.truncated("cauchy(0, 1)", lower=0)


def test_a_dict_of_priors_follows_the_formulas_order(client):
    likelihood = lm.formula("-(a - b)^2 / 2", ["a", "b"])
    model = lm.posterior({"b": stats.norm(3, 1), "a": lm.normal(0, 1)}, likelihood)
    fit = client.analyze_model(model, laplace_only=True)
    assert fit.parameters == ["a", "b"]
    assert_allclose(fit.maximum_a_posteriori, [1, 2], atol=1e-6)
    with pytest.raises(ValueError, match="the parameters are"):
        lm.posterior({"a": stats.norm(), "c": stats.norm()}, likelihood)


def test_the_other_new_builders(client):
    half_t = client.ball_mass(lm.half_student_t(3, 2), 1)
    assert_allclose(half_t.mass, 2 * stats.t(3, 0, 2).cdf(1) - 1)
    coin = lm.mixture([1, 1], [lm.atom(0), lm.atom(1)])
    coins = lm.with_dimension(lm.independent(coin), 10)
    assert_allclose(client.ball_mass(coins, 0.1, norm="max").mass, 2.0**-10)


class Impostor(stats.rv_continuous):
    def _pdf(self, x):
        return np.exp(-2 * abs(x))


@pytest.mark.parametrize(
    ("law", "error", "says"),
    [
        (stats.logistic(), TypeError, r"no family .*logistic"),
        (stats.poisson(3), TypeError, r"no family .*poisson"),
        (stats.dirichlet([1, 2]), TypeError, r"no family .*dirichlet"),
        (Impostor(name="norm")(), TypeError, "no family"),
        (stats.norm, TypeError, "call it with its parameters"),
        (stats.gamma(2, 3), ValueError, "give a scale as scale="),
        (stats.beta(2, 3, scale=2), ValueError, "loc=0 and scale=1"),
        (stats.norm(0, 0), ValueError, "must be positive"),
        ({"a": stats.norm(), "b": [1, 2]}, TypeError, "the law of 'b' is list"),
    ],
)
def test_what_has_no_family_is_refused(client, law, error, says):
    with pytest.raises(error, match=says):
        client.ball_mass(law, 1)
