import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import scipy.linalg
from numpy.polynomial.chebyshev import chebval

import gsp_jax as gsp
from gsp_jax.kernels import heat, tikhonov
from tests.support import close, combinatorial, complete, cycle, matrix_function, noise, path, random_graph

E0 = np.array([1, 0, 0])
methods = pytest.mark.parametrize("method", ["chebyshev", "exact"])


@methods
def test_known_values(form, method):
    L = gsp.laplacian(form(path(3)))
    close(gsp.apply_filter(L, heat(1), E0, method=method), np.array([0.525571, 0.316738, 0.157691]), 2e-5)
    close(gsp.apply_filter(L, tikhonov(1), E0, method=method), np.array([0.625, 0.25, 0.125]), 2e-5)
    assert gsp.apply_filter(L, heat(np.arange(3)), np.eye(3), method=method).shape == (3, 3, 3)


@methods
@pytest.mark.parametrize("n", [0, 1, 3])
def test_no_edges(form, method, n):
    y = gsp.apply_filter(gsp.laplacian(form(np.zeros((n, n)))), lambda x: 2 + x**1.5, noise(n), method=method)
    close(y, 2 * noise(n))


@methods
@pytest.mark.parametrize("kind", ["normalized", "random_walk", "signed", "magnetic"])
def test_every_kind(form, method, kind):
    A = np.pad(random_graph(6, directed=kind == "magnetic", loops=True), (0, 1))
    expected = scipy.linalg.expm(-np.asarray(gsp.laplacian(A, kind))) @ noise(7)
    close(gsp.apply_filter(gsp.laplacian(form(A), kind), heat(1), noise(7), method=method), expected, 3e-5)


@methods
def test_kernels_in_numpy_complex_or_listed(method):
    L, kernels = gsp.laplacian(path(3)), [np.cos, lambda x: jnp.exp(1j * x), lambda x: x**2]
    expected = np.stack([matrix_function(L, g)[0] for g in kernels])
    close(gsp.apply_filter(L, kernels, E0, method=method), expected)


