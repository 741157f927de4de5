from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gsp_jax as gsp
from gsp_jax.operators import product
from tests.support import chebyshev_matrices, close, dense, noise, path, random_graph, scrambled


def test_orders_zero_and_one(form):
    M, f = random_graph(5) / 4, noise(5)
    close(gsp.cheb_filter(form(M), [3], f), 3 * f)
    close(gsp.cheb_filter(form(M), [[3], [2]], f), np.stack([3 * f, 2 * f]))
    close(gsp.cheb_filter(form(M), [3, 2], f), 3 * f + 2 * M @ f)
    close(gsp.cheb_basis(form(M), f, 0), f[None])
    close(gsp.cheb_conv(form(M), np.ones((1, 1, 2)), f[:, None]), np.stack([f, f], 1))


def test_nothing_is_squeezed_or_guessed(form):
    M = form(path(3))
    assert gsp.cheb_filter(M, np.ones((3, 3)), np.ones((3, 3))).shape == (3, 3, 3)
    assert gsp.cheb_filter(M, np.ones((1, 2, 3)), np.ones((3, 1, 4))).shape == (1, 2, 3, 1, 4)
    assert gsp.cheb_filter(M, np.ones(3), np.ones((3, 0))).shape == (3, 0)


def test_directed_shift(form):
    close(gsp.poly_filter(form(np.roll(np.eye(3), 1, 1)), [1, 2, 3], [1, 0, 0]), np.array([1, 3, 2]))


def test_k_hop_locality(form):
    y = gsp.cheb_filter(gsp.rescale(gsp.laplacian(form(path(9)))), np.ones(4), np.eye(9)[0])
    assert (np.asarray(y) != 0).tolist() == [True] * 4 + [False] * 5


@pytest.mark.parametrize(("columns", "block"), [(3, 8), (19, 8), (16, 8)])
@pytest.mark.parametrize("bank", [(), (2,)])
def test_blocks_of_columns(columns, block, bank):
    M, theta, f = random_graph(7, directed=True) / 4, noise(*bank, 6), noise(7, columns)

    def derivatives(function):
        y, pull = jax.vjp(function, theta, f)
        return y, pull(jnp.cos(y))

    expected = derivatives(
        lambda theta, f: jnp.einsum("...k,kij,jf->...if", theta, chebyshev_matrices(M, 5), f)
    )
    with mock.patch.object(product, "column_block", return_value=block) as chosen:
        close(derivatives(lambda theta, f: gsp.cheb_filter(scrambled(M), theta, f)), expected)
    assert chosen.called


def test_rows_added_for_the_threads_change_nothing():
    A, _ = gsp.disjoint_union([random_graph(5), 3 * random_graph(8)])

    def loss(w, t, f):
        y = gsp.apply_filter(gsp.laplacian(A.with_weights(w)), gsp.kernels.heat(t), f, order=12)
        return jnp.sin(y).sum()

    def gradients():
        arguments = A.weights, jnp.array([0.1, 0.2]), noise(13, 2)
        return jax.jit(jax.value_and_grad(loss, (1, 2)))(*arguments), jax.jit(jax.grad(loss))(*arguments)

    expected = gradients()
    jax.clear_caches()
    with mock.patch.object(product, "missing_rows", return_value=3) as asked:
        close(gradients(), expected)
    assert asked.called


@pytest.mark.parametrize("bank", [(), (3,)])
def test_gradient_memory_does_not_grow_with_the_order(bank):
    M, f = gsp.as_sparse(path(2000)), jnp.ones((2000, 8))
    gradient = jax.jit(jax.grad(lambda theta, f: (gsp.cheb_filter(M, theta, f) ** 2).sum(), (0, 1)))
    low, high = (
        gradient.lower(jnp.ones((*bank, order + 1)), f).compile().memory_analysis().temp_size_in_bytes
        for order in (20, 200)
    )
    assert high < low + f.nbytes


def test_dtypes(form):
    M, theta, f = random_graph(5) / 4, noise(9), noise(5)
    expected = np.einsum("k,kij->ij", theta, chebyshev_matrices(M, 8))
    close(gsp.cheb_filter(form(M), theta, f * 1j), expected @ f * 1j)
    close(gsp.cheb_filter(form(M), theta * 1j, f > 0), expected @ (f > 0) * 1j)
    narrow = jnp.asarray(f, jnp.bfloat16)
    y = gsp.cheb_filter(form(M), theta, narrow)
    assert y.dtype == jnp.bfloat16
    close(y.astype(float), expected @ narrow.astype(float), 2**-8)
    with jax.enable_x64(True):
        single = gsp.rescale(gsp.laplacian(form(M.astype(np.float32))), 2.0)
        assert dense(single).dtype == gsp.cheb_filter(single, theta, f.astype(np.float32)).dtype == np.float32
        assert (
            gsp.apply_filter(gsp.laplacian(M.astype("f")), gsp.kernels.heat(1.0), f > 0).dtype == np.float32
        )
        assert gsp.cheb_filter(single, theta, f).dtype == np.float64


def test_bad_arguments():
    M = path(3)
    with pytest.raises(ValueError, match=r"f has 2 rows but the graph has 3 nodes.*f\.T"):
        gsp.cheb_filter(M, [1], np.ones((2, 3)))
    with pytest.raises(ValueError, match="order \\+ 1 coefficients"):
        gsp.cheb_filter(M, [], np.ones(3))
    with pytest.raises(TypeError, match="apply_filter"):
        gsp.cheb_filter(M, gsp.kernels.heat(1), np.ones(3))
    with pytest.raises(ValueError, match="static"):
        jax.jit(gsp.cheb_basis)(M, np.ones(3), 2)
    with pytest.raises(ValueError, match="at least 0"):
        gsp.cheb_basis(M, np.ones(3), -1)
    with pytest.raises(ValueError, match="NaN"):
        gsp.cheb_filter(M * np.nan, [1], np.ones(3))
