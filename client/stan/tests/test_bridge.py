"""The bridge's C interface, compiled by the CmdStan that CMDSTAN names."""

import ctypes
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray

HERE = Path(__file__).parent
Array = NDArray[np.float64]


class Bridge:
    def __init__(self, fault: int = 0) -> None:
        lines = subprocess.check_output(
            ["sh", HERE.parent / "compile.sh", HERE / "constraints.stan"],
            input=(HERE.parent / "bridge.cc").read_text(),
            text=True,
        )
        self.c = ctypes.CDLL(lines.splitlines()[-1])
        self.c.localmass_stan_open.restype = ctypes.c_void_p
        for name in ("names", "error", "rejection"):
            getattr(self.c, f"localmass_stan_{name}").restype = ctypes.c_char_p
        data = json.dumps({"top": np.pi, "fault": fault, "spare": 0})
        self.model = ctypes.c_void_p(self.c.localmass_stan_open(data.encode(), 0))
        self.dimension = self.c.localmass_stan_dimension(self.model)
        self.names = self.c.localmass_stan_names(self.model, 1).decode().split(",")

    def call(self, name: str, rows: Array, *widths: int, threads: int = 2) -> Array:
        """The outputs, side by side."""
        arrays = [np.ascontiguousarray(rows)]
        arrays += [np.empty((len(rows), width)) for width in widths]
        pointers = [array.ctypes.data_as(ctypes.c_void_p) for array in arrays]
        function = getattr(self.c, f"localmass_stan_{name}")
        if function(self.model, threads, ctypes.c_int64(len(rows)), *pointers):
            raise RuntimeError(self.c.localmass_stan_error().decode())
        return np.hstack(arrays[1:])

    def evaluate(self, points: Array, threads: int = 2) -> Array:
        return self.call("evaluate", points, 1, self.dimension, threads=threads)

    def constrain(self, points: Array) -> Array:
        return self.call("constrain", points, len(self.names))

    def unconstrain(self, values: Array) -> Array:
        """Leaves out the one transformed parameter."""
        return self.call("unconstrain", values[:, :-1], self.dimension)

    def points(self, rows: int, scale: float = 1) -> Array:
        return np.random.default_rng(1).normal(0, scale, (rows, self.dimension))


@pytest.fixture(scope="module")
def bridge() -> Bridge:
    return Bridge()


@pytest.mark.parametrize("digits", [4, 6])
def test_rounded_draws_are_projected_back(bridge: Bridge, digits: int) -> None:
    values = bridge.constrain(bridge.points(2000, scale=5))
    rounded = np.char.mod(f"%.{digits}g", values).astype(float)
    assert (rounded[:, bridge.names.index("capped.1.1")] == 1).any()
    assert (rounded[:, bridge.names.index("correlation.1.2")] == 1).any()
    assert (
        rounded[:, bridge.names.index("cuts.1")]
        == rounded[:, bridge.names.index("cuts.2")]
    ).any()
    points = bridge.unconstrain(rounded)
    assert np.isfinite(points).all()
    step = 10.0 ** (1 - digits)
    again = bridge.constrain(points)
    assert again[:, :-1] == pytest.approx(values[:, :-1], rel=step, abs=10 * step)


@pytest.mark.parametrize(
    ("name", "value", "accepted"),
    [
        ("scale", 0, True),
        ("share", 3.1416, True),
        ("scale", -0.01, False),
        ("share", 3.2, False),
        ("weights.1", 0.99, False),
        ("direction.1", 2, False),
    ],
)
def test_only_rounding_is_forgiven(
    bridge: Bridge, name: str, value: float, accepted: bool
) -> None:
    values = bridge.constrain(bridge.points(1))
    values[0, bridge.names.index(name)] = value
    assert np.isfinite(bridge.unconstrain(values)).all() == accepted


def test_the_gradient_includes_the_jacobian(bridge: Bridge) -> None:
    points = np.abs(bridge.points(5))
    # The half-normal scale is exp(x), so its terms are x - exp(2 x) / 2.
    expected = 1 - np.exp(2 * points[:, 0])
    assert bridge.evaluate(points)[:, 1] == pytest.approx(expected, rel=1e-12)


def test_threads_change_nothing_and_rejections_are_silent(
    bridge: Bridge, capfd: pytest.CaptureFixture[str]
) -> None:
    points = bridge.points(5000)
    alone = bridge.evaluate(points, threads=1)
    assert np.array_equal(alone, bridge.evaluate(points, threads=7), equal_nan=True)
    assert np.array_equal(np.isnan(alone[:, 0]), points[:, -1] < 0)
    assert b"it must be positive" in bridge.c.localmass_stan_rejection(bridge.model)
    assert capfd.readouterr() == ("", "")


def test_a_bad_index_is_a_failure() -> None:
    bridge = Bridge(fault=2)
    with pytest.raises(RuntimeError, match="index 3 out of range"):
        bridge.evaluate(bridge.points(5000))
