"""What is read from each analysis, and what theory says of it for large n.

The training rows' loss at the best parameter has the true loss L0 as its mean.
Taking it from each training loss leaves the mean of loss - L0 as it is, and
removes noise that would grow with n.
"""

from typing import NamedTuple, TypeVar

import localmass as lm
from sine import model

_Field = TypeVar("_Field")

TRACE_RATIO = "tr(I J⁻¹)"
GENERALIZATION = "Generalization"
CROSS_VALIDATION = "Cross-validation"
TRAINING = "Training"
HELLINGER = "H² from Laplace"


class Reading(NamedTuple):
    """`means` pairs each value with its mean in theory. `distances` should vanish."""

    means: dict[str, tuple[float, float]]
    distances: dict[str, float]


class AbsentError(Exception):
    """The analysis lacks a field, as where the server finds the model not regular."""


def present(field: _Field | None) -> _Field:
    if field is None:
        raise AbsentError
    return field


def read(
    analysis: lm.ModelAnalysis, rows: model.Rows, fresh: model.Rows, noise: float
) -> Reading:
    n, d, nu = len(rows.x), model.DIMENSION, model.true_trace_ratio(noise)
    on_rows, on_fresh = rows.loss_at_best(), fresh.loss_at_best()

    def excess(loss: lm.Estimate | None, base: float) -> float:
        return float(n * (present(loss).value - base))

    def z_squared(estimate: model.Array | None) -> float:
        miss = present(estimate) - model.BEST
        return float(n * miss @ model.true_hessian() @ miss)

    losses, expanded = present(analysis.losses), present(analysis.asymptotic_losses)
    generalization = excess(losses.generalization, on_fresh)
    free_energy = present(analysis.free_energy).value
    means = {
        TRACE_RATIO: (present(analysis.trace_ratio), nu),
        GENERALIZATION: (generalization, d / 2),
        CROSS_VALIDATION: (excess(losses.cross_validation, on_rows), d / 2),
        "WAIC": (excess(losses.waic, on_rows), d / 2),
        TRAINING: (excess(losses.training, on_rows), d / 2 - nu),
        "Free energy": (
            free_energy - n * on_rows - model.free_energy_penalty(n),
            -nu / 2,
        ),
    }
    for name, estimate, plug_in in (
        ("ML", analysis.maximum_likelihood, analysis.maximum_likelihood_losses),
        ("MAP", analysis.maximum_a_posteriori, analysis.maximum_a_posteriori_losses),
        ("Posterior mean", analysis.posterior_mean, analysis.posterior_mean_losses),
    ):
        training, test, expected = present(plug_in)
        means |= {
            f"{name}: |z|²": (z_squared(estimate), nu),
            f"{name}: training": (excess(training, on_rows), -nu / 2),
            f"{name}: test": (excess(test, on_fresh), nu / 2),
            f"{name}: estimated test": (excess(expected, on_rows), nu / 2),
        }

    gaps = {
        GENERALIZATION: generalization
        - (d + z_squared(analysis.maximum_likelihood) - nu) / 2,
        CROSS_VALIDATION: excess(
            losses.cross_validation, present(expanded.cross_validation).value
        ),
        TRAINING: excess(losses.training, present(expanded.training).value),
        "Free energy": free_energy - present(analysis.free_energy_expansion).total,
    }
    return Reading(
        means,
        {HELLINGER: present(analysis.laplace_hellinger_squared).value}
        | {name: abs(gap) for name, gap in gaps.items()},
    )
