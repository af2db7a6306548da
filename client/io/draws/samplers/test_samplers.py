"""Runs the real programs, and reads what they write. See `make samplers-test`.

The expected values are those that each program's own library gives.
"""

import subprocess
from pathlib import Path

import arviz
import cmdstanpy
import emcee
import getdist
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import xarray as xr

import localmass as lm

pytestmark = pytest.mark.filterwarnings(
    "ignore::localmass.ReadWarning", "ignore::localmass.ServiceWarning"
)

HERE = Path(__file__).parent
PARAMETERS = ["mu", "theta", "B"]
MEANS = [-10, 10, 20, 30, 110, 120, 130, 210, 220, 230]


@pytest.fixture(scope="module")
def client():
    with lm.LocalServer() as server, lm.Client(server.address) as client:
        yield client


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    source = tmp_path_factory.mktemp("model") / "groups.stan"
    source.write_text((HERE / "groups.stan").read_text())
    return cmdstanpy.CmdStanModel(stan_file=source, cpp_options={"O": 0})


@pytest.fixture(scope="module")
def nuts(model):
    return model.sample(chains=3, seed=1, save_warmup=True, show_progress=False)


@pytest.fixture(scope="module")
def labelled(nuts):
    return arviz.from_cmdstanpy(
        nuts_without_draw(nuts),
        coords={"school": ["Phillips", "Choate", "St. Paul's"], "year": [1, 2]},
        dims={"theta": ["school"], "B": ["year", "school"]},
    )


def nuts_without_draw(nuts):
    """xarray cannot have a variable called draw, so this is a copy without it."""
    paths = []
    for name in nuts.runset.csv_files:
        paths.append(name + ".renamed.csv")
        Path(paths[-1]).write_text(Path(name).read_text().replace(",draw,", ",coin,"))
    return cmdstanpy.from_csv(paths)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def matrix(measure):
    values = measure.draws.values
    return np.reshape(values.values, (values.rows, values.columns))


def parameters_of(fit, **options):
    variables = [fit.stan_variable(name, **options) for name in PARAMETERS]
    return np.hstack([each.reshape(len(each), -1) for each in variables])


def assert_same_draws(client, target, approximation, elements=10):
    """One ball around each element's own mean holds the same mass on both sides."""
    target = target if isinstance(target, lm.Measure) else lm.draws(target)
    center = matrix(target).mean(axis=0)
    audit = client.audit(
        target, approximation, 0.7, center=center, every_coordinate=True
    )
    assert len(audit.findings.name) == elements
    assert audit.findings.target.mass.min() > 0.4
    assert audit.findings.approximation.mass == pytest.approx(
        audit.findings.target.mass
    )


def test_chains_apart_and_joined_with_cat(nuts):
    files = nuts.runset.csv_files
    Path("all.csv").write_text("".join(Path(name).read_text() for name in files))
    whole = lm.read("all.csv")
    assert whole == lm.read(Path(files[0]).parent / "groups-*_[123].csv")
    assert whole.draws.chain_lengths == [1000] * 3
    assert [each.name for each in whole.variables][3:] == ["draw", "z.real", "z.imag"]
    assert (matrix(whole)[:, :10] == parameters_of(nuts)).all()
    assert (matrix(lm.read("all.csv", select="z")) == parameters_of(nuts)[:, :2]).all()


def test_each_kind_of_fit_is_its_files(model, nuts):
    advi = model.variational(seed=1, require_converged=False)
    laplace = model.laplace_sample(seed=1)
    pathfinder = model.pathfinder(seed=1)
    unresampled = model.pathfinder(seed=1, psis_resample=False)
    pattern = Path(nuts.runset.csv_files[0]).parent / "groups-*_[123].csv"
    for fit, argument, options in [
        (nuts, pattern, {}),
        (advi, advi.runset.csv_files[0], {"mean": False}),
        (laplace, laplace._runset.csv_files[0], {}),
        (pathfinder, pathfinder._runset.csv_files[0], {}),
        (unresampled, unresampled._runset.csv_files[0], {}),
    ]:
        assert lm.draws(fit).draws == lm.read(argument).draws
        assert (matrix(lm.draws(fit))[:, :10] == parameters_of(fit, **options)).all()
    assert (matrix(lm.draws(nuts.draws_pd())) == matrix(lm.draws(nuts))).all()
    with pytest.raises(ValueError, match="not draws"):
        lm.draws(model.optimize(seed=1))


