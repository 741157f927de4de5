"""Small graphs, and dense formulas to compare with."""

from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np

import gsp_jax as gsp
from gsp_jax.operators import packing


def path(n, weight=1.0):
    return weight * (np.eye(n, k=1) + np.eye(n, k=-1))


def cycle(n):
    return np.roll(np.eye(n), 1, 1) + np.roll(np.eye(n), -1, 1)


def complete(n):
    return 1 - np.eye(n)


def star(leaves):
    A = np.zeros((leaves + 1, leaves + 1))
    A[0, 1:] = A[1:, 0] = 1
    return A


def random_graph(n, seed=0, *, density=0.4, directed=False, loops=False):
    """Return a weighted graph in which every node has an arc out."""
    rng = np.random.default_rng(seed)
    A = rng.uniform(0.5, 1.5, (n, n)) * ((rng.random((n, n)) < density) | (cycle(n) > 0))
    A = A if directed else np.triu(A) + np.triu(A, 1).T
    return A if loops else A - np.diag(np.diag(A))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def scrambled(A, **options):
    """Convert with a renumbering, a head and a tail, which a small graph would not get."""
    with (
        mock.patch.object(packing, "choose_widths", return_value=(2, 2)),
        mock.patch.object(
            packing,
            "choose_order",
            lambda M: (np.random.default_rng(0).permutation(M.shape[0]).astype(np.int32), False),
        ),
    ):
        return gsp.as_sparse(A, **options)


def dense(M):
    return M.todense() if isinstance(M, gsp.SparseMatrix) else M


def close(actual, expected, tol=None):
    """Compare pytrees to `tol` times the largest expected value; by default, to rounding."""
    for a, b in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        a, b = np.asarray(a), np.asarray(b)
        assert a.shape == b.shape
        assert np.isfinite(b).all()
        limit = tol or (1e-10 if a.dtype in (np.float64, np.complex128) else 1e-5)
        np.testing.assert_allclose(a, b, rtol=0, atol=limit * (abs(b).max(initial=0) or 1))


def combinatorial(A):
    return jnp.diag(A.sum(1)) - A


def normalized(A):
    scale = A.sum(1) ** -0.5
    return scale[:, None] * combinatorial(A) * scale


def chebyshev_matrices(M, order):
    T = [jnp.eye(len(M)), M]
    while len(T) <= order:
        T.append(2 * M @ T[-1] - T[-2])
    return jnp.stack(T[: order + 1])


def matrix_function(L, g):
    eigenvalues, U = np.linalg.eigh(np.asarray(L))
    return (U * g(eigenvalues)) @ U.conj().T
