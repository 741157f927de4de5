import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gsp_jax as gsp
from benchmarks import graphs
from gsp_jax.operators import product
from tests.support import close, noise, path, random_graph, scrambled, star


@given(st.integers(0, 1000), st.booleans())
def test_round_trip(seed, directed):
    A = random_graph(9, seed, directed=directed, loops=True).astype(np.float32)
    M = scrambled(A)
    assert M.directed == directed
    np.testing.assert_array_equal(M.to_scipy().toarray(), A)
    np.testing.assert_array_equal(M.T.todense(), A.T)
    listed = A if directed else np.triu(A)
    np.testing.assert_array_equal(M.edges, np.nonzero(listed))
    np.testing.assert_array_equal(M.weights, listed[np.nonzero(listed)])


@pytest.mark.parametrize("kind", ["combinatorial", "random_walk", "magnetic"])
@pytest.mark.parametrize("directed", [False, True])
def test_a_laplacians_edges_and_weights_describe_it(kind, directed):
    A = random_graph(7, directed=directed, loops=True)
    L, expected = gsp.laplacian(scrambled(A), kind), gsp.laplacian(A, kind)
    close(L.to_scipy().toarray(), expected)
    close(L.T.todense(), expected.T)
    close(L.with_weights(2 * L.weights) @ np.eye(7), 2 * expected)
    close(gsp.from_edges(*L.edges, L.weights, directed=L.directed).todense(), expected)


def test_zeros_stay_in_the_pattern():
    A = gsp.as_sparse(path(3)).with_weights([0, 2])
    assert A.weights.tolist() == [0, 2]
    assert gsp.as_sparse(A.to_scipy()).edges.tolist() == [[0, 1], [1, 2]]
    assert jax.grad(lambda w: A.with_weights(w).todense().sum())(A.weights).tolist() == [2, 2]


def test_rectangular():
    X = noise(5, 3) * (noise(5, 3, seed=1) > 0)
    M = gsp.as_sparse(X)
    assert (M.shape, M.T.shape) == ((5, 3), (3, 5))
    close(M @ noise(3, 2), X @ noise(3, 2))
    close(M.T @ noise(5), X.T @ noise(5))
    close(M.with_weights(2 * M.weights).T.to_scipy().toarray(), 2 * X.T)
    with pytest.raises(ValueError, match="square"):
        gsp.laplacian(M)


def test_bad_arguments():
    A = gsp.as_sparse(path(3))
    with pytest.raises(ValueError, match="one value per undirected edge"):
        A.with_weights(np.ones(4))
    with pytest.raises(ValueError, match="NaN"):
        A.with_weights([1, np.nan])
    assert np.isnan(jax.jit(lambda w: A.with_weights(w) @ np.ones(3))(jnp.array([1, np.inf]))).all()
    with pytest.raises(ValueError, match=r"\(3, 3\) and \(2, 3\)"):
        A @ np.ones((2, 3))
    with pytest.raises(TypeError):
        np.ones(3) @ A
    with pytest.raises(TypeError, match="as_sparse"):
        gsp.laplacian(sp.csr_array(path(3)))
    with pytest.raises(ValueError, match="vmap"):
        gsp.laplacian(jax.vmap(A.with_weights)(jnp.ones((4, 2))))
    with pytest.raises(ValueError, match=r"Entry \(0, 1\) is inf"):
        gsp.as_sparse(path(3, 1e300))
    with pytest.raises(ValueError, match="at most"):
        gsp.as_sparse(sp.coo_array((10**10, 10**10)))


def test_a_nan_reaches_only_neighbours():
    y = scrambled(path(7)) @ np.r_[np.nan, np.ones(6)]
    assert np.isfinite(y[2:]).all()


@pytest.mark.parametrize("family", graphs.FAMILIES)
def test_layouts_of_large_graphs(family):
    A = graphs.adjacency(family, 20_000)
    M, x = gsp.as_sparse(A), noise(20_000, 8).astype(np.float32)
    close(M @ x, A @ x)
    assert M.layout.local == (family != "power law")


def test_one_hub_does_not_spoil_a_spatial_order():
    A = graphs.adjacency("neighbour", 20_000).tolil()
    A[7, :], A[:, 7] = 1, 1
    assert gsp.as_sparse(A).layout.local


@pytest.mark.parametrize("A", [star(3), star(20), star(2000), path(50), random_graph(40), np.eye(9)])
def test_size_limit(A):
    held = sum(leaf.nbytes for leaf in jax.tree.leaves(gsp.as_sparse(A)))
    assert held <= 3 * (8 * np.count_nonzero(A) + 4 * (len(A) + 1)) + 16 * len(A)


@pytest.mark.usefixtures("x64")
def test_the_primitive_agrees_with_plain_autodiff():
    A = scrambled(random_graph(6, directed=True, loops=True))

    def derivatives(multiply):
        def loss(w, scale, x, addend):
            M = A.with_weights(w)
            return jnp.sin(multiply(M.layout, (M.entries, M.mirrored), scale, x, addend=addend)).sum()

        arguments = A.weights, jnp.array(0.7), jnp.array(noise(6, 2)), jnp.array(noise(6, 2, seed=1))
        return jax.jit(jax.jacrev(jax.grad(loss, range(4)), range(4)))(*arguments)

    close(derivatives(product.product), derivatives(product.plain_product))


def test_a_signals_gradient_scatters_no_more_than_the_product():
    A = scrambled(random_graph(9, directed=True))

    def scatters(function):
        return jax.jit(function).lower(A, jnp.ones((9, 8))).as_text().count('"stablehlo.scatter"')

    assert scatters(jax.grad(lambda A, x: (A @ x).sum(), 1)) == scatters(lambda A, x: A @ x) == 1


def test_a_hubs_row_does_not_drift():
    leaves = np.arange(1, 200_001)
    A = gsp.from_edges(0 * leaves, leaves, np.full(200_000, 0.1))
    close((A @ np.ones(200_001))[0], 20_000.0, 3e-6)
    y = gsp.apply_filter(gsp.laplacian(A, "normalized"), gsp.kernels.heat(20), np.arange(200_001) == 0)
    close(y[0], 0.5, 5e-5)


def test_abs():
    close(abs(scrambled(-random_graph(5, directed=True))).T.todense(), random_graph(5, directed=True).T)
