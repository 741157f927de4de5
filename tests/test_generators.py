import jax
import networkx as nx
import numpy as np
import pytest

from gsp_jax import generators

RANDOM = {
    "sensor": lambda seed: generators.sensor(50, seed=seed),
    "erdos_renyi": lambda seed: generators.erdos_renyi(50, 0.2, seed=seed),
    "blocks": lambda seed: generators.stochastic_block_model([20, 30], 0.5, 0.1, seed=seed),
    "barabasi_albert": lambda seed: generators.barabasi_albert(50, 3, seed=seed),
}


def matrix(graph):
    return graph.adjacency.to_scipy().toarray()


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (generators.path(1), nx.path_graph(1)),
        (generators.path(5), nx.path_graph(5)),
        (generators.ring(5), nx.cycle_graph(5)),
        (generators.grid(2, 3), nx.grid_2d_graph(2, 3)),
        (generators.torus(3, 4), nx.grid_2d_graph(3, 4, periodic=True)),
        (generators.erdos_renyi(5, 1, seed=0), nx.complete_graph(5)),
        (generators.erdos_renyi(5, 0, seed=0), nx.empty_graph(5)),
        (generators.stochastic_block_model([2, 3], 0, 1, seed=0), nx.complete_bipartite_graph(2, 3)),
        (generators.barabasi_albert(4, 3, seed=0), nx.star_graph(3)),
    ],
)
def test_fixed_graphs_agree_with_networkx(graph, expected):
    np.testing.assert_array_equal(matrix(graph), nx.to_numpy_array(expected))
    assert len(np.unique(graph.coordinates, axis=0)) == len(expected)


def test_a_grid_is_drawn_as_an_image():
    assert generators.grid(2).coordinates.tolist() == [[0, 1], [1, 1], [0, 0], [1, 0]]


@pytest.mark.parametrize("name", RANDOM)
def test_random_graphs_are_simple_and_follow_their_seed(name):
    graph = RANDOM[name](0)
    A = matrix(graph)
    assert (graph.adjacency.directed, graph.coordinates.shape, A.trace()) == (False, (50, 2), 0)
    assert A.max() <= 1
    assert np.array_equal(A, matrix(RANDOM[name](0)))
    assert not np.array_equal(A, matrix(RANDOM[name](1)))


def test_a_jax_key_is_a_seed():
    first, again, other = (generators.sensor(9, seed=jax.random.key(k)).coordinates for k in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("as_table", [False, True])
def test_blocks_have_their_densities(as_table):
    sizes, P = np.array([100, 200, 150]), 0.05 + 0.55 * np.eye(3)
    P[0, 2] = P[2, 0] = 0.3 if as_table else 0.05
    A = matrix(generators.stochastic_block_model(sizes, *([P] if as_table else [0.6, 0.05]), seed=0))
    members = np.eye(3)[np.repeat(range(3), sizes)]
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    assert (abs(members.T @ A @ members / pairs - P) < 4 * np.sqrt(2 * P * (1 - P) / pairs)).all()


def test_a_large_sparse_graph_does_not_visit_all_pairs():
    edges = generators.erdos_renyi(200_000, 1e-6, seed=0).adjacency.edges.shape[1]
    assert abs(edges - 20_000) < 4 * np.sqrt(20_000)


def test_barabasi_albert_has_its_degree_law():
    A = generators.barabasi_albert(20_000, 2, seed=0).adjacency.to_scipy()
    assert A.nnz == 2 * 2 * (20_000 - 2)
    d = np.arange(2, 6)
    shares = np.bincount(np.diff(A.indptr))[d] / 20_000
    np.testing.assert_allclose(shares, 12 / (d * (d + 1) * (d + 2)), atol=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: generators.ring(2), "at least 3"),
        (lambda: generators.torus(2, 5), "at least 3"),
        (lambda: generators.grid(10**6), "at most"),
        (lambda: generators.erdos_renyi(10**6, 0.5, seed=0), "at most"),
        (lambda: generators.erdos_renyi(5, 1.5, seed=0), "between 0 and 1"),
        (lambda: generators.barabasi_albert(3, 3, seed=0), "at least 4"),
        (lambda: generators.stochastic_block_model(10, 0.5, 0.1, seed=0), "each block"),
        (lambda: generators.stochastic_block_model([2, 2], 0.5, seed=0), "p and q"),
        (lambda: generators.stochastic_block_model([2, 2], [[1, 0], [1, 1]], seed=0), "symmetric"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
