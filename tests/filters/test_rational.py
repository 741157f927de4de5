import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gsp_jax as gsp
from tests.support import close, combinatorial, matrix_function, noise, path, random_graph, scrambled

B, A = np.array([[1, -0.5], [0, 2]]), np.array([1, 0.3, 0.2])


def reference(L, b, a, f):
    powers = jnp.stack([jnp.eye(len(L)), L, L @ L])
    return jnp.tensordot(b, powers[:2], 1) @ jnp.linalg.solve(jnp.tensordot(a, powers, 1), f)


def test_value_and_every_derivative(x64):
    W, f = scrambled(random_graph(7)), noise(7, 2)

    def derivatives(function):
        y, pull = jax.vjp(function, W.weights, B, A, f)
        return y, pull(jnp.cos(y))

    ours = jax.jit(lambda w, *rest: gsp.arma_filter(gsp.laplacian(W.with_weights(w)), *rest))
    expected = derivatives(lambda w, *rest: reference(combinatorial(W.with_weights(w).todense()), *rest))
    close(derivatives(ours), expected, 1e-8)


def test_random_walk_union():
    graphs, f = [path(3), random_graph(4)], noise(7, 1)
    y = gsp.arma_filter(gsp.laplacian(gsp.disjoint_union(graphs)[0], "random_walk"), B, A, f)
    close(y[:, 3:], reference(gsp.laplacian(graphs[1], "random_walk"), B, A, f[3:]), 1e-4)


def test_another_basis():
    L, f = combinatorial(path(5)), noise(5)
    y = gsp.arma_filter(gsp.rescale(L, 4), [1], [1, 5], f, basis="bernstein")
    close(y, matrix_function(L, lambda x: 1 / (1 + x)) @ f, 1e-4)


def test_bad_values():
    L, f = gsp.laplacian(path(3)), np.eye(3)[0]
    with pytest.raises(ValueError, match="positive at every eigenvalue"):
        gsp.arma_filter(L, [1], [1, -1], f)
    assert np.isnan(jax.jit(gsp.arma_filter)(L, np.ones(1), np.array([1, -1]), f)).all()
    with pytest.raises(ValueError, match="symmetric"):
        gsp.arma_filter(jnp.triu(L) * 2, [1], [1, 1], f)
    with pytest.raises(ValueError, match="one real polynomial"):
        gsp.arma_filter(L, [1], [[1]], f)
