from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

import gsp_jax as gsp
from tests.support import chebyshev_matrices, close, complete, noise, normalized, path, random_graph

layers = pytest.mark.parametrize("make", [gsp.nn.GCNConv, partial(gsp.nn.ChebConv, order=2)])


def test_checkpoint_names_and_shapes():
    def shapes(layer):
        return jax.tree.map(np.shape, nnx.to_pure_dict(nnx.state(layer)))

    assert shapes(gsp.nn.ChebConv(3, 5, 2, rngs=nnx.Rngs(0))) == {"kernel": (3, 3, 5), "bias": (5,)}
    assert shapes(gsp.nn.GCNConv(3, 5, rngs=nnx.Rngs(0))) == {"kernel": (3, 5), "bias": (5,)}
    assert shapes(gsp.nn.GCNConv(3, 5, use_bias=False, rngs=nnx.Rngs(0))) == {"kernel": (3, 5)}


@pytest.mark.parametrize("outputs", [2, 4, 9])
def test_cheb_conv_formula(form, outputs):
    A, x = random_graph(6, loops=True), noise(6, 2, 3)
    layer = gsp.nn.ChebConv(3, outputs, 4, bias_init=nnx.initializers.ones, rngs=nnx.Rngs(0))
    T = chebyshev_matrices(normalized(A) - np.eye(6), 4)
    close(layer(form(A), x), np.einsum("kij,jbf,kfo->ibo", T, x, layer.kernel[...]) + 1)


def test_features_move_from_sender_to_receiver(form):
    A = form(np.eye(3, k=1))
    layer = gsp.nn.GCNConv(1, 1, kernel_init=nnx.initializers.ones, rngs=nnx.Rngs(0))
    close(layer(A, np.eye(3, 1))[:, 0], np.array([1, 0.707107, 0]))
    with pytest.raises(ValueError, match=r"ChebConv needs a symmetric.*GCNConv"):
        gsp.nn.ChebConv(1, 1, 2, rngs=nnx.Rngs(0))(A, np.eye(3, 1))


@layers
def test_a_layer_does_not_remember_its_graph(form, make):
    layer, x = make(2, 2, rngs=nnx.Rngs(0)), noise(3, 2)
    layer(form(path(3)), x)
    close(layer(form(complete(3)), x), make(2, 2, rngs=nnx.Rngs(0))(complete(3), x))


@layers
def test_sparse_features(make):
    A, x = gsp.as_sparse(random_graph(6)), noise(6, 9) * (noise(6, 9, seed=1) > 0)
    step = nnx.jit(nnx.value_and_grad(lambda layer, x: jnp.sin(layer(A, x)).sum()))
    layer = make(9, 3, rngs=nnx.Rngs(0))
    close(step(layer, gsp.as_sparse(x)), step(layer, x))


@layers
def test_dtypes_and_shapes(make):
    layer = make(2, 3, dtype=jnp.bfloat16, rngs=nnx.Rngs(0))
    assert layer(path(3), noise(3, 2)).dtype == jnp.bfloat16
    with pytest.raises(ValueError, match=r"needs \(3, \.\.\., 2\)"):
        layer(path(3), noise(3))


def test_dropout_on_sparse_features():
    x, dropout = gsp.as_sparse(np.ones((40, 50))), gsp.nn.Dropout(0.75, rngs=nnx.Rngs(0))
    dropped = np.asarray(dropout(x).todense())
    assert set(dropped.ravel()) == {0, 4}
    assert 0.9 < dropped.mean() < 1.1
    assert dropout(x, deterministic=True) is x


@pytest.mark.parametrize("name", ["GCNConv", "ChebConv"])
def test_agrees_with_pyg(name):
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.nn")
    A, x = random_graph(7, directed=name == "GCNConv").astype("f"), noise(7, 3).astype("f")
    if name == "GCNConv":
        ours, theirs = gsp.nn.GCNConv(3, 2, rngs=nnx.Rngs(0)), pyg.GCNConv(3, 2)
        linears, options = [theirs.lin], {}
    else:
        ours, theirs = gsp.nn.ChebConv(3, 2, 3, rngs=nnx.Rngs(0)), pyg.ChebConv(3, 2, K=4)
        linears, options = theirs.lins, {"lambda_max": 2.0}
    for linear, weights in zip(linears, np.array(ours.kernel[...]).reshape(-1, 3, 2), strict=True):
        linear.weight.data = torch.tensor(weights.T)
    y = theirs(torch.tensor(x), torch.tensor(np.array(A.nonzero())), torch.tensor(A[A > 0]), **options)
    close(ours(gsp.as_sparse(A), x), y.detach().numpy())
