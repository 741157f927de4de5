import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gsp_jax as gsp
from gsp_jax.linalg.solvers import solve
from gsp_jax.operators import as_operator
from tests.support import close, combinatorial, noise, path, random_graph

pytestmark = pytest.mark.usefixtures("x64")


def solved(A, b, **options):
    M = as_operator(A, "A")
    return solve(M, M.apply, jnp.asarray(b), **options)


def test_complex_values_and_derivatives_match_a_direct_solve():
    root, b = (noise(9, k) + 1j * noise(9, k, seed=1) for k in (9, 2))

    def derivatives(inverse):
        def loss(t):
            A = jnp.eye(9) * t[0] + t[1] * root @ root.conj().T
            return (inverse(A, b * t[0] + 1j * t[1]) ** 2).real.sum()

        t = jnp.array([1.5, 0.7])
        return jax.jit(lambda t: (*jax.value_and_grad(loss)(t), jax.hessian(loss)(t)))(t)

    close(derivatives(lambda A, b: solved(A, b).x), derivatives(jnp.linalg.solve), 1e-9)


def test_columns_of_any_scale_converge_by_themselves():
    A, scales = np.eye(40) + combinatorial(random_graph(40)), np.array([0, 1e-200, 1, 1e200])
    x, converged, _ = solved(A, noise(40, 1) * scales, precondition=lambda r: r / np.diag(A)[:, None])
    assert converged.all()
    assert not x[:, 0].any()
    close(x[:, 1:] / scales[1:], np.tile(np.linalg.solve(A, noise(40, 1)), 3))


def test_a_failure_spoils_its_own_column_and_its_derivative():
    A = 0.01 * np.eye(40) + combinatorial(path(40))
    b = np.c_[np.ones(40), noise(40)]
    (x, converged, _), (change, *_) = jax.jvp(lambda b: solved(A, b, max_iterations=8), (b,), (b[:, ::-1],))
    assert converged.tolist() == [True, False]
    close(x[:, 0], np.full(40, 100.0))
    assert np.isnan(x[:, 1]).all()
    assert np.isnan(change[:, 0]).all()


def test_the_recurrence_s_residual_is_not_believed():
    A = (1e-4 * np.eye(40) + combinatorial(path(40))).astype(np.float32)
    assert not solved(A, noise(40).astype(np.float32), tol=1e-7).converged


def test_second_derivative_of_the_largest_eigenvalue():
    A = gsp.as_sparse(random_graph(7))

    def hessian(top):
        return jax.jit(jax.hessian(lambda w: top(gsp.laplacian(A.with_weights(w)))))(A.weights)

    close(hessian(gsp.max_eigenvalue), hessian(lambda L: jnp.linalg.eigvalsh(L.todense())[-1]), 1e-7)