def test_coefficient_convention():
    assert gsp.cheb_coefficients(lambda x: 1, 2, order=2).tolist() == [1, 0, 0]
    close(gsp.cheb_coefficients(lambda x: x, 6, order=1), np.array([3, 3]))


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize(
    ("kernel", "tol", "expected"),
    [
        (heat(0.01), None, 1e-5),
        (heat(300.0), None, 1e-5),
        (tikhonov(50.0), None, 1e-5),
        (heat(3.0), 1e-12, 1e-12),
        (lambda x: abs(x - 1) ** 1.5, None, 1e-3),
        (lambda x: jnp.exp(-(((x - 0.7) / 0.002) ** 2)), None, 1e-5),
    ],
)
def test_the_chosen_order_meets_the_tolerance(kernel, tol, expected):
    x = np.linspace(0, 2, 20_001)
    theta = np.asarray(gsp.cheb_coefficients(kernel, 2.0, tol=tol))
    assert len(theta) == gsp.cheb_order(kernel, 2.0, tol) + 1
    close(chebval(x - 1, theta), kernel(x), expected)
    if len(theta) > 5:
        assert abs(chebval(x - 1, theta[: len(theta) // 2]) - kernel(x)).max() > expected


@pytest.mark.parametrize("t", [1, 30, 1000])
def test_float32_meets_its_default_tolerance(t):
    L, f = gsp.laplacian(gsp.as_sparse(random_graph(200, density=0.01))), noise(200)
    expected = matrix_function(np.asarray(L.todense(), float), lambda x: np.exp(-t * x)) @ f
    assert np.linalg.norm(gsp.apply_filter(L, heat(t), f) - expected) < 2e-5 * np.linalg.norm(f)


def test_kernels_that_cannot_meet_the_tolerance():
    L = gsp.laplacian(path(3))
    for kernel, options, message in [
        (lambda x: x < 1.5, {}, 'too sharp.*method="exact"'),
        (heat(20), {"order": 4, "tol": 1e-4}, "order 4 leaves an error"),
        (heat(1), {"tol": 1e-9}, "float64"),
        (heat(1e5), {}, "float64"),
        (lambda x: 1 / x, {}, "infinite"),
        (lambda x: 1 / x, {"order": 5}, "infinite"),
        (lambda x: 1 / x, {"method": "exact"}, "infinite"),
        (lambda x: x.sum()[None], {}, "elementwise"),
        (heat(1), {"method": "exact", "order": 3}, "belong to"),
        (heat(1), {"method": "exact", "max_nodes": 2}, "chebyshev"),
        (heat(1), {"method": "fast"}, "method must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            gsp.apply_filter(L, kernel, E0, **options)
    with pytest.raises(ValueError, match="at least 0"):
        tikhonov(-1)


def test_exact_refuses_eigenvalues_lost_to_rounding():
    A = np.diag([1e7, 1], 1)
    with pytest.raises(ValueError, match="float64"):
        gsp.apply_filter(gsp.laplacian(A + A.T), heat(1), E0, method="exact")


def test_under_jit(form):
    L = gsp.laplacian(form(path(3)))
    expected = gsp.apply_filter(L, heat(1), E0)
    close(jax.jit(lambda f: gsp.apply_filter(L, heat(1), f))(E0), expected)
    close(jax.jit(lambda L: gsp.apply_filter(L, heat(1), E0, lmax=3))(L), expected, 2e-5)
    with pytest.raises(ValueError, match="order= with tol="):
        jax.jit(lambda L: gsp.apply_filter(L, heat(1), E0))(L)
    with pytest.raises(ValueError, match="order= with tol="):
        jax.jit(lambda t: gsp.apply_filter(L, lambda x: jnp.exp(-t * x), E0))(1.0)
    checked = jax.jit(lambda kernel: gsp.apply_filter(L, kernel, E0, order=10, tol=1e-5))
    close(checked(heat(1.0)), expected, 2e-5)
    assert np.isnan(checked(heat(30.0))).all()


@pytest.mark.parametrize("kind", ["combinatorial", "normalized"])
def test_a_low_lmax_is_found(form, kind):
    L = gsp.laplacian(form(random_graph(300, density=0.01)), kind)
    lmax, run = (
        gsp.max_eigenvalue(L),
        lambda lmax: gsp.apply_filter(L, heat(1), noise(300), lmax=lmax, order=20),
    )
    close(run(lmax), run(None))
    with pytest.raises(ValueError, match="below the largest eigenvalue"):
        run(0.995 * lmax)
    assert np.isnan(jax.jit(run)(0.98 * lmax)).all()


def test_a_matrix_that_is_no_laplacian(form):
    A = random_graph(8)
    for M in (form(A), gsp.rescale(gsp.laplacian(form(A)))):
        with pytest.raises(ValueError, match="negative eigenvalue"):
            gsp.apply_filter(M, heat(1), noise(8))
    for kind in ("combinatorial", "random_walk"):
        with pytest.raises(ValueError, match="directed"):
            gsp.apply_filter(gsp.laplacian(form(random_graph(8, directed=True)), kind), heat(1), noise(8))


@methods
def test_the_order_serves_the_parameters_derivatives(method):
    L = gsp.laplacian(path(3))
    close(jax.jacrev(lambda t: gsp.apply_filter(L, heat(t), E0, method=method))(0.0), np.array([-1, 1, 0]))
    wavy = jax.jacfwd(lambda a: gsp.apply_filter(L, lambda x: 1 + a * jnp.sin(9 * x), E0, method=method))
    close(wavy(0.0), matrix_function(L, lambda x: np.sin(9 * x))[0], 1e-4)


@pytest.mark.parametrize(
    ("A", "expected"),
    [(complete(4), -0.018316), (cycle(4), -0.067668), (scipy.linalg.block_diag(path(2), path(2)), -0.135335)],
)
def test_exact_derivatives_at_repeated_eigenvalues(A, expected):
    S = gsp.as_sparse(A)

    def ours(w):
        return gsp.apply_filter(gsp.laplacian(S.with_weights(w)), heat(1), np.eye(4)[0], method="exact")[0]

    def reference(w):
        return jax.scipy.linalg.expm(-combinatorial(S.with_weights(w).todense()))[0, 0]

    close(jax.grad(ours)(S.weights)[0], expected, 1e-4)
    close(jax.jit(jax.hessian(ours))(S.weights), jax.jit(jax.hessian(reference))(S.weights), 1e-4)


def test_exact_refuses_a_third_derivative():
    def entry(w):
        return gsp.apply_filter(w * gsp.laplacian(path(3)), heat(1), E0, method="exact")[0]

    with pytest.raises(NotImplementedError, match="two derivatives"):
        jax.eval_shape(jax.grad(jax.grad(jax.grad(entry))), 1.0)


def test_learning_edge_weights_and_a_scale():
    A, f = gsp.as_sparse(random_graph(12, density=0.1)), noise(12, 16)
    target, optimizer = gsp.apply_filter(gsp.laplacian(A), heat(0.6), f), optax.adam(0.03)

    def learn(build):
        def loss(p):
            L = gsp.laplacian(build(A.with_weights(jnp.exp(p["w"]))))
            return ((gsp.apply_filter(L, heat(jnp.exp(p["t"])), f, order=16, tol=1e-4) - target) ** 2).mean()

        def step(state, _):
            value, gradient = jax.value_and_grad(loss)(state[0])
            updates, moments = optimizer.update(gradient, state[1])
            return (optax.apply_updates(state[0], updates), moments), value

        start = {"w": jnp.zeros_like(A.weights), "t": jnp.array(-1.5)}
        (p, _), losses = jax.jit(lambda: jax.lax.scan(step, (start, optimizer.init(start)), length=500))()
        return jnp.exp(p["w"] + p["t"]), losses

    (sparse, losses), (dense, dense_losses) = learn(lambda A: A), learn(gsp.SparseMatrix.todense)
    close(sparse, 0.6 * A.weights, 1e-3)
    close((sparse, losses), (dense, dense_losses), 1e-3)


@methods
def test_derivatives_at_tiny_weights(method):
    A = gsp.as_sparse(path(3))

    def entry(w):
        options = {} if method == "exact" else {"order": 8}
        return gsp.apply_filter(gsp.laplacian(A.with_weights(w)), heat(1), E0, method=method, **options)[1]

    gradient = jax.jit(jax.grad(entry))
    for scale in (0, 1e-9, 1e-7):
        close(gradient(scale * jnp.array([1.0, 2])), np.array([1, 0]))
    close(jax.jit(jax.hessian(entry))(jnp.zeros(2)), np.array([[-2, -0.5], [-0.5, 0]]), 1e-4)


def test_a_sharp_kernel_with_no_edges():
    close(gsp.apply_filter(np.zeros((3, 3)), heat(1e5), E0), E0)


@methods
def test_a_transposed_walk_and_a_complex_parameter(form, method):
    L = gsp.laplacian(path(3), "random_walk")
    kernel = gsp.kernels.Kernel(lambda x, t: jnp.exp(-t * x), (1j,))
    y = gsp.apply_filter(gsp.laplacian(form(path(3)), "random_walk").T, kernel, E0, method=method)
    close(y, scipy.linalg.expm(-1j * np.asarray(L).T)[:, 0], 3e-5)


def test_a_high_order_raises_no_false_alarm():
    L = gsp.laplacian(random_graph(6), "random_walk")
    close(gsp.apply_filter(L, heat(1), np.ones(6), order=2001), np.ones(6), 1e-4)


def test_kernels_that_cannot_be_traced_or_widened():
    L = gsp.laplacian(path(3))

    def looped(x):
        return jax.lax.fori_loop(0, 2, lambda _, y: y * x, jnp.ones(x.shape, jnp.float32))

    def branching(t):
        return gsp.apply_filter(L, lambda x: jnp.exp(-t * x) if t > 0 else x, E0)[0]

    for kernel in (looped, lambda x: x[x < 9] ** 2):
        close(gsp.apply_filter(L, kernel, E0), (L @ L)[0])
    close(jax.grad(branching)(1.0), -matrix_function(L, lambda x: x * np.exp(-x))[0, 0], 1e-4)
