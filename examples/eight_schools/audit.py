"""Audits CmdStan's run of schools.stan, with a NumPy function in place of Stan.

The server sends blocks of points, and this process answers with their log densities
and gradients.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import localmass as lm

Array = NDArray[np.float64]

HERE = Path(__file__).parent
DATA = json.loads((HERE / "data.json").read_text(encoding="utf-8"))
EFFECTS, ERRORS = np.array(DATA["y"]), np.array(DATA["sigma"])
PRIOR_SCALE = 5.0


def schools(points: Array) -> tuple[Array, Array]:
    """Each row is mu, tau and theta. The log density leaves out its constant."""
    mu, tau, theta = points[:, :1], points[:, 1:2], points[:, 2:]
    z, residual = (theta - mu) / tau, (EFFECTS - theta) / ERRORS
    hyperprior = -((mu / PRIOR_SCALE) ** 2) / 2 - np.log1p((tau / PRIOR_SCALE) ** 2)
    values = hyperprior[:, 0] - (np.log(tau) + z**2 / 2 + residual**2 / 2).sum(1)
    by_mu = (z / tau).sum(1, keepdims=True) - mu / PRIOR_SCALE**2
    by_tau = ((z**2 - 1) / tau).sum(1, keepdims=True)
    by_tau -= 2 * tau / (PRIOR_SCALE**2 + tau**2)
    return values, np.hstack([by_mu, by_tau, residual / ERRORS - z / tau])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="its address, as host:port")
    parser.add_argument("report", type=Path, help="the HTML page to write")
    arguments = parser.parse_args()

    with warnings.catch_warnings(record=True) as notes:
        run = lm.read(str(HERE / "centered.csv"))
    for note in notes:
        print(f"Note: {note.message}")
    model = lm.log_density(schools, run, lower={"tau": 0})
    with lm.Client(arguments.server) as client:
        audit = client.audit(model, run)
    print(audit)
    audit.save_report(arguments.report)
    print(f"\nOpen {arguments.report} for the picture.")


if __name__ == "__main__":
    main()
