"""Reads CmdStanPy's fits, which are known by their attributes."""

from typing import Any

import numpy as np

from localmass._frames import from_columns
from localmass._sample import Sample

# What Stan writes where sig_figs is -1.
_DEFAULT_DIGITS = 6
_DIGITS_OF_DOUBLE = 17


def is_fit(data: Any) -> bool:
    # A fit takes any other attribute for a variable of its model.
    return hasattr(type(data), "column_names") and hasattr(type(data), "stan_variables")


def from_fit(fit: Any) -> Sample:
    if hasattr(type(fit), "variational_sample"):
        values = np.asarray(fit.variational_sample)
    elif hasattr(type(fit), "draws"):
        values = np.asarray(fit.draws())
    else:
        raise ValueError(
            "an optimiser's fit is a point estimate and not draws; use sample, "
            "variational, laplace_sample or pathfinder"
        )
    # A sampler's fit has the shape (draws, chains, columns).
    by_chain = values.swapaxes(0, 1) if values.ndim == 3 else values[None]
    chains, length, width = by_chain.shape
    columns = dict(zip(fit.column_names, by_chain.reshape(-1, width).T, strict=True))
    sample = from_columns(columns, are_a_models=True)
    sample.chains = np.arange(chains).repeat(length)
    sample.first_draw = 0

    settings = fit.metadata.cmdstan_config
    digits = int(settings.get("sig_figs", -1))
    sample.significant_digits = (
        _DEFAULT_DIGITS if digits < 0 else min(max(digits, 1), _DIGITS_OF_DOUBLE)
    )
    if settings.get("method") == "pathfinder" and not (
        int(settings.get("num_paths", 4)) > 1
        and _is_on(settings.get("psis_resample", True))
        and _is_on(settings.get("calculate_lp", True))
    ):
        sample.kind = "independent"
    if divergent := np.count_nonzero(columns.get("divergent__", 0)):
        sample.notes.append(
            f"{divergent} of {chains * length} transitions diverged, so the sampler "
            "may have missed part of the posterior."
        )
    return sample


def _is_on(setting: Any) -> bool:
    return str(setting).lower() in ("1", "true")
