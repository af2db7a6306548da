"""Small-ball mass, the Mass Index, audits, Bayes factors and model fits.

Functions such as `audit` and `mass` compute on this machine. `Client` makes the same
calls to a server that you name.
"""

from localmass._bayes_factors import BayesFactors
from localmass._channel import Tls
from localmass._client import Client
from localmass._coordinate_masses import CoordinateMasses
from localmass._derived import derive
from localmass._draws import draws
from localmass._families import (
    atom,
    beta,
    cauchy,
    exponential,
    gamma,
    half_cauchy,
    half_normal,
    half_student_t,
    hard_concrete,
    horseshoe,
    inverse_gamma,
    laplace,
    log_normal,
    log_uniform,
    normal,
    student_t,
    uniform,
)
from localmass._from_numpyro import from_numpyro
from localmass._from_pymc import from_pymc
from localmass._from_stan import from_stan
from localmass._from_torch import from_torch
from localmass._functions import (
    audit,
    bayes_factor,
    compare,
    fit,
    index,
    learning_coefficient,
    mass,
    mass_each,
)
from localmass._gaussians import gaussian, low_rank
from localmass._learning import LearningCoefficient, TemperingCurve
from localmass._log_density import log_density
from localmass._marginals import contrast, marginal
from localmass._measures import (
    independent,
    mixture,
    pooled,
    product,
    radial,
    spike_and_slab,
    truncated,
    with_dimension,
    with_variables,
)
from localmass._models import (
    FreeEnergyExpansion,
    Losses,
    MarginalSummary,
    ModelAnalysis,
    PlugInLosses,
    TemperedCriteria,
)
from localmass._posteriors import (
    formula,
    half_space,
    inequality,
    posterior,
    power_log,
    regression,
)
from localmass._read import read
from localmass._results import (
    Audit,
    BallMasses,
    CorrectedDraws,
    Dependence,
    DirectedReKl,
    Error,
    Estimate,
    Findings,
    JointFinding,
    Masses,
    MassIndex,
    RatioTest,
    ReKlBounds,
    ServiceWarning,
    VariableSummary,
)
from localmass._sample import ReadWarning
from localmass._server import LocalServer
from localmass._sources import LargeMeasure
from localmass._user_model import UserModel
from localmass.v1.measure_pb2 import Factor, Measure

__all__ = [
    "Audit",
    "BallMasses",
    "BayesFactors",
    "Client",
    "CoordinateMasses",
    "CorrectedDraws",
    "Dependence",
    "DirectedReKl",
    "Error",
    "Estimate",
    "Factor",
    "Findings",
    "FreeEnergyExpansion",
    "JointFinding",
    "LargeMeasure",
    "LearningCoefficient",
    "LocalServer",
    "Losses",
    "MarginalSummary",
    "MassIndex",
    "Masses",
    "Measure",
    "ModelAnalysis",
    "PlugInLosses",
    "RatioTest",
    "ReKlBounds",
    "ReadWarning",
    "ServiceWarning",
    "TemperedCriteria",
    "TemperingCurve",
    "Tls",
    "UserModel",
    "VariableSummary",
    "atom",
    "audit",
    "bayes_factor",
    "beta",
    "cauchy",
    "compare",
    "contrast",
    "derive",
    "draws",
    "exponential",
    "fit",
    "formula",
    "from_numpyro",
    "from_pymc",
    "from_stan",
    "from_torch",
    "gamma",
    "gaussian",
    "half_cauchy",
    "half_normal",
    "half_space",
    "half_student_t",
    "hard_concrete",
    "horseshoe",
    "independent",
    "index",
    "inequality",
    "inverse_gamma",
    "laplace",
    "learning_coefficient",
    "log_density",
    "log_normal",
    "log_uniform",
    "low_rank",
    "marginal",
    "mass",
    "mass_each",
    "mixture",
    "normal",
    "pooled",
    "posterior",
    "power_log",
    "product",
    "radial",
    "read",
    "regression",
    "spike_and_slab",
    "student_t",
    "truncated",
    "uniform",
    "with_dimension",
    "with_variables",
]
