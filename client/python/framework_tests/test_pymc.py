import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
import references
from references import CONCENTRATION, EFFECTS, ERRORS
from scipy import stats

import localmass as lm

pytestmark = pytest.mark.filterwarnings("ignore::localmass.ServiceWarning")

SCHOOLS = ["Choate", "Deerfield", "Andover", "Exeter", "E", "F", "St. Paul's", "G, H"]


def schools():
    with pm.Model(coords={"school": SCHOOLS}) as model:
        mu = pm.Normal("mu", 0, 5)
        tau = pm.HalfCauchy("tau", 5)
        theta = pm.Normal("theta", mu, tau, dims="school")
        pm.Deterministic("gain", theta - mu, dims="school")
        pm.Normal("y", theta, pm.floatX(ERRORS), observed=EFFECTS, dims="school")
    return model


def test_eight_schools(client):
    with schools():
        references.check_schools(client, lm.from_pymc())


def test_advi_is_audited_with_its_labels(client):
    with schools() as model:
        fit = pm.fit(20_000, random_seed=1, progressbar=False)
        idata = fit.sample(2000, random_seed=1)
    shuffled = idata.isel(school=slice(None, None, -1))
    audit = references.check_audit_of_schools(client, lm.from_pymc(model), shuffled)
    assert [each.name for each in audit.variables] == ["mu", "tau", "theta", "gain"]
    assert audit.findings.label[2] == "theta[Choate]"
    assert audit.approximation_only == []


def test_single_precision(client):
    with pytensor.config.change_flags(floatX="float32"):
        model = lm.from_pymc(schools())
    references.check_single_precision(client, model)


def test_a_simplex(client):
    with pm.Model() as model:
        pm.Dirichlet("share", CONCENTRATION)
    references.check_simplex(client, lambda s: lm.from_pymc(model, s), ["share"])


def test_the_free_energy_has_every_constant(client):
    with pm.Model():
        share = pm.Dirichlet("share", CONCENTRATION)
        pm.Multinomial(
            "counts", sum(references.COUNTS), share, observed=references.COUNTS
        )
        pm.TruncatedNormal("bounded", 1, 2, lower=0)
        references.check_free_energy(client, lm.from_pymc())


def test_a_bound_that_is_another_parameter(client):
    with pm.Model() as model:
        top = pm.Gamma("top", 2, 1)
        pm.Uniform("below", 0, top)
    start = pm.sample_prior_predictive(200, model, random_seed=1).prior
    answer = client.ball_mass(lm.marginal(lm.from_pymc(model, start), "below"), 1)
    assert answer.mass[0] == pytest.approx(stats.expon.cdf(1), rel=0.05)


def test_an_angle(client):
    with pm.Model():
        pm.VonMises("angle", 3, 2)
        answer = client.ball_mass(lm.from_pymc(), 0.1, center=-3)
    ends = stats.vonmises(2).cdf(np.array([-3.1, -2.9]) - 3 + 2 * np.pi)
    assert not answer.undetermined[0]
    assert answer.mass[0] == pytest.approx(ends[1] - ends[0], rel=0.02)


def test_names_are_those_of_the_models_own_draws():
    coords = {"day": pd.date_range("2020-02-28", periods=3), "rank": [3, 1]}
    with pm.Model(coords=coords) as model:
        pm.Normal("a", dims=("day", "rank"))
        pm.Normal("b", shape=(2, 1))
        prior = pm.sample_prior_predictive(5, random_seed=1)
    drawn = lm.draws(prior, group="prior", select=["a", "b"])
    assert list(lm.from_pymc(model)["variables"]) == list(drawn.variables)


def test_deterministics_that_are_random_or_too_large_are_left_out():
    with pm.Model() as model:
        slope = pm.Normal("slope")
        pm.Deterministic("fitted", slope * np.arange(30_000))
        pm.Deterministic("predicted", pm.Normal.dist(slope))
        pm.Deterministic("twice", 2 * slope)
    with pytest.warns(lm.ReadWarning, match="fitted"):
        assert repr(lm.from_pymc(model)) == "UserModel(slope, twice)"


def test_what_has_no_gradient_is_refused():
    with pm.Model(), pytest.raises(ValueError, match=r"discrete.*: switch;"):
        pm.Normal("x", pm.Bernoulli("switch", 0.5))
        lm.from_pymc()
    with pm.Model(), pytest.raises(ValueError, match="Minibatch"):
        some = pm.Minibatch(EFFECTS, batch_size=2)
        pm.Normal("y", pm.Normal("x"), observed=some, total_size=8)
        lm.from_pymc()


def test_one_line_calls_on_a_run_and_its_file(tmp_path):
    observed = np.array([0.8, 1.4, -0.3, 0.3])
    with pm.Model(coords={"school": SCHOOLS[:2]}) as model:
        effect = pm.Normal("effect", 0, 2, dims="school")
        pm.Normal("y", effect[[0, 0, 1, 1]], 1, observed=observed)
        # The chains are forked, after this process has made calls.
        lm.mass(stats.norm(), 1)
        idata = pm.sample(chains=2, cores=2, random_seed=1, progressbar=False)
    exact = stats.norm(observed.reshape(2, 2).sum(1) / 2.25, 2.25**-0.5)
    expected = stats.norm(0, 2).logpdf(0) - exact.logpdf(0)
    file = tmp_path / "run.nc"
    idata.to_netcdf(file)
    for posterior in (idata, file):
        factors = lm.bayes_factor({"effect": stats.norm(0, 2)}, posterior)
        assert factors.label == ["effect[Choate]", "effect[Deerfield]"]
        assert ((factors.log_lower < expected) & (expected < factors.log_upper)).all()
    assert "effect[Choate]" in str(lm.audit(file, idata))
    table = lm.fit(lm.from_pymc(model)).to_dataframe()
    assert list(table["name"]) == factors.label
    np.testing.assert_allclose(table.upper, exact.ppf(0.975), atol=0.05)
