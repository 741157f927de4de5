import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gsp_jax as gsp
from tests.support import close, complete, cycle, dense, noise, path, random_graph


def test_worked_example(form):
    A = gsp.from_edges([0, 1, 1, 2, 2, 2, 3, 4, 5, 6], [1, 2, 5, 3, 5, 6, 4, 5, 6, 7]).todense()
    L = gsp.laplacian(form(A))
    assert np.diag(dense(L)).tolist() == [1, 3, 4, 2, 2, 4, 3, 1]
    spectrum = [0, 0.585786, 0.763932, 2, 2.585786, 3.414214, 5.236068, 5.414214]
    close(gsp.fourier_basis(L).eigenvalues, np.array(spectrum))


@pytest.mark.parametrize("kind", ["normalized", "random_walk", "signed_normalized", "magnetic"])
def test_isolated_node(form, kind):
    A = np.pad(path(2), (0, 1))
    close(dense(gsp.laplacian(form(A), kind)), np.pad([[1, -1], [-1, 1]], (0, 1)))
    sparse = gsp.as_sparse(path(3))
    build = sparse.with_weights if form is gsp.as_sparse else lambda w: sparse.with_weights(w).todense()
    gradient = jax.grad(lambda w: gsp.smoothness(gsp.laplacian(build(w), kind), noise(3)))
    assert np.isfinite(gradient(jnp.array([1.0, 0.0]))).all()


def test_self_loop(form):
    A = form(np.array([[0, 1], [1, 1]]))
    close(dense(gsp.laplacian(A, "normalized")), np.array([[1, -0.707107], [-0.707107, 0.5]]))
    close(dense(gsp.gcn_adjacency(A)), np.array([[0.5, 0.408248], [0.408248, 0.666667]]))
    close(dense(gsp.laplacian(form(path(2) + 1e12 * np.eye(2)))), np.array([[1, -1], [-1, 1]]))


def test_parallel_edges():
    A = gsp.from_edges([0, 0, 1], [1, 1, 2])
    assert A.weights.tolist() == [2, 1]
    close(gsp.fourier_basis(gsp.laplacian(A, "normalized")).eigenvalues, np.array([0, 1, 2]))


@pytest.mark.parametrize(("dtype", "weight"), [(np.int8, 100), (np.uint8, 200), (bool, 1), (np.float16, 4e4)])
def test_narrow_types_are_promoted(form, dtype, weight):
    L = dense(gsp.laplacian(form(path(3, weight).astype(dtype))))
    assert (L.dtype, L[1].tolist()) == (np.float32, [-weight, 2 * weight, -weight])


def test_large_integers_do_not_wrap():
    assert gsp.laplacian(path(2).astype(int) << 40)[0, 0] == 2.0**40


def test_negative_weight(form):
    A = form(np.array([[0, 1, 1], [1, 0, -1], [1, -1, 0]]))
    for function in (gsp.laplacian, gsp.gcn_adjacency):
        with pytest.raises(ValueError, match=r'negative weight, -1\..*kind="signed"'):
            function(A)
        assert np.isnan(jax.jit(function)(A) @ np.ones(3)).all()
    close(gsp.fourier_basis(gsp.laplacian(A, "signed")).eigenvalues, np.array([1, 1, 4]))


def test_a_fault_spoils_the_gradient_and_only_its_own_graph():
    stack = jnp.array([path(3), -path(3)])
    total = jax.value_and_grad(lambda A: gsp.laplacian(A)[0, 0])
    values, gradients = jax.vmap(total)(stack)
    assert np.isnan(values).tolist() == np.isnan(gradients[:, 0, 1]).tolist() == [False, True]
    with pytest.raises(ValueError, match="negative"):
        total(stack[1])


def test_bad_arguments(form):
    with pytest.raises(ValueError, match="kind must be one of"):
        gsp.laplacian(form(path(3)), "normalised")
    with pytest.raises(ValueError, match="arcs in but none out"):
        gsp.laplacian(form(np.triu(path(3))), "normalized")
    with pytest.raises(ValueError, match="overflows"):
        gsp.laplacian(form(path(3, 3e38)))
    with pytest.raises(ValueError, match="NaN"):
        gsp.laplacian(path(3, np.nan))


def test_large_weights_are_judged_relatively(form):
    A = np.array([[0, 1.1e4, 2.3e4], [1.1e4, 0, 3.7e4], [2.3e4, 3.7e4, 0]])
    A[0, 1] *= 1 + 2e-7
    expected = np.linalg.eigvalsh(np.diag(A.sum(1)) - A)
    close(gsp.fourier_basis(gsp.laplacian(form(A))).eigenvalues, expected)


def test_a_weak_arc_beside_heavy_edges_is_still_directed(form):
    A = np.zeros((4, 4))
    A[0, 1] = A[1, 0] = 1e6
    A[2, 3] = 1e-6
    with pytest.raises(ValueError, match="symmetrize"):
        gsp.fourier_basis(gsp.laplacian(form(A)))


def test_smoothness_survives_a_large_mean(form):
    A, f = random_graph(30), (1000 + noise(30) / 100).astype(np.float32)
    expected = (A * np.subtract.outer(f, f) ** 2).sum() / 2
    close(gsp.smoothness(gsp.laplacian(form(A)), f), expected)


def test_smoothness_of_complex_signals(form):
    f = np.exp(2j * np.pi * np.arange(4) / 4)
    close(gsp.smoothness(gsp.laplacian(form(cycle(4))), f), 8.0)
    close(gsp.smoothness(gsp.laplacian(form(complete(4))), f + 3j), 16.0)


@pytest.mark.parametrize("kind", ["normalized", "random_walk"])
def test_an_outliers_tiny_degree_leaves_the_gradient_finite(kind):
    A = gsp.as_sparse(path(3))

    def entry(width):
        return (gsp.laplacian(A.with_weights(jnp.exp(-jnp.array([1.0, 49]) / width)), kind) @ np.eye(3))[2, 2]

    assert abs(jax.grad(entry)(1.0)) < 1e-4
