import jax
import numpy as np
import pytest
import scipy.linalg
from hypothesis import example, given, settings
from hypothesis import strategies as st

import gsp_jax as gsp
from tests.support import close, complete, cycle, dense, path, random_graph, star


def top(L):
    return np.linalg.eigvals(np.asarray(dense(L), complex)).real.max()


@settings(max_examples=150)
@example(82, "signed")
@given(st.integers(0, 10**6), st.sampled_from(["combinatorial", "normalized", "random_walk", "signed"]))
def test_the_bound_holds_and_the_eigenvalue_is_accurate(seed, kind):
    rng = np.random.default_rng(seed)
    A = np.triu(10 ** rng.uniform(-3, 3, (12, 12)) * (rng.random((12, 12)) < rng.random()), rng.integers(2))
    if seed % 2:
        A[:6, :6] = A[6:, 6:] = 0  # Bipartite, where the bound is attained.
    A = A * rng.choice([-1, 1], A.shape) if kind == "signed" else A
    L = gsp.laplacian(A + A.T, kind)
    assert top(L) <= float(gsp.spectral_bound(L)) <= 2.1 * top(L)
    close(gsp.max_eigenvalue(L), top(L))


def test_known_values(form):
    L = gsp.laplacian(form(path(3, 10)))
    close(gsp.max_eigenvalue(L), 30.0)
    assert 30 <= gsp.spectral_bound(L) <= 30.01
    close(np.linalg.eigvalsh(dense(gsp.rescale(gsp.laplacian(form(path(3))), 3))), np.array([-1, -1 / 3, 1]))
    close(gsp.spectral_bound(gsp.laplacian(form(star(30)), "normalized")), 2.0, 1e-6)


def test_components_of_very_different_scale(form):
    L = gsp.laplacian(form(scipy.linalg.block_diag(path(4, 1e6), complete(3) * 1e-6, 0)))
    assert top(L) <= gsp.spectral_bound(L) <= 1.05 * top(L)


def test_an_indefinite_matrix_does_not_get_the_diagonal_bound(form):
    assert gsp.spectral_bound(form(-path(5))) >= top(-path(5))


@pytest.mark.parametrize("n", [0, 1, 3])
def test_no_edges(form, n):
    L = gsp.laplacian(form(np.zeros((n, n))))
    assert gsp.spectral_bound(L) == gsp.max_eigenvalue(L) == 0
    close(dense(gsp.rescale(L)), -np.eye(n))


def test_a_long_ring():
    nodes = np.arange(20_000)
    close(gsp.max_eigenvalue(gsp.laplacian(gsp.from_edges(nodes, np.roll(nodes, 1)))), 4.0, 2e-6)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize(
    ("A", "kind"), [(cycle(301), "normalized"), (random_graph(40, directed=True), "magnetic")]
)
def test_float64(A, kind):
    L = gsp.laplacian(gsp.as_sparse(A), kind)
    close(gsp.max_eigenvalue(L), top(L), 1e-9)


def test_refusals(form):
    L = gsp.laplacian(form(path(3)))
    with pytest.raises(ValueError, match="lmax is -1"):
        gsp.rescale(L, -1)
    assert np.isnan(dense(jax.jit(gsp.rescale)(L, -1.0))[0, 0])
    with pytest.raises(ValueError, match="one real number"):
        gsp.rescale(L, np.ones(3))
    with pytest.raises(ValueError, match="directed"):
        gsp.max_eigenvalue(gsp.laplacian(form(np.triu(path(3)))))
