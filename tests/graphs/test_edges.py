import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gsp_jax as gsp
from tests.support import close, dense, noise, path

traced = jax.jit(gsp.from_edges, static_argnames=("num_nodes", "directed"))


def traced_weights(senders, receivers, weights, **options):
    return jax.jit(lambda w: gsp.from_edges(senders, receivers, w, **options))(weights)


@pytest.mark.parametrize("build", [gsp.from_edges, traced, traced_weights])
def test_repeats_add_and_mirror_images_are_one_edge(build):
    ends = np.array([[0, 0, 1, 2, 2, 9], [1, 1, 2, 1, 2, -1]])
    weights, mask = np.array([1, 1, 3, 3, 5, np.nan]), np.arange(6) < 5
    A = build(*ends, weights, num_nodes=4, edge_mask=mask)
    close(A.todense(), np.pad([[0, 2, 0], [2, 0, 3], [0, 3, 5]], (0, 1)))
    assert A.edges[:, :3].tolist() == [[0, 1, 2], [1, 2, 2]]
    A = build(*ends, weights, num_nodes=4, edge_mask=mask, directed=True)
    close(A.todense(), np.pad([[0, 2, 0], [0, 0, 3], [0, 3, 5]], (0, 1)))


@given(st.integers(0, 1000), st.booleans())
def test_traced_edges_mean_the_same(seed, directed):
    rng = np.random.default_rng(seed)
    ends, weights, mask = rng.integers(6, size=(2, 15)), rng.random(15), rng.random(15) < 0.8
    ends = ends if directed else np.sort(ends, 0)[::-1]
    expected = sp.coo_array((weights * mask, tuple(ends)), (6, 6)).toarray()
    expected = expected if directed else expected + np.tril(expected, -1).T
    A = traced(*ends, weights, num_nodes=6, directed=directed, edge_mask=mask)
    close(A @ np.eye(6), expected)
    close(A.T @ np.eye(6), expected.T)
    close(A.to_scipy().toarray(), expected)
    close(gsp.laplacian(A).todense(), np.diag(expected.sum(1)) - expected)
    close(gsp.symmetrize(A).todense(), (expected + expected.T) / 2)
    close(A.with_weights(np.ones(15)).todense(), 1.0 * (expected > 0))


def test_weight_gradients():
    def total(w, senders):
        A = gsp.from_edges(senders, np.array([1, 0, 2, 2]), w, num_nodes=3)
        return (A.todense() * np.arange(9).reshape(3, 3)).sum()

    arguments = jnp.ones(4), np.array([0, 1, 1, 1])
    close(jax.grad(total)(*arguments), np.array([2, 2, 12, 12]))
    close(jax.jit(jax.grad(total))(*arguments), np.array([2, 2, 12, 12]))


@pytest.mark.parametrize(
    ("senders", "receivers", "weights", "message"),
    [
        ([0, 1], [1, 3], [1, 1], r"Edge \(1, 3\) is out of range"),
        ([0, -1], [1, 0], [1, 1], "out of range"),
        ([0, 1], [1, 0], [1, 2], "directed=True"),
        ([0, 1], [1, 2], [1, np.nan], "finite"),
    ],
)
def test_bad_values_raise_or_give_nan(senders, receivers, weights, message):
    arguments = np.array(senders), np.array(receivers), np.array(weights, float)
    with pytest.raises(ValueError, match=message):
        gsp.from_edges(*arguments, num_nodes=3)
    A = traced(*arguments, num_nodes=3)
    assert np.isnan(A @ noise(3)).all()
    with pytest.raises(ValueError, match="built under a trace"):
        gsp.check_graph(A)


def test_bad_shapes_and_types():
    for arguments, message in [
        (([0.0], [1.0]), "integer"),
        (([0, 1], [1]), "receivers has shape"),
        (([0], [2**40]), "at most"),
    ]:
        with pytest.raises(ValueError, match=message):
            gsp.from_edges(*arguments)
    with pytest.raises(ValueError, match="num_nodes"):
        traced(np.array([0]), np.array([1]))


def test_no_edges():
    assert gsp.from_edges([], []).shape == (0, 0)
    for build in (gsp.from_edges, traced):
        A = build(np.zeros(0, int), np.zeros(0, int), num_nodes=2)
        close(gsp.laplacian(A, "normalized") @ np.ones(2), np.zeros(2))


def test_small_integers_do_not_wrap_when_added():
    weights = np.array([100, 100], np.int8)
    assert gsp.from_edges([0, 0], [1, 1], weights).weights.tolist() == [200]
    assert gsp.as_sparse(sp.coo_array((weights, ([0, 0], [1, 1])), (2, 2))).weights.tolist() == [200]


def test_direction_is_the_same_in_every_format():
    arc = np.array([[0, 1], [0, 0]])
    for A in (gsp.as_sparse(arc), gsp.as_sparse(sp.csc_array(arc)), gsp.from_edges([0], [1], directed=True)):
        close(A.todense(), arc)


def test_symmetrize_keeps_loops_out_of_the_pattern():
    A = gsp.symmetrize(gsp.from_edges([0, 2], [1, 1], directed=True))
    assert (A.directed, A.edges.tolist(), A.weights.tolist()) == (False, [[0, 1], [1, 2]], [0.5, 0.5])


def test_check_graph(form):
    gsp.check_graph(form(path(3)))
    gsp.check_graph(form(-np.triu(path(3))), directed=True, signed=True)
    with pytest.raises(ValueError, match=r"(?s)negative.*not symmetric"):
        gsp.check_graph(form(-np.triu(path(3))))
    stack = jax.vmap(gsp.as_sparse(path(3)).with_weights)(jnp.array([[1, 1], [1, -2]]))
    with pytest.raises(ValueError, match=r"^Graph 1: Entry \(1, 2\) is negative \(-2\)"):
        gsp.check_graph(stack if form is gsp.as_sparse else dense(stack))
