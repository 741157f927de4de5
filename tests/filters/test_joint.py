import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.scipy.linalg import expm

import gsp_jax as gsp
from tests.support import close, combinatorial, cycle, noise, path, random_graph, scrambled

A = random_graph(7)


def diffusion(t):
    return lambda lam, omega: jnp.exp(-t * (lam + 2 - 2 * jnp.cos(omega)))


@given(st.integers(0, 1000))
def test_parseval_and_inverse(seed):
    U, X = gsp.fourier_basis(gsp.laplacian(A))[1], noise(7, 6, 2, seed=seed)
    X_hat = gsp.jft(U, X)
    close(jnp.linalg.norm(X_hat), np.linalg.norm(X))
    close(gsp.ijft(U, X_hat), X)


@pytest.mark.parametrize(("boundary", "time"), [("periodic", cycle(5)), ("reflect", path(5))])
def test_diffusion_on_the_product_graph(boundary, time):
    X = noise(7, 5, 2)
    expected = np.einsum("ij,st,jtc->isc", expm(-combinatorial(A)), expm(-combinatorial(time)), X)
    Y = gsp.joint_filter(gsp.laplacian(scrambled(A)), diffusion(1), X, boundary=boundary)
    assert Y.dtype == np.float32
    close(Y, expected, 1e-4)


def test_a_kernel_that_does_not_separate(x64):
    def kernel(lam, omega):
        return jnp.exp(-((lam - 3 * omega) ** 2))

    L, X = gsp.laplacian(A), noise(7, 6)
    lam, U = gsp.fourier_basis(L)
    expected = gsp.ijft(U, kernel(lam[:, None], 2 * np.pi * np.fft.fftfreq(6)) * gsp.jft(U, X))
    close(gsp.joint_filter(L, kernel, X + 0j, tol=1e-10), expected, 1e-9)
    with pytest.raises(ValueError, match=r"not real.*X \+ 0j"):
        gsp.joint_filter(L, kernel, X)


def test_derivatives(x64):
    W, X, time = scrambled(A), noise(7, 4), combinatorial(cycle(4))

    def ours(w, t, X, **options):
        return jnp.sin(gsp.joint_filter(gsp.laplacian(W.with_weights(w)), diffusion(t), X, **options)).sum()

    def exact(w, t, X):
        return jnp.sin(expm(-t * combinatorial(W.with_weights(w).todense())) @ X @ expm(-t * time)).sum()

    gradient = jax.jit(jax.grad(lambda *point: ours(*point, order=24, tol=1e-9), (0, 1, 2)))
    expected = jax.jit(jax.grad(exact, (0, 1, 2)))
    close(gradient(W.weights, 0.5, X), expected(W.weights, 0.5, X), 1e-8)
    assert np.isnan(gradient(W.weights, 50.0, X)[2]).all()
    close(jax.grad(ours, 1)(W.weights, 0.0, X), expected(W.weights, 0.0, X)[1])


def test_a_union_under_jit():
    L, X = gsp.laplacian(gsp.disjoint_union([path(3), A])[0]), noise(10, 4)
    Y = jax.jit(lambda X: gsp.joint_filter(L, diffusion(1), X))(X)
    close(Y[:3], expm(-combinatorial(path(3))) @ X[:3] @ expm(-combinatorial(cycle(4))), 1e-4)


def test_bad_arguments():
    L, X = gsp.laplacian(A), noise(7, 4)
    with pytest.raises(ValueError, match="time as its second axis"):
        gsp.joint_filter(L, diffusion(1), X[:, 0])
    with pytest.raises(ValueError, match="too sharp"):
        gsp.joint_filter(L, lambda lam, omega: lam < abs(omega), X)
    with pytest.raises(ValueError, match="Pass order= with tol="):
        jax.jit(lambda t: gsp.joint_filter(L, diffusion(t), X))(1.0)
    with pytest.raises(ValueError, match="For a bank"):
        gsp.joint_filter(L, lambda lam, omega: jnp.stack([lam, lam]), X)
