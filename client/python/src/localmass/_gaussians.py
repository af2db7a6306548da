"""Builds multivariate normal measures. The server checks their values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from localmass._parameters import Parameter, Parameters, as_2d, as_matrix
from localmass._sources import NUMBERS_IN_ONE_CALL, Built, LowRankSource, built
from localmass._tensors import Tensor
from localmass._wire import add_doubles
from localmass.v1.measure_pb2 import Measure


@dataclass(frozen=True, eq=False)
class LowRank:
    """The matrix that low_rank returns."""

    diagonal: Parameter
    factor: Tensor
    middle: ArrayLike | None


def low_rank(
    diagonal: Parameter, factor: ArrayLike, middle: ArrayLike | None = None
) -> LowRank:
    """diag(diagonal) + factor @ middle @ factor.T, as a covariance or a precision.

    `factor` is d x k. `middle` is symmetric, and by default the identity. In a
    covariance, `diagonal` holds variances.
    """
    return LowRank(diagonal, as_2d("factor", factor), middle)


def gaussian(
    mean: Parameter,
    *,
    covariance: ArrayLike | LowRank | None = None,
    precision: ArrayLike | LowRank | None = None,
    factor: ArrayLike | None = None,
) -> Built:
    """A Gaussian from one matrix; a d x k factor F means the covariance F F'.

    The rows of the matrix follow the elements of `mean`, which may be a tensor or a
    dict of them. A matrix from low_rank takes time linear in the dimension.
    """
    spreads = {"covariance": covariance, "precision": precision, "factor": factor}
    given = [(name, value) for name, value in spreads.items() if value is not None]
    if len(given) != 1:
        raise ValueError("give exactly one of covariance, precision and factor")
    [(name, matrix)] = given
    if isinstance(matrix, LowRank) and name == "factor":
        raise ValueError("give what low_rank returns as covariance or as precision")
    means = Parameters({"mean": mean})
    if isinstance(matrix, LowRank):
        return _low_rank_gaussian(means, name, matrix)
    measure = Measure(variables=means.variables)
    for column in means.columns({"mean": measure.gaussian}).values():
        add_doubles(measure.gaussian, "mean", column.take(np.arange(means.dimension)))
    getattr(measure.gaussian, name).CopyFrom(as_matrix(name, matrix))
    return measure


def _low_rank_gaussian(means: Parameters, name: str, matrix: LowRank) -> Built:
    diagonal = Parameters({"diagonal": matrix.diagonal}, means.variables)
    shared = Measure()
    spread = getattr(shared.gaussian, f"low_rank_{name}")
    spread.SetInParent()
    if matrix.middle is not None:
        spread.middle.CopyFrom(as_matrix("middle", matrix.middle))
    rows = len(matrix.factor)
    for part, parameters in (("mean", means), ("diagonal", diagonal)):
        is_shared = parameters.is_flat and parameters.dimension <= 1
        if parameters.dimension != rows and not is_shared:
            raise ValueError(
                f"{part} has {parameters.dimension} values, but factor has {rows} rows"
            )
    if rows == 0:
        raise ValueError("factor has no rows")
    columns = means.columns({"mean": shared.gaussian})
    columns |= diagonal.columns({"diagonal": spread})
    source = LowRankSource(shared, columns, matrix.factor)
    # Some rows of a precision are not the precision of those coordinates.
    most = NUMBERS_IN_ONE_CALL if name == "covariance" else source.numbers
    return built(source, diagonal.variables, most)
