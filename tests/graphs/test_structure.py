import jax
import networkx as nx
import numpy as np
import pytest

import gsp_jax as gsp
from gsp_jax.graphs.convert import with_graphs
from tests.support import close, complete, dense, noise, path, random_graph, scrambled


def test_components_are_numbered_by_size_and_ignore_zero_weights():
    A = gsp.from_edges([0, 1, 3, 4, 5], [1, 2, 4, 5, 3], [1, 0, 1, -1, 1], directed=True)
    assert gsp.connected_components(A).tolist() == [1, 1, 2, 0, 0, 0]
    assert gsp.connected_components(A, strong=True).tolist() == [1, 2, 3, 0, 0, 0]
    assert gsp.connected_components(nx.Graph()).tolist() == []


def test_subgraph_keeps_the_form_and_the_given_order(form):
    A = random_graph(6, directed=True, loops=True)
    for nodes in [[4, 0, 3], np.arange(6) % 2 == 0]:
        part = gsp.subgraph(form(A), nodes)
        assert type(part) is type(form(A))
        close(dense(part), A[nodes][:, nodes])
    assert gsp.subgraph(form(A), []).shape == (0, 0)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [([0, 0], "more than once"), ([-1], "from 0 to 2"), ([3], "from 0 to 2"), ([True], "3 booleans")],
)
def test_subgraph_refuses_bad_nodes(nodes, message):
    with pytest.raises(ValueError, match=message):
        gsp.subgraph(path(3), nodes)


def test_parts_of_a_union_still_know_their_graphs():
    A = np.kron(np.diag([1, 10]), path(2)) + np.eye(4)
    union = with_graphs(scrambled(A), np.array([0, 0, 1, 1]), 2)
    for part in [
        gsp.subgraph(union, [3, 0, 2, 1]),
        gsp.remove_self_loops(union),
        gsp.keep_strongest(union, 1),
    ]:
        close(gsp.spectral_bound(gsp.laplacian(part)), np.array([2, 20.0]))


def test_remove_self_loops(form):
    A = random_graph(6, loops=True) + np.eye(6)
    for remove in [gsp.remove_self_loops, jax.jit(gsp.remove_self_loops)]:
        close(dense(remove(form(A))), A - np.diag(np.diag(A)))
    assert gsp.remove_self_loops(gsp.from_edges([0, 0], [0, 1])).edges.tolist() == [[0], [1]]


@pytest.mark.parametrize("mutual", [False, True])
@pytest.mark.parametrize(
    ("A", "symmetric"),
    [
        (np.corrcoef(noise(9, 12)), True),
        (complete(9), True),
        (random_graph(9, density=0.2), True),
        (random_graph(9, directed=True), False),
    ],
)
def test_keep_strongest_agrees_with_a_stable_sort(form, A, symmetric, mutual):
    links = A - np.diag(np.diag(A))
    chosen = np.argsort(np.argsort(-abs(links), kind="stable"), kind="stable") < 3
    chosen = chosen & chosen.T if mutual else chosen | (chosen.T & symmetric)
    close(dense(gsp.keep_strongest(form(A), 3, mutual=mutual)), links * chosen)


def test_keep_strongest_sees_through_rounding_of_weak_entries():
    C = np.array([[1, 0.5, 1e-9], [0.5, 1, 0.9], [-1e-9, 0.9, 1]])
    for matrix in [C, gsp.as_sparse(C)]:
        close(dense(gsp.keep_strongest(matrix, 1)), np.array([[0, 0.5, 0], [0.5, 0, 0.9], [0, 0.9, 0]]))


def test_host_functions_refuse_traces_and_rectangles():
    with pytest.raises(ValueError, match="outside jit"):
        jax.jit(gsp.connected_components)(path(3))
    with pytest.raises(ValueError, match="square"):
        gsp.keep_strongest(np.ones((3, 2)), 1)
