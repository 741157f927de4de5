import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gsp_jax as gsp
from gsp_jax.kernels import heat, tikhonov
from tests.support import close, combinatorial, matrix_function, noise, path, random_graph, scrambled


def test_the_spectrum_of_coloured_noise_and_its_wiener_filter():
    L = gsp.laplacian(scrambled(path(600)))
    X = gsp.apply_filter(L, tikhonov(1), noise(600, 64))
    psd, lam = gsp.estimate_psd(L, X), np.linspace(0, 4, 9)
    np.testing.assert_allclose(psd(lam), (1 + lam) ** -2, rtol=0.15)
    Y = X + 0.5 * noise(600, 64, seed=1)
    best, ours = (
        np.mean((gsp.wiener_filter(L, p, Y, 0.25) - X) ** 2) for p in (lambda x: (1 + x) ** -2, psd)
    )
    assert ours < 1.01 * best < 0.25 / 2


def test_white_noise_is_flat_even_between_eigenvalues(form):
    psd = gsp.estimate_psd(gsp.laplacian(form(random_graph(7))), 2 * 7**0.5 * np.eye(7))
    np.testing.assert_allclose(psd(np.linspace(0, 8, 50)), 4, rtol=0.05)


def test_separate_eigenvalues_give_the_periodogram_and_its_gradient(x64):
    L, X = np.asarray(combinatorial(path(3))), noise(3, 2) + 1j * noise(3, 2, seed=1)
    lam, U = np.linalg.eigh(L)
    ours = jax.value_and_grad(lambda X: gsp.estimate_psd(L, X)(lam) @ lam**2)
    close(ours(X), jax.value_and_grad(lambda X: (abs(U.T @ X) ** 2).mean(1) @ lam**2)(X), 1e-4)


def test_padding_is_ignored(form):
    graphs, X = [path(3), random_graph(5)], noise(2, 5, 2)
    stack, mask = gsp.pad_batch(map(form, graphs))
    mask = None if isinstance(stack, gsp.SparseMatrix) else mask
    lam = np.array([0, 1, 3])
    batched = jax.vmap(lambda A, X, mask: gsp.estimate_psd(gsp.laplacian(A), X, node_mask=mask)(lam))
    close(batched(stack, X, mask)[0], gsp.estimate_psd(gsp.laplacian(graphs[0]), X[0, :3])(lam), 1e-4)


def test_wiener_deconvolution_is_the_posterior_mean(x64):
    L, y = gsp.laplacian(random_graph(7)), noise(7)
    C, H = matrix_function(L, lambda x: 1 / (1 + x)), matrix_function(L, lambda x: np.exp(-x / 4))

    def ours(variance):
        return gsp.wiener_filter(L, tikhonov(1), y, variance, blur=heat(0.25), tol=1e-10)

    def posterior(variance):
        return C @ H @ jnp.linalg.solve(H @ C @ H + variance * np.eye(7), y)

    close(jax.jvp(ours, (0.1,), (1.0,)), jax.jvp(posterior, (0.1,), (1.0,)), 1e-8)


def test_bad_values():
    L, x = gsp.laplacian(path(3)), np.ones(3)
    with pytest.raises(ValueError, match="inpaint"):
        gsp.estimate_psd(L, x * np.nan)
    with pytest.raises(ValueError, match="symmetric"):
        gsp.estimate_psd(gsp.laplacian(path(3), "random_walk"), x)
    with pytest.raises(ValueError, match="union"):
        gsp.estimate_psd(gsp.disjoint_union([path(3)])[0], x)
    with pytest.raises(ValueError, match="cannot be negative"):
        gsp.wiener_filter(L, heat(1), x, -1.0)
    with pytest.raises(ValueError, match="NaN or infinite"):
        gsp.wiener_filter(L, lambda lam: 1 - lam, x, 1.0)


@pytest.mark.parametrize("means", [[280], [280, -50]])
def test_a_large_mean_raises_no_floor_and_passes_the_wiener_filter(means):
    A, _ = gsp.generators.sensor(300 // len(means), seed=0)
    L = gsp.laplacian(gsp.as_sparse(np.kron(np.eye(len(means)), A.todense())))
    mean = np.repeat(means, 300 // len(means))[:, None]
    X = mean + 0.1 * noise(300, 50)
    psd = gsp.estimate_psd(L, X)
    np.testing.assert_allclose(psd(np.array([3, 5, 7])), 0.01, rtol=0.1)
    Y = X + 0.1 * noise(300, 50, seed=1)
    ours, exact = (gsp.wiener_filter(L, psd, Y, 0.01, method=method) for method in ("chebyshev", "exact"))
    np.testing.assert_allclose(ours, exact, atol=0.01)
    assert np.mean((ours - X) ** 2) < 0.7 * 0.01
