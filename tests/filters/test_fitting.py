import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gsp_jax as gsp
from tests.support import close, noise, path, random_graph, scrambled


@pytest.mark.parametrize("basis", ["chebyshev", gsp.Jacobi(1.0, 0.0)])
def test_a_high_order_filter_is_recovered_in_float32(basis):
    S, theta, x = gsp.rescale(gsp.laplacian(path(200))), noise(31), noise(200, 25)
    close(gsp.fit_filter(S, x, gsp.poly_filter(S, theta, x, basis=basis), 30, basis=basis), theta, 1e-4)


@pytest.mark.parametrize("ridge", [0.0, 0.7])
def test_value_and_derivatives_with_gaps(ridge, x64):
    W, x = scrambled(random_graph(7, directed=True) / 3), noise(7, 2) + 1j * noise(7, 2, seed=3)
    known = noise(7, 2, seed=2) < 0.8
    y = np.where(known, noise(7, 2, seed=1), np.nan)

    def reference(w, x, y, ridge):
        M = W.with_weights(w).todense()
        design = jnp.stack([x, M @ x, M @ M @ x], -1)[known]
        return jnp.linalg.solve(design.T.conj() @ design + ridge * jnp.eye(3), design.T.conj() @ y[known])

    def derivatives(function):
        theta, pull = jax.vjp(function, W.weights, x, y, ridge)
        return theta, pull(jnp.cos(theta))

    ours = derivatives(
        lambda w, x, y, ridge: gsp.fit_filter(W.with_weights(w), x, y, 2, known=known, ridge=ridge)
    )
    close(ours, derivatives(reference))


def test_padding_is_ignored(form):
    graphs, x, y = [path(3), random_graph(5)], noise(2, 5), noise(2, 5, seed=1)
    stack, mask = gsp.pad_batch(map(form, graphs))
    known = None if isinstance(stack, gsp.SparseMatrix) else mask
    theta = jax.vmap(lambda S, x, y, known: gsp.fit_filter(S, x, y, 1, known=known))(stack, x, y, known)
    close(theta[0], np.linalg.lstsq(np.c_[x[0, :3], path(3) @ x[0, :3]], y[0, :3])[0])


def test_bad_values():
    S, x = path(3), np.eye(3)[0]
    with pytest.raises(ValueError, match=r"only 3 of the 5 coefficients.*ridge"):
        gsp.fit_filter(S, x, x, 4)
    with pytest.raises(ValueError, match="only 0 of"):
        gsp.fit_filter(S, 0 * x, x, 4)
    assert np.isfinite(gsp.fit_filter(S, x, x, 4, ridge=0.1)).all()
    with pytest.raises(ValueError, match="known="):
        gsp.fit_filter(S, x, x * np.nan, 4)
    with pytest.raises(ValueError, match="not negative"):
        gsp.fit_filter(S, x, x, 4, ridge=-1.0)
    with pytest.raises(ValueError, match="one shape"):
        gsp.fit_filter(S, x, np.eye(3), 1)
    with pytest.raises(ValueError, match="union"):
        gsp.fit_filter(gsp.disjoint_union([S])[0], x, x, 1)
