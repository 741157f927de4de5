"""The iterative path of `fourier_basis`."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

import gsp_jax as gsp
from gsp_jax.linalg import subspace
from tests.support import close, complete, cycle, noise, path, random_graph, scrambled, star

N, K = 120, 6
iterate = functools.partial(gsp.fourier_basis, k=K, method="iterative")
decompose = functools.partial(gsp.fourier_basis, k=K, method="dense")


def assert_lowest(L, basis, expected, tol=2e-6):
    """Check eigenvalues, residuals and orthonormality, which hold for any basis of an eigenspace."""
    values, U = (np.asarray(part, np.float64) for part in basis)
    limit = tol * abs(expected).max() + 1e-5 * abs(expected[: len(values)]).max()
    np.testing.assert_allclose(values, expected[: len(values)], rtol=0, atol=limit)
    assert np.linalg.norm(L @ U - U * values, axis=0).max() <= limit
    close(U.T @ U, np.eye(len(values)), 1e-5)


GRAPHS = {
    "path": path(N),
    "pairs of equal eigenvalues": cycle(N),
    "one eigenvalue fills the block": complete(N),
    "star": star(N - 1),
    "no edges": np.zeros((N, N)),
    "more components than the block": np.kron(np.eye(N // 4), path(4)),
    "isolated nodes": np.pad(random_graph(N - 40), (0, 40)),
    "copies": np.kron(np.eye(4), random_graph(N // 4)),
    "two scales": scipy.linalg.block_diag(path(N // 2, 1e-2), random_graph(N // 2)),
    "tiny weights": 1e-20 * random_graph(N),
    "huge weights": 1e20 * random_graph(N),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_every_copy_of_an_eigenvalue_is_found(name):
    L = np.asarray(gsp.laplacian(GRAPHS[name]), np.float64)
    assert_lowest(L, iterate(L.astype(np.float32)), np.linalg.eigvalsh(L))


@given(st.integers(0, 1000), st.sampled_from([0.0, 0.02, 0.3]), st.sampled_from([-1, 1]))
def test_any_hermitian_matrix(seed, density, sign):
    M = np.float32(sign * random_graph(N, seed, density=density, loops=True))
    assert_lowest(M, iterate(M), np.linalg.eigvalsh(np.float64(M)))


@pytest.mark.parametrize(("kind", "top"), [("combinatorial", 20_001), ("normalized", 2)])
def test_a_low_eigenvalue_is_not_lost_beneath_a_vast_eigenspace(kind, top):
    L = gsp.laplacian(gsp.from_edges(np.zeros(20_000, int), np.arange(1, 20_001)), kind)
    assert_lowest(L.to_scipy(), gsp.fourier_basis(L, 2), np.array([0, 1, top]))


def test_a_large_graph_is_iterated_by_default():
    waves = 2 - 2 * np.cos(2 * np.pi * np.arange(110) / 110)
    L = gsp.laplacian(gsp.generators.torus(110)[0])
    assert_lowest(L.to_scipy(), gsp.fourier_basis(L, 7), np.sort((waves[:, None] + waves).ravel()))
    for options in [{}, {"k": 7, "method": "dense"}, {"k": 10_000}]:
        with pytest.raises(ValueError, match=r"12,100 x 12,100.*small k"):
            gsp.fourier_basis(L, **options)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("kind", ["normalized", "magnetic"])
def test_values_signs_and_derivatives_are_those_of_the_dense_path(kind):
    A = scrambled(random_graph(40, density=0.1, directed=kind == "magnetic"))
    direction = noise(len(A.weights))

    def results(solver):
        def loss(w):
            values, U = basis = solver(gsp.laplacian(A.with_weights(w), kind))
            return (values**2).sum() + (U * noise(40, K) * (1 + 2j)).real.sum(), basis

        if kind == "magnetic":
            return jax.grad(loss, has_aux=True)(A.weights)
        return jax.jvp(jax.grad(loss, has_aux=True), (A.weights,), (direction,))

    close(jax.jit(lambda: results(iterate))(), jax.jit(lambda: results(decompose))(), 1e-7)


def test_only_eigenvectors_of_repeated_eigenvalues_lack_a_gradient():
    # The sixth eigenvalue of a cycle has its twin just outside the basis.
    L = gsp.laplacian(cycle(N))
    basis, pull = jax.vjp(iterate, L)
    zero = jax.tree.map(jnp.zeros_like, basis)

    def column(j):
        return zero._replace(eigenvectors=zero.eigenvectors.at[3, j].set(1))

    assert np.isnan(pull(column(1))[0]).any()
    assert np.isnan(pull(column(K - 1))[0]).any()
    close(pull(column(0)), jax.vjp(decompose, L)[1](column(0)), 1e-3)
    close(pull(zero._replace(eigenvalues=zero.eigenvalues.at[0].set(1)))[0], np.full((N, N), 1 / N), 1e-3)


def test_padding():
    graphs = [path(3), random_graph(10), random_graph(40, density=0.1)]
    stack, _ = gsp.pad_batch(graphs, dense=False)
    values, U = jax.vmap(lambda A: iterate(gsp.laplacian(A)))(stack)
    close((values, U), jax.vmap(lambda A: decompose(gsp.laplacian(A)))(stack), 1e-4)
    close(values[0], np.array([0, 1, 3, 3, 3, 3]))
    assert not U[0, 3:].any()
    assert not U[0, :, 3:].any()


def test_faults(monkeypatch):
    with pytest.raises(ValueError, match="symmetrize"):
        iterate(np.float32(random_graph(N, directed=True)))
    with pytest.raises(ValueError, match="NaN"):
        iterate(np.full((N, N), np.nan, np.float32))
    with pytest.raises(ValueError, match="method must be"):
        gsp.fourier_basis(path(3), method="arpack")
    with pytest.raises(ValueError, match="tol must be"):
        iterate(path(N), tol=0)
    monkeypatch.setattr(subspace, "_MAX_ROUNDS", 2)
    with pytest.raises(ValueError, match=r"did not converge.*larger tol"):
        iterate(gsp.laplacian(path(N + 1)))