def test_pathfinders_single_paths_can_be_reweighted(model):
    run = [model.exe_file, "pathfinder", "save_single_paths=1", "output", "file=p.csv"]
    subprocess.run(run, check=True, capture_output=True)

    def reweight(name):
        command = ["localmass", "audit", name, "--reweight"]
        return subprocess.run(command, capture_output=True, text=True)

    assert reweight("p_path_2.csv").returncode == 0
    assert "twice" in reweight("p.csv").stderr


def test_arviz_in_any_order_and_layout(client, nuts, labelled):
    labelled.to_netcdf("run.nc")
    run = lm.read("run.nc", select=PARAMETERS)
    assert run == lm.draws(labelled, select=PARAMETERS)
    assert run.variables[2].labels[2] == "B[1,St. Paul's]"
    posterior = labelled.posterior.to_dataset()[PARAMETERS]
    posterior.sortby("school").transpose("school", ...).to_netcdf("sorted.nc")
    extracted = arviz.extract(labelled, var_names=PARAMETERS, num_samples=3000)
    extracted.reset_index("sample").to_netcdf("extracted.nc")
    posterior.to_dataframe().to_csv("long.csv")
    for other in ("sorted.nc", "extracted.nc", "long.csv"):
        assert_same_draws(client, run, lm.read(other))
        assert lm.read(other).draws.chain_lengths == [1000] * 3
    for other in (nuts, extracted, posterior.to_dataframe()):
        assert_same_draws(client, run, other)
    assert lm.read("extracted.nc").draws == run.draws
    command = [
        "localmass",
        "audit",
        "run.nc",
        "sorted.nc",
        "--select=theta[0]",
        "--gate",
    ]
    assert "theta[Phillips]" in subprocess.check_output(command, text=True)


def test_dates_match_though_each_file_counts_from_its_own_first(client):
    days = pd.date_range("2020-02-28", periods=3)
    values = np.random.default_rng(1).normal([0, 10, 20], size=(1, 500, 3))
    data = xr.Dataset({"t": (("chain", "draw", "day"), values)}, coords={"day": days})
    data.to_netcdf("a.nc")
    data.isel(day=[2, 0, 1]).to_netcdf("b.nc")
    data.to_dataframe().to_csv("c.csv")
    assert lm.read("a.nc") == lm.draws(data)
    for other in ("b.nc", "c.csv"):
        assert_same_draws(client, data, lm.read(other), elements=3)


@pytest.mark.parametrize(
    "coordinates",
    [
        {"k": [1e-4, 1e5, 2.5e-7]},
        {"k": np.array([0.1, 1e-4, 3], np.float32)},
        {"k": pd.to_timedelta([1, 2, 48], unit="h")},
        {"k": ["a, b", "Zürich", "x[1"]},
        {"county": ("k", ["c", "a", "b"])},
    ],
)
def test_both_clients_spell_a_label_alike(client, coordinates):
    values = np.random.default_rng(1).normal([0, 10, 20], size=(1, 500, 3))
    data = xr.Dataset({"t": (("chain", "draw", "k"), values)}, coords=coordinates)
    data.to_netcdf("a.nc")
    data.isel(k=[2, 0, 1]).to_netcdf("b.nc")
    assert lm.read("a.nc") == lm.draws(data)
    assert_same_draws(client, data, lm.read("b.nc"), elements=3)


