"""Bayes factors, held to the closed forms of normal laws."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import localmass as lm
from localmass.v1.bayes_factor_pb2 import ComputeBayesFactorsRequest

PRIOR = stats.norm(0, 2)


def test_point_and_interval_nulls():
    posterior = stats.norm([0, 1.5], 0.3)
    point = lm.bayes_factor(PRIOR, posterior)
    assert_allclose(point.bayes_factor, PRIOR.pdf(0) / posterior.pdf(0), rtol=1e-6)
    assert point.evidence == ["moderate_for_null", "extreme_against_null"]

    def odds(law):
        return 1 / (law.cdf(0.7) - law.cdf(0.3)) - 1

    interval = lm.bayes_factor(PRIOR, posterior, 0.2, center=0.5)
    assert_allclose(interval.bayes_factor, odds(posterior) / odds(PRIOR), rtol=1e-6)


def test_priors_by_name_stretch_to_their_variables():
    posterior = lm.normal({"b": np.array([[0.1, 0.2], [0.3, 0.4]]), "a": 0.5}, 0.3)
    priors = {"a": stats.cauchy(0, 3), "b": PRIOR}
    densities = [PRIOR.pdf(0)] * 4 + [priors["a"].pdf(0)]
    expected = densities / stats.norm(np.arange(1, 6) / 10, 0.3).pdf(0)
    assert_allclose(lm.bayes_factor(priors, posterior).bayes_factor, expected, 1e-6)
    for prior in (priors, lm.normal({"a": 0, "b": np.zeros((2, 2))}, 2)):
        one = lm.bayes_factor(prior, posterior, select="b[1,0]")
        assert one.warnings == []
        assert_allclose(one.bayes_factor, expected[2:3], 1e-6)


def test_draws_far_from_the_null_give_a_bound_that_holds():
    random = np.random.default_rng(1)
    draws = {
        "near": random.normal(0.1, 0.1, 4000),
        "far": random.normal(0.6, 0.1, 4000),
    }
    frame = lm.bayes_factor(PRIOR, draws).to_dataframe()
    exact = PRIOR.logpdf(0) - stats.norm([0.1, 0.6], 0.1).logpdf(0)
    assert list(frame["name"]) == ["near", "far"]
    assert ((frame.log_lower <= exact) & (exact <= frame.log_upper)).all()
    assert frame.log_lower[1] > 0


def test_a_fit_holds_its_own_prior():
    data = {"y": [0.8, 1.4, 0.9, 1.3]}
    fit = lm.fit(data, formula="normal_lpdf(y, mu, 1)", prior=PRIOR)
    posterior = stats.norm(4.4 / 4.25, 4.25**-0.5)
    found = lm.bayes_factor(fit)
    assert found.name == ["mu"]
    exact = PRIOR.logpdf(0) - posterior.logpdf(0)
    assert_allclose(found.log_bayes_factor, exact, atol=0.02)
    [marginal] = fit.marginals
    expected = [*posterior.ppf([0.025, 0.975, 0.5]), posterior.sf(0)]
    assert_allclose([each.value for each in marginal], expected, atol=0.01)
    row = fit.to_dataframe().loc[0, list(lm.MarginalSummary._fields)]
    assert list(row) == [each.value for each in marginal]


def test_one_parameter_of_a_fit_keeps_its_prior():
    data = {"x": [-1, -1, 1, 1], "y": [0.1, -0.4, 1.5, 2.0]}
    exact = PRIOR.logpdf(0) - stats.norm(3.8 / 4.25, 4.25**-0.5).logpdf(0)
    for prior in (PRIOR, {"intercept": "normal(0, 9)", "x": PRIOR}):
        fit = lm.fit(data, response="y", family="gaussian", noise_scale=1, prior=prior)
        found = lm.bayes_factor(fit, select="x")
        assert found.name == ["x"]
        assert_allclose(found.log_bayes_factor, exact, atol=0.02)


def test_a_users_model_alone_and_in_a_batch(client):
    def log_density(points):
        return -((points[:, 0] - 2) ** 2) / 0.5, -(points - 2) / 0.25

    model = lm.log_density(log_density, None, ["x"])
    requests = [
        ComputeBayesFactorsRequest(prior=lm.normal(0, 2), posterior=posterior)
        for posterior in (model, lm.normal(2, 0.5), lm.normal(2, -1))
    ]
    *answers, failure = client.run_batch(requests)
    exact = PRIOR.logpdf(0) - stats.norm(2, 0.5).logpdf(0)
    for answer in (*answers, client.bayes_factors(PRIOR, model)):
        assert_allclose(answer.log_bayes_factor, exact, atol=0.02)
    assert failure.code == "INVALID_ARGUMENT"


def test_a_posterior_without_a_prior_is_refused():
    with pytest.raises(lm.Error, match="prior"):
        lm.bayes_factor(lm.normal(1, 1))


def test_only_an_approximations_draws_are_doubted(client):
    exact = np.random.default_rng(1).normal(0.1, 0.1, 2000)
    assert lm.bayes_factor(PRIOR, exact).warnings == []
    advi = {"x": exact, "log_p__": -(exact**2), "log_g__": -(exact**2)}
    for call in (lm.bayes_factor, client.bayes_factors):
        for draws in (pd.DataFrame(advi), lm.draws(exact, kind="resampled")):
            with pytest.warns(lm.ServiceWarning, match="ADVI"):
                found = call(PRIOR, draws)
            assert [each.code for each in found.warnings] == ["APPROXIMATE_DRAWS"]
            assert "\nThe draws seem to come from an approximation" in str(found)


def test_an_earlier_fit_serves_as_a_prior():
    model = {"formula": "normal_lpdf(y, mu, 1)"}
    first = lm.fit({"y": [0.8, 1.4, 0.1, 2.3]}, prior=PRIOR, **model)
    for prior in (first, {"mu": first}):
        second = lm.fit({"y": [0.9, -0.5, 2.1]}, prior=prior, **model)
        assert_allclose(second.posterior_mean, 7.1 / 7.25, atol=0.01)
    assert "mu ~ an earlier posterior" in str(lm.bayes_factor(second))
    assert lm.marginal(first, "mu").marginal.measure.HasField("posterior")


@pytest.mark.parametrize(
    ("prior", "text"),
    [
        (stats.t(3, 0, 2.5), "student_t(3, 0, 2.5)"),
        ("truncated(normal(scale=2), upper=5)",) * 2,
        ("mixture([1, 3], normal(0, 1), cauchy())",) * 2,
    ],
)
def test_priors_are_printed_in_the_short_form(prior, text):
    prior = lm.read(prior) if isinstance(prior, str) else prior
    data = {"y": [0.8, 1.4, 0.1, 2.3]}
    fit = lm.fit(data, formula="normal_lpdf(y, mu, 1)", prior=prior)
    assert text in str(fit)
    assert f"own prior is mu ~ {text}." in str(lm.bayes_factor(fit, select="mu"))
