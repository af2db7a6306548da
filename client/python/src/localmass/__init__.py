"""Client of the localmass service: small-ball mass, Mass Index and RE-KL bounds."""

from localmass._channel import Tls
from localmass._client import Client
from localmass._measures import (
    atom,
    beta,
    cauchy,
    gamma,
    gaussian,
    hard_concrete,
    horseshoe,
    laplace,
    log_normal,
    mixture,
    normal,
    product,
    radial,
    spike_and_slab,
    student_t,
    uniform,
    with_dimension,
)
from localmass._results import (
    BallMasses,
    DirectedReKl,
    Error,
    Estimate,
    Masses,
    MassIndex,
    ReKlBounds,
    ServiceWarning,
)
from localmass._server import LocalServer
from localmass.v1.measure_pb2 import Measure

__all__ = [
    "BallMasses",
    "Client",
    "DirectedReKl",
    "Error",
    "Estimate",
    "LocalServer",
    "MassIndex",
    "Masses",
    "Measure",
    "ReKlBounds",
    "ServiceWarning",
    "Tls",
    "atom",
    "beta",
    "cauchy",
    "gamma",
    "gaussian",
    "hard_concrete",
    "horseshoe",
    "laplace",
    "log_normal",
    "mixture",
    "normal",
    "product",
    "radial",
    "spike_and_slab",
    "student_t",
    "uniform",
    "with_dimension",
]
