"""The studies' Stan programs, with their data. All but the schools' are simulated."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

PROGRAMS = Path(__file__).parent / "programs"
SCHOOLS = Path(__file__).parents[2] / "examples" / "eight_schools"


@dataclass(frozen=True)
class Model:
    title: str
    program: Path
    data: dict[str, Any]


def correlated(
    random: np.random.Generator, rows: int, columns: int, correlation: float
) -> NDArray[np.float64]:
    """Standard normal columns, each with this correlation to the next."""
    lags = np.abs(np.subtract.outer(np.arange(columns), np.arange(columns)))
    root = np.linalg.cholesky(correlation**lags)
    return np.asarray(random.standard_normal((rows, columns)) @ root.T)


def listed(values: NDArray[np.float64]) -> Any:
    """Rounded, since the last bits of a product vary with the BLAS."""
    return values.round(4).tolist()


def schools(centred: bool) -> Model:
    data = json.loads((SCHOOLS / "data.json").read_text())
    if centred:
        return Model("Centred", SCHOOLS / "schools.stan", data)
    return Model("Non-centred", PROGRAMS / "noncentred_schools.stan", data)


def regression() -> Model:
    random = np.random.default_rng(1)
    x = correlated(random, 100, 10, 0.9)
    y = 1 + x @ random.standard_normal(10) + random.standard_normal(100)
    data = {"N": 100, "K": 10, "x": listed(x), "y": listed(y)}
    return Model("Correlated regression", PROGRAMS / "regression.stan", data)


def horseshoe() -> Model:
    random = np.random.default_rng(2)
    x = correlated(random, 60, 20, 0.3)
    y = x[:, :3] @ [2, -1, 0.5] + random.standard_normal(60)
    data = {"N": 60, "K": 20, "x": listed(x), "y": listed(y)}
    return Model("Horseshoe regression", PROGRAMS / "horseshoe.stan", data)


def radon(centred: bool) -> Model:
    """919 houses in 85 counties of very unequal sizes."""
    random = np.random.default_rng(3)
    sizes = random.lognormal(0, 1.2, 85)
    others = random.choice(85, 919 - 85, p=sizes / sizes.sum())
    county = np.sort(np.concatenate([np.arange(85), others]))
    upstairs = (random.random(919) < 0.17).astype(float)
    level = random.normal(1.5, 0.3, 85)[county] - 0.7 * upstairs
    data = {
        "N": 919,
        "J": 85,
        "county": (county + 1).tolist(),
        "upstairs": upstairs.tolist(),
        "log_radon": random.normal(level, 0.75).tolist(),
    }
    if centred:
        return Model("Radon, centred", PROGRAMS / "radon.stan", data)
    return Model("Radon, non-centred", PROGRAMS / "noncentred_radon.stan", data)


def simplex_lkj() -> Model:
    random = np.random.default_rng(4)
    share = np.array([0.55, 0.3, 0.12, 0.03])
    y = share + correlated(random, 25, 4, 0.6) * [0.5, 1, 1, 2]
    counts = random.multinomial(40, share)
    data = {"N": 25, "K": 4, "counts": counts.tolist(), "y": listed(y)}
    return Model("Simplex and LKJ", PROGRAMS / "simplex_lkj.stan", data)
