import subprocess
import sys

import jax.numpy as jnp
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import stats
from torch.distributions import (
    Independent,
    Laplace,
    LowRankMultivariateNormal,
    MultivariateNormal,
    Normal,
)

import localmass as lm

pytestmark = pytest.mark.filterwarnings("ignore::localmass.ServiceWarning")


def mass_within_one(loc, scale):
    law = Normal(loc.detach().double(), scale.detach().double())
    return (law.cdf(torch.tensor(1.0)) - law.cdf(torch.tensor(-1.0))).numpy()


def random(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize(
    "dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float8_e4m3fn]
)
def test_tensors_of_any_type(client, dtype):
    loc = random(5, 3, 2).to(dtype).requires_grad_().permute(2, 0, 1)
    scale = torch.tensor([0.5, 1, 2]).to(dtype)
    masses = client.coordinate_masses(lm.normal(loc, scale), 1)
    assert_allclose(masses.mass, mass_within_one(loc, scale), rtol=1e-8)


def test_single_numbers_and_zeros_in_bfloat16(client):
    loc = torch.tensor(0.5, dtype=torch.bfloat16)
    scale = torch.tensor([-0.0, 1], dtype=torch.bfloat16)
    masses = client.coordinate_masses(lm.normal(loc, scale), loc * 2)
    assert_allclose(masses.mass, [1, mass_within_one(loc, scale[1])])


def test_sparse_tensors_and_jax_arrays(client):
    loc = torch.eye(3)[:2]
    expected = mass_within_one(loc, torch.tensor(2))
    for given in (loc.to_sparse(), jnp.asarray(loc.numpy(), jnp.bfloat16)):
        assert_allclose(client.coordinate_masses(lm.normal(given, 2), 1).mass, expected)


def test_a_networks_distributions_go_in_directly(client):
    torch.manual_seed(1)
    weights = dict(torch.nn.Linear(4, 3).named_parameters())
    laws = {name: Independent(Normal(w, 0.7), 1) for name, w in weights.items()}
    masses = client.coordinate_masses(laws, 1)
    for name, w in weights.items():
        assert_allclose(masses.mass[name], mass_within_one(w, torch.tensor(0.7)))
    audit = client.audit(Normal(0.0, 5.0), laws)
    assert [(each.name, each.lost) for each in audit.variables] == [
        ("weight", 12),
        ("bias", 3),
    ]
    with pytest.raises(TypeError, match=r"Laplace; give Normal"):
        client.coordinate_masses(Laplace(0.0, 1.0), 1)


@pytest.mark.parametrize("batch", [(), (2,)])
def test_multivariate_normals(client, batch):
    loc = random(*batch, 6).double().requires_grad_()
    low = LowRankMultivariateNormal(loc, random(*batch, 6, 2).double(), loc**2 + 0.1)
    dense = MultivariateNormal(loc, precision_matrix=low.precision_matrix)
    torch.manual_seed(1)
    squares = (low.sample((200_000,)) ** 2).flatten(1).sum(1)
    radius = squares.median().sqrt()
    for law in (low, dense):
        masses = client.coordinate_masses(law, 1)
        assert_allclose(masses.mass, mass_within_one(loc, low.stddev), rtol=1e-8)
        assert_allclose(client.ball_mass(law, radius).mass, 0.5, atol=0.01)
    both = client.coordinate_masses({"a": low, "b": Normal(0.0, 1.0)}, 1).mass
    assert_allclose(both["a"], masses.mass, rtol=1e-8)
    assert_allclose(both["b"], 2 * stats.norm.cdf(1) - 1)


def test_a_large_bfloat16_layer_goes_in_parts(client):
    loc = random(2100, 1000).bfloat16().T
    law = Normal(loc, loc.abs() + 0.5)
    masses = client.coordinate_masses(law, 1)
    expected = mass_within_one(law.loc, law.scale)
    assert_allclose(masses.mass, expected, rtol=1e-8)
    assert_allclose(client.ball_mass(lm.pooled(law), 1).mass, expected.mean())


def test_tensors_are_draws_too(client):
    values = random(1000, 3).bfloat16().requires_grad_()
    inside = (values.double().abs() < 0.7).sum(0).numpy()
    for data in (values, {"tensor": values}):
        assert np.array_equal(client.coordinate_masses(data, 0.7).draws_inside, inside)


def test_pytorch_is_not_imported():
    program = "import sys, localmass; localmass.normal([[0]]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "torch" not in modules.split()
