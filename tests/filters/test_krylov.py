import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.scipy.linalg import expm

import gsp_jax as gsp
from gsp_jax.kernels import heat, tikhonov
from tests.support import (
    close,
    combinatorial,
    complete,
    matrix_function,
    noise,
    path,
    random_graph,
    scrambled,
)

lanczos = functools.partial(gsp.apply_filter, method="lanczos")
E0 = np.eye(3)[0]
HEAT = np.array([0.525571, 0.316738, 0.157691])
LONG = np.asarray(combinatorial(path(300)), float)


def test_known_values(form):
    L = gsp.laplacian(form(path(3)))
    close(lanczos(L, heat(1), E0), HEAT)
    close(lanczos(L, tikhonov(1), E0), np.array([0.625, 0.25, 0.125]))
    close(lanczos(L, heat(1), 1e-30 * E0), 1e-30 * HEAT)
    close(lanczos(0 * gsp.laplacian(path(3)), lambda x: 2 + np.sqrt(x), E0), 2 * E0)


def test_breakdown_and_a_bank():
    f = np.array([[1, 1, 1], [0, 0, 0], [1, 0, -1], [1, np.nan, 0]]).T
    y = lanczos(gsp.laplacian(path(3)), [jnp.sqrt, heat(1)], f)
    close(y[..., :3], np.stack([f[:, :3] * [0, 0, 1], f[:, :3] * [1, 1, np.exp(-1)]]), 1e-6)
    assert np.isnan(y[..., 3]).all()
    assert lanczos(gsp.laplacian(path(3)), heat(np.ones(2)), np.ones((3, 0))).shape == (2, 3, 0)


@pytest.mark.parametrize("kind", ["random_walk", "magnetic"])
def test_other_kinds(kind, x64):
    L, f = gsp.laplacian(scrambled(random_graph(7, directed=kind == "magnetic")), kind), noise(7, 2)
    close(lanczos(L, lambda x: jnp.exp(1j * x), f, tol=1e-10), expm(1j * L.todense()) @ f)


@given(st.floats(0.1, 300), st.sampled_from([1e-2, 1e-4]), st.integers(0, 99))
def test_tol_is_met(t, tol, seed):
    f = noise(300, seed=seed)
    error = lanczos(LONG, heat(t), f, tol=tol) - matrix_function(LONG, lambda x: np.exp(-t * x)) @ f
    assert np.linalg.norm(error) <= tol * np.linalg.norm(f)


def test_a_peak_that_no_ritz_value_has_reached_is_noticed():
    """Every iterate up to this order is almost zero, so they agree with each other."""
    f = noise(300) + 1
    run = functools.partial(lanczos, LONG, heat(1e4), order=4, tol=1e-2)
    with pytest.raises(ValueError, match=r"order 4 may leave an error.*tol=0.01"):
        run(f)
    assert np.isnan(jax.jit(run)(f)).all()


def test_an_outlying_eigenvalue_costs_few_steps():
    A = path(300)
    A[0, 1] = A[1, 0] = 300
    L, f = gsp.laplacian(A), noise(300)
    close(
        lanczos(L, heat(1), f, order=24, tol=1e-3),
        matrix_function(np.float64(L), lambda x: np.exp(-x)) @ f,
        1e-3,
    )
    assert gsp.cheb_order(heat(1), gsp.spectral_bound(L), 1e-3) > 2 * 24


@pytest.mark.parametrize("options", [{"tol": 1e-10}, {"tol": 1e-10, "order": 20}])
def test_derivatives_at_a_breakdown(options, x64):
    A, weights = gsp.as_sparse(complete(4)), np.arange(4.0)

    def ours(w, t, f):
        return weights @ lanczos(gsp.laplacian(A.with_weights(w)), heat(t), f, **options) ** 2

    def exact(w, t, f):
        return weights @ (expm(-t * combinatorial(A.with_weights(w).todense())) @ f) ** 2

    point = A.weights, 0.5, np.eye(4)[0]
    transform = jax.jit if "order" in options else lambda function: function
    close(
        transform(jax.value_and_grad(ours, (0, 1, 2)))(*point),
        jax.value_and_grad(exact, (0, 1, 2))(*point),
        1e-7,
    )
    if "order" in options:
        close(jax.jit(jax.hessian(ours, 1))(*point), jax.hessian(exact, 1)(*point), 1e-7)


def test_a_derivative_that_cannot_meet_tol_is_nan_beside_a_right_value():
    L = gsp.laplacian(path(3))
    run = jax.jit(jax.value_and_grad(lambda t, f: lanczos(L, heat(t), f, order=4, tol=1e-3)[0], 1))
    value, gradient = run(300.0, np.ones(3))
    close(value, 1.0)
    assert np.isnan(gradient).all()


def test_a_trace_needs_an_order_only_where_it_hides_the_kernel():
    L = gsp.laplacian(path(3))
    close(jax.jit(jax.vmap(lambda f: lanczos(L, heat(1), f)))(np.eye(3))[0], HEAT)
    close(jax.jit(lambda: lanczos(L, heat(1), E0))(), HEAT)
    close(jax.jacrev(lambda t: lanczos(L, heat(t), E0))(0.0), np.array([-1, 1, 0]))
    with pytest.raises(ValueError, match="Pass order= with tol="):
        jax.jit(lambda t: lanczos(L, heat(t), E0))(1.0)


def test_batches():
    graphs, f = [path(3), 5 * random_graph(4)], np.r_[E0, noise(4)]
    second = expm(-combinatorial(graphs[1])) @ f[3:]
    close(lanczos(gsp.laplacian(gsp.disjoint_union(graphs)[0]), heat(1), f), np.r_[HEAT, second])
    stack = jax.vmap(lambda A, f: lanczos(gsp.laplacian(A), heat(1), f, order=8, tol=1e-4))
    y = stack(gsp.pad_batch(graphs)[0], np.stack([np.r_[E0, 0], f[3:]]))
    close(y, np.stack([np.r_[HEAT, 0], second]))


@pytest.mark.parametrize(
    ("L", "kernel", "options", "message"),
    [
        (path(3), heat(1), {}, "negative eigenvalue"),
        (np.triu(path(3)), heat(1), {}, "symmetric"),
        (np.eye(3), lambda x: 1 / x, {}, "infinite"),
        (np.eye(3), heat(1), {"tol": 1e-9}, "Rounding in float32"),
        (np.eye(3), heat(1), {"lmax": 0.5}, "below the largest"),
        (np.eye(3), heat(1), {"lmax": -1.0}, "not negative"),
    ],
)
def test_bad_values(L, kernel, options, message):
    with pytest.raises(ValueError, match=message):
        lanczos(L, kernel, E0, **options)


def test_pygsp_agrees(x64):
    pygsp = pytest.importorskip("pygsp")
    A, f = random_graph(40), noise(40)
    G = pygsp.graphs.Graph(A)
    G.compute_fourier_basis()
    expected = pygsp.filters.Heat(G, 10).filter(f, method="exact")
    close(lanczos(gsp.laplacian(A), heat(10 / G.lmax), f, tol=1e-8), expected, 1e-7)
