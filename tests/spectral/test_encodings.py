import jax
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.csgraph
from hypothesis import given
from hypothesis import strategies as st

import gsp_jax as gsp
from gsp_jax.linalg.components import component_roots
from gsp_jax.operators import as_operator
from tests.support import close, noise, path, random_graph, scrambled

P3 = np.array([[0.5**0.5, 0.5], [0, -(0.5**0.5)], [-(0.5**0.5), 0.5]])


def test_more_columns_than_the_graph_can_fill(form):
    close(gsp.laplacian_encoding(form(path(3)), 4), np.pad(P3, [(0, 0), (0, 2)]))


def test_one_null_vector_of_each_component_is_dropped(form):
    A = np.kron(np.eye(2), path(3))
    encoding = gsp.laplacian_encoding(form(A), 5)
    close(encoding.T @ gsp.laplacian(A, "normalized") @ encoding, np.diag([1, 1, 2, 2, 0]))
    close(encoding.T @ encoding, np.diag([1, 1, 1, 1, 0]))


@given(st.integers(0, 1000))
def test_components(seed):
    A = np.random.default_rng(seed).random((60, 60)) < 0.015
    labels, roots = (
        scipy.sparse.csgraph.connected_components(A, False)[1],
        jax.jit(component_roots)(as_operator(A, "A")),
    )
    np.testing.assert_array_equal(roots[:, None] == roots, labels[:, None] == labels)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("kind", ["normalized", "combinatorial"])
def test_iteration_skips_more_components_than_its_block_holds(kind):
    A = scrambled(scipy.linalg.block_diag(random_graph(30), np.zeros((25, 25)), random_graph(9, loops=True)))

    def results(method):
        def loss(w):
            encoding = gsp.laplacian_encoding(A.with_weights(w), 4, kind, method=method)
            return (encoding * noise(64, 4)).sum(), encoding

        return jax.jit(jax.grad(loss, has_aux=True))(A.weights)

    found = results("iterative")
    close(found, results("dense"), 1e-7)
    L = np.asarray(gsp.laplacian(A, kind).todense())
    close(found[1].T @ L @ found[1], np.diag(np.linalg.eigvalsh(L)[27:31]))


def test_batches():
    graphs = [path(3), np.zeros((1, 1)), np.pad(random_graph(7), (1, 0)), random_graph(8, 1)]
    alone = [gsp.laplacian_encoding(A, 4) for A in graphs]
    union, _ = gsp.disjoint_union(graphs)
    close(gsp.laplacian_encoding(union, 4), np.concatenate(alone))
    close(jax.jit(lambda A: gsp.laplacian_encoding(A, 4, graph_size=8))(union), np.concatenate(alone))
    padded = jax.vmap(lambda A, mask: gsp.laplacian_encoding(A, 4, node_mask=mask))(*gsp.pad_batch(graphs))
    close(padded, gsp.pad_signals(alone))
    with pytest.raises(ValueError, match="graph_size="):
        jax.jit(lambda A: gsp.laplacian_encoding(A, 4))(union)
    with pytest.raises(ValueError, match="has 8 nodes"):
        gsp.laplacian_encoding(union, 4, graph_size=7)


def test_a_key_flips_the_columns_of_each_graph():
    union, _ = gsp.disjoint_union([path(3)] * 16)
    flipped = gsp.laplacian_encoding(union, 2, key=jax.random.key(0)).reshape(16, 3, 2)
    signs = np.sign(flipped[:, :1])
    close(flipped * signs, np.broadcast_to(P3, (16, 3, 2)))
    assert len(np.unique(signs, axis=0)) > 2


def test_refusals():
    with pytest.raises(ValueError, match="symmetrize"):
        gsp.laplacian_encoding(np.roll(np.eye(3), 1, 1), 4)
    with pytest.raises(ValueError, match="negative weight"):
        gsp.laplacian_encoding(-path(3), 4)
    with pytest.raises(ValueError, match="kind must be"):
        gsp.laplacian_encoding(path(3), 4, "signed")


@pytest.mark.parametrize("kind", ["normalized", "combinatorial"])
def test_a_link_too_weak_to_resolve_does_not_let_the_null_vector_through(kind):
    A = scipy.linalg.block_diag(path(5), path(3))
    A[4, 5] = A[5, 4] = 1e-12
    masses = A.sum(1) if kind == "normalized" else np.ones(8)
    split = np.sqrt(masses) * np.where(np.arange(8) < 5, -1 / masses[:5].sum(), 1 / masses[5:].sum())
    split /= np.linalg.norm(split)
    union, _ = gsp.disjoint_union([A, path(3)])
    for graph in (A, scrambled(A), union):
        first = gsp.laplacian_encoding(graph, 2, kind)[:8, 0]
        close(first * np.sign(first[-1]), split)
