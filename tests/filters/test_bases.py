import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.interpolate
import scipy.special
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import gsp_jax as gsp
from tests.support import close, matrix_function, noise, normalized, path, random_graph, scrambled


def cardinal(k, order, x):
    nodes = np.polynomial.chebyshev.chebpts1(order + 1)
    return scipy.interpolate.barycentric_interpolate(nodes, np.eye(order + 1)[k], x)


FAMILIES = {
    "monomial": ("monomial", lambda k, _, x: x**k),
    "chebyshev": ("chebyshev", lambda k, _, x: scipy.special.eval_chebyt(k, x)),
    "interpolation": ("interpolation", cardinal),
    "bernstein": ("bernstein", lambda k, K, x: scipy.stats.binom.pmf(k, K, np.clip((1 + x) / 2, 0, 1))),
    "jacobi": (gsp.Jacobi(2.0, -0.25), lambda k, _, x: scipy.special.eval_jacobi(k, 2, -0.25, x)),
}
S = np.asarray(normalized(random_graph(7)), float) - np.eye(7)


def terms(formula, order):
    return np.stack([matrix_function(S, lambda x, k=k: formula(k, order, x)) for k in range(order + 1)])


@pytest.mark.parametrize("name", FAMILIES)
def test_filter_stack_and_response_follow_the_formula(name, x64):
    (basis, formula), theta, f, x = FAMILIES[name], noise(2, 6), noise(7, 2), np.linspace(-1, 1, 9)
    stack = terms(formula, 5) @ f
    close(gsp.poly_basis(scrambled(S), f, 5, basis=basis), stack, 1e-6)
    close(gsp.poly_filter(scrambled(S), theta, f, basis=basis), np.tensordot(theta, stack, 1), 1e-6)
    close(gsp.poly_response(theta, x, basis=basis), theta @ [formula(k, 5, x) for k in range(6)])


@pytest.mark.parametrize("name", ["interpolation", "bernstein", "jacobi"])
def test_high_orders_hold_in_float32(name):
    (basis, formula), theta, f = FAMILIES[name], noise(61), noise(7)
    peak = abs(theta @ [formula(k, 60, np.linspace(-1, 1, 201)) for k in range(61)]).max()
    error = gsp.poly_filter(S, theta, f, basis=basis) - theta @ (terms(formula, 60) @ f)
    assert np.linalg.norm(error) < 1e-4 * peak * np.linalg.norm(f)


@pytest.mark.parametrize("basis", ["interpolation", "bernstein", gsp.Jacobi()])
def test_order_zero(basis):
    close(gsp.poly_filter(S, [3], np.ones(7), basis=basis), np.full(7, 3))


@pytest.mark.parametrize(("a", "b"), [(0.0, 0.0), (-0.5, -0.5), (0.5, -0.5)])
def test_jacobi_where_the_general_step_divides_by_zero(a, b):
    x = np.linspace(-1, 1, 5)
    expected = scipy.special.eval_jacobi(np.arange(4)[:, None], a, b, x)
    close(gsp.poly_response(np.eye(4), x, basis=gsp.Jacobi(a, b)), expected)


@given(st.integers(0, 1000))
def test_k_hop_locality_and_bernstein_range(seed):
    theta, M = noise(4, seed=seed), gsp.rescale(gsp.laplacian(path(9)))
    assert not gsp.poly_filter(M, theta, np.eye(9)[0], basis="bernstein")[4:].any()
    response = gsp.poly_response(theta, np.linspace(-1, 1, 9), basis="bernstein")
    assert theta.min() - 1e-5 <= response.min() <= response.max() <= theta.max() + 1e-5


def test_per_channel_with_every_derivative(x64):
    A, f, theta = scrambled(S), noise(7, 3, 7), noise(7, 5)

    def ours(w, theta, f, basis):
        return gsp.poly_filter(A.with_weights(w), theta, f, basis=basis, per_channel=True)

    def stacked(w, theta, f, basis):
        stack = gsp.poly_basis(A.with_weights(w).todense(), f, 4, basis=basis)
        return jnp.einsum("ck,knbc->nbc", theta, stack)

    def derivatives(function):
        y, pull = jax.vjp(function, A.weights, theta, f, gsp.Jacobi(1.0, 0.5))
        return y, pull(jnp.cos(y))

    close(derivatives(ours), derivatives(stacked))


def test_jacobi_parameters_have_the_right_slope(x64):
    theta, f = noise(5), noise(7)

    def reference(a):
        return theta @ (terms(lambda k, _, x: scipy.special.eval_jacobi(k, a, 0.5, x), 4) @ f)

    slope = jax.jit(jax.jacfwd(lambda a: gsp.poly_filter(S, theta, f, basis=gsp.Jacobi(a, 0.5))))(1.0)
    close(slope, (reference(1 + 1e-5) - reference(1 - 1e-5)) / 2e-5, 1e-6)


def test_a_union_gives_each_graph_its_own_result():
    graphs, f, theta = [path(3), random_graph(4)], noise(7, 2), noise(2, 4)

    def run(A, f):
        return gsp.poly_filter(gsp.rescale(gsp.laplacian(A)), theta, f, basis="bernstein", per_channel=True)

    close(run(gsp.disjoint_union(graphs)[0], f)[:3], run(graphs[0], f[:3]))


def test_bad_arguments():
    f = np.ones(7)
    with pytest.raises(ValueError, match=r'basis must be.*"bernstein" or Jacobi'):
        gsp.poly_filter(S, [1], f, basis="jacobi")
    with pytest.raises(ValueError, match="two real numbers"):
        gsp.poly_filter(S, [1], f, basis=gsp.Jacobi(np.ones(2), 0))
    with pytest.raises(ValueError, match="per_channel needs"):
        gsp.poly_filter(S, np.ones((7, 2)), f, per_channel=True)
    with pytest.raises(ValueError, match="above -1, but one is -2"):
        gsp.poly_filter(S, [1, 1], f, basis=gsp.Jacobi(-2.0, 0.0))
    assert np.isnan(jax.jit(lambda P: gsp.poly_filter(S, [1, 1], f, basis=P))(gsp.Jacobi(-2.0, 0.0))).all()
