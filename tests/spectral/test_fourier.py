import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads

import gsp_jax as gsp
from tests.support import close, complete, cycle, matrix_function, noise, path, random_graph, star


@pytest.mark.parametrize("A", [complete(4), cycle(6)])
def test_repeated_eigenvalues(form, A):
    L = gsp.laplacian(form(A))
    U = gsp.fourier_basis(L).eigenvectors
    close(U.T @ U, np.eye(len(A)))
    np.testing.assert_array_equal(U, jax.jit(gsp.fourier_basis)(L).eigenvectors)
    assert (U[:, 0] > 0).all()


def test_signs_do_not_depend_on_rounding():
    signs = [np.sign(gsp.fourier_basis(gsp.laplacian(path(8, w)))[1]) for w in (1, 0.3, 7.1, 1e4)]
    np.testing.assert_array_equal(signs, [signs[0]] * 4)


def test_only_eigenvectors_of_repeated_eigenvalues_lack_a_gradient():
    def gradient(select):
        return jax.grad(lambda A: select(gsp.fourier_basis(gsp.laplacian(A))))(jnp.array(star(3)))

    assert np.isnan(gradient(lambda basis: basis.eigenvectors[1, 1])).any()
    assert np.isfinite(gradient(lambda basis: basis.eigenvectors[1, 3])).all()
    close(gradient(lambda basis: basis.eigenvalues.sum()), complete(4))


@pytest.mark.usefixtures("x64")
def test_gradient_of_a_complex_basis():
    A = jnp.array(random_graph(4, directed=True))
    check_grads(lambda q: gsp.fourier_basis(gsp.laplacian(A, "magnetic", q=q)), (0.1,), 1, eps=1e-6)


def test_padding():
    L, mask = gsp.laplacian(np.pad(path(3), (1, 2))), np.array([0, 1, 1, 1, 0, 0], bool)
    alone = gsp.fourier_basis(gsp.laplacian(path(3)))
    close(gsp.fourier_basis(L, 3, node_mask=mask).eigenvalues, np.array([0, 1, 3]))
    eigenvalues, U = gsp.fourier_basis(L, node_mask=mask)
    close(eigenvalues, np.array([0, 1, 3, 3, 3, 3]))
    close(U, np.pad(alone.eigenvectors, [(1, 2), (0, 3)]))
    assert np.isfinite(jax.grad(lambda L: gsp.fourier_basis(L, node_mask=mask)[1].sum())(L)).all()


def test_refusals(form):
    with pytest.raises(ValueError, match=r"symmetrize.*magnetic.*poly_filter"):
        gsp.fourier_basis(gsp.laplacian(form(np.roll(np.eye(3), 1, 1))))
    with pytest.raises(ValueError, match='kind="normalized"'):
        gsp.fourier_basis(gsp.laplacian(form(path(3)), "random_walk"))
    with pytest.raises(ValueError, match="only 3 nodes"):
        gsp.fourier_basis(form(path(3)), 4)
    with pytest.raises(ValueError, match="max_nodes=2"):
        gsp.fourier_basis(form(path(3)), max_nodes=2)


@pytest.mark.parametrize("kind", ["combinatorial", "magnetic"])
def test_transform(kind):
    L = gsp.laplacian(random_graph(7, directed=kind == "magnetic"), kind)
    (eigenvalues, U), f, g = gsp.fourier_basis(L), noise(7, 7), noise(7, seed=1)
    close(gsp.igft(U, gsp.gft(U, f)), f)
    close(np.linalg.norm(gsp.gft(U, f), axis=0), np.linalg.norm(f, axis=0))
    close(gsp.gft(U, gsp.convolve(U, f, g)), gsp.gft(U, f) * gsp.gft(U, g)[:, None])
    expected = np.stack([L @ f, matrix_function(L, np.cos) @ f])
    close(gsp.spectral_filter(U, np.stack([eigenvalues, np.cos(eigenvalues)]), f), expected)
    text = jax.jit(gsp.spectral_filter).lower(U, eigenvalues, f).as_text()
    assert text.count("dot_general") == text.count("[HIGHEST") > 0


def test_transform_shapes():
    basis = gsp.fourier_basis(gsp.laplacian(path(3)), 2)
    with pytest.raises(TypeError, match="eigenvectors alone"):
        gsp.gft(basis, np.ones(3))
    with pytest.raises(ValueError, match="2 columns"):
        gsp.igft(basis[1], np.ones(3))
    with pytest.raises(ValueError, match="2 columns"):
        gsp.spectral_filter(basis[1], np.ones(3), np.ones(3))
    with pytest.raises(ValueError, match="f has 2 rows but the graph has 3 nodes"):
        gsp.gft(basis[1], np.ones((2, 3)))


@pytest.mark.parametrize(("normalized", "degree"), [(True, 1), (False, 2)])
def test_directed_basis_of_a_cycle_is_the_discrete_fourier_transform(form, normalized, degree):
    A = 2 * np.roll(np.eye(5), 1, 1)
    values, U = gsp.directed_fourier_basis(form(A), q=0.015, normalized=normalized)
    expected = degree * (1 - np.cos(2 * np.pi * (0.03 + np.arange(5) / 5)))
    close(values, np.sort(expected))
    close(U, np.exp(2j * np.pi * np.outer(np.arange(5), np.argsort(expected)) / 5) / np.sqrt(5))


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("kind", ["combinatorial", "normalized"])
def test_agrees_with_pygsp(kind):
    A = random_graph(12)
    G = pytest.importorskip("pygsp").graphs.Graph(A, lap_type=kind)
    G.compute_fourier_basis()
    values, U = gsp.fourier_basis(gsp.laplacian(A, kind))
    close((values, abs(U.T @ G.U)), (G.e, np.eye(12)), 1e-6)
