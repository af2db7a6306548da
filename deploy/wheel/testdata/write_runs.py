"""Writes nuts.nc and advi.nc: PyMC's two fits of Rubin's (1981) eight schools."""

import pymc as pm

EFFECTS = [28, 8, -3, 7, -1, 1, 18, 12]
ERRORS = [15, 10, 16, 11, 9, 11, 10, 18]

with pm.Model():
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 5)
    # Only NUTS gets the non-centered form, which lets it reach small tau.
    pm.Normal("y", mu + tau * pm.Normal("z", shape=8), ERRORS, observed=EFFECTS)
    nuts = pm.sample(500, chains=4, cores=1, random_seed=1, var_names=["mu", "tau"])

with pm.Model():
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 5)
    pm.Normal("y", pm.Normal("theta", mu, tau, shape=8), ERRORS, observed=EFFECTS)
    advi = pm.fit(30_000, random_seed=1).sample(2000, random_seed=1)

for name, run in (("nuts", nuts), ("advi", advi)):
    if "theta" in run.posterior:
        del run.posterior["theta"]
    run.to_netcdf(f"{name}.nc")