def test_rs_tables(client, nuts):
    frame = nuts.draws_pd(["chain__", "iter__", *PARAMETERS])
    frame.rename(columns={"chain__": ".chain", "iter__": ".iteration"}).to_csv(
        "wide.csv", index=False
    )
    subprocess.run(["Rscript", HERE / "export.R"], check=True, capture_output=True)
    run = lm.draws(nuts, select=PARAMETERS)
    for name in (
        "posterior.csv",
        "posterior-semicolons.csv",
        "posterior-spaces.txt",
        "mangled.csv",
        "gathered.csv",
        "spread.csv",
    ):
        measure = lm.read(name)
        assert measure.draws.values.columns == 10, name
        assert measure.draws.chain_lengths == [1000] * 3, name
        assert_same_draws(client, run, measure)
        if name in ("mangled.csv", "gathered.csv", "spread.csv"):
            assert_same_draws(client, run, pd.read_csv(name))
    with pytest.warns(lm.ReadWarning, match=r"B\[j,i\]"):
        lm.read("j-first.csv")
    weights = np.array(lm.read("weighted.csv").draws.log_weights)
    assert np.ptp(weights + nuts.stan_variable("mu")) < 1e-9


def test_emcees_steps_come_before_its_walkers():
    np.random.seed(1)  # emcee starts from the global generator.
    sampler = emcee.EnsembleSampler(8, 2, lambda x: -0.5 * x @ x)
    sampler.run_mcmc(np.random.default_rng(1).normal(size=(8, 2)), 300)
    chain = sampler.get_chain()
    np.save("chain.npy", chain)
    assert lm.read("chain.npy#draws,chains") == lm.draws(chain.swapaxes(0, 1))
    for argument in ("chain.npy", "chain.npy#chains"):
        with pytest.warns(lm.ReadWarning, match="#draws,chains"):
            lm.read(argument)
    np.savetxt("flat.dat", sampler.get_chain(flat=True), header="a b")
    assert (
        matrix(lm.read("flat.dat", select="b")).ravel() == chain[..., 1].ravel()
    ).all()


@pytest.mark.parametrize("whole_counts", [True, False])
def test_getdists_weights(client, whole_counts):
    random = np.random.default_rng(1)
    values = random.normal(size=(2000, 2))
    weights = random.geometric(1 / (1 + values[:, 0] ** 2)) * (
        1 if whole_counts else 0.3
    )
    samples = getdist.MCSamples(
        samples=values, weights=weights, loglikes=values[:, 0] ** 2, names=["h", "age"]
    )
    samples.saveAsText("run", chain_index=0)
    expected = getdist.loadMCSamples("./run").mean(np.abs(values[:, 0]) < 1)
    mass = client.ball_mass(lm.read("run_1.txt", select="h"), [1]).mass
    assert mass == pytest.approx([expected])
    assert [each.name for each in lm.read("run_1.txt").variables] == ["h", "age"]


def test_jags_and_a_run_that_monitors_only_some_elements(client, nuts):
    def run_jags(stem, *monitors):
        script = [f'model in "{HERE / "groups.bug"}"', "compile, nchains(2)"]
        script += ["initialize", *(f"monitor {name}" for name in monitors)]
        script += ["update 1500", f"coda *, stem({stem})", "exit"]
        Path("run.jags").write_text("\n".join(script) + "\n")
        subprocess.run(["jags", "run.jags"], check=True, capture_output=True)
        return lm.read(f"{stem}index.txt")

    whole = run_jags("CODA", *PARAMETERS)
    assert whole == lm.read("CODAchain*.txt")
    assert whole.draws.chain_lengths == [1500, 1500]
    ordered = matrix(lm.read("CODAindex.txt", select=PARAMETERS))
    assert ordered.mean(axis=0) == pytest.approx(MEANS, abs=0.2)
    assert client.audit(nuts, whole).verdict not in ("lost", "gained")
    audit = client.audit(nuts, run_jags("some", "theta[2:3]"), every_coordinate=True)
    assert audit.verdict not in ("lost", "gained")
    assert audit.findings.label == ["theta[2]", "theta[3]"]
    assert "theta[1]" in audit.target_only


def test_a_network_in_shards():
    tensors = {"a.mu": [1, 2], "a.sd": [3, 4], "b.mu": [5], "b.sd": [6]}
    for number, names in enumerate([["a.mu", "b.sd"], ["a.sd", "b.mu"]], 1):
        shard = {name: np.array(tensors[name], np.float32) for name in names}
        safetensors.numpy.save_file(shard, f"net-0000{number}-of-00002.safetensors")
    normal = lm.read("net-*.safetensors#loc=*.mu,scale=*.sd").normal
    assert (normal.loc, normal.scale) == ([1, 2, 5], [3, 4, 6])
