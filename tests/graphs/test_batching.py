import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from flax import nnx

import gsp_jax as gsp
from benchmarks.graphs import adjacency
from tests.support import close, dense, noise, path, random_graph, star

GRAPHS = [path(2), 30 * star(4), np.zeros((1, 1)), random_graph(7, loops=True)]
SIGNALS = [noise(len(A), 2, seed=len(A)) for A in GRAPHS]


def scaled(A):
    return gsp.rescale(gsp.laplacian(A))


def layer(make, *arguments, **options):
    return lambda A, f: make(2, 3, *arguments, **options, rngs=nnx.Rngs(0))(A, f)


def heat(kind, **options):
    return lambda A, f: gsp.apply_filter(gsp.laplacian(A, kind), gsp.kernels.heat(0.1), f, **options)


PER_NODE = {
    "symmetrize": lambda A, f: gsp.symmetrize(A) @ f,
    "magnetic": lambda A, f: gsp.laplacian(A, "magnetic") @ f,
    "cheb_filter": lambda A, f: gsp.cheb_filter(scaled(A), noise(6), f),
    "cheb_basis": lambda A, f: gsp.cheb_basis(scaled(A), f, 3)[-1],
    "poly_filter": lambda A, f: gsp.poly_filter(gsp.gcn_adjacency(A), noise(3), f),
    "apply_filter": heat("combinatorial", order=4),
    "apply_filter_bank": lambda A, f: gsp.apply_filter(gsp.laplacian(A), [jnp.cos, jnp.tanh], f, order=3)[1],
    "apply_filter_exact": heat("random_walk", method="exact"),
    "ChebConv": layer(gsp.nn.ChebConv, 2, kind="combinatorial"),
    "GCNConv": layer(gsp.nn.GCNConv),
}
PER_GRAPH = {
    "spectral_bound": lambda A, f: gsp.spectral_bound(gsp.laplacian(A)),
    "max_eigenvalue": lambda A, f: gsp.max_eigenvalue(gsp.laplacian(A)),
    "smoothness": lambda A, f: gsp.smoothness(gsp.laplacian(A), f),
}


@pytest.mark.parametrize("name", [*PER_NODE, *PER_GRAPH])
def test_a_result_is_the_same_alone_and_in_every_batch(name):
    function = (PER_NODE | PER_GRAPH)[name]
    alone = jax.jit(lambda: [function(A, f) for A, f in zip(GRAPHS, SIGNALS, strict=True)])()
    union, _ = gsp.disjoint_union(GRAPHS)
    (batch,) = gsp.Minibatches(GRAPHS, 6, node_features=SIGNALS, shuffle=False)
    for A, f in [(union, np.concatenate(SIGNALS)), (batch.adjacency, batch.node_features)]:
        y = jax.jit(function)(A, f)
        close((gsp.split_signals(y, A) if name in PER_NODE else list(y))[:4], alone)
    for as_array in (True, False):
        stack, mask = gsp.pad_batch(GRAPHS, num_nodes=9, dense=as_array)
        y = jax.jit(jax.vmap(function))(stack, gsp.pad_signals(SIGNALS, num_nodes=9))
        close(gsp.split_signals(y, mask) if name in PER_NODE else list(y), alone)


def test_gradients_are_the_same_alone_and_in_a_padded_union():
    def gradient(A, f):
        def loss(w, t):
            L = gsp.laplacian(A.with_weights(w))
            return (gsp.apply_filter(L, gsp.kernels.heat(t), f, order=5) ** 2).sum()

        return jax.jit(jax.grad(loss, (0, 1)))(A.weights, 0.05)

    graphs = [random_graph(5), 3 * random_graph(7)]
    signals = [noise(5), noise(7)]
    alone = [gradient(gsp.as_sparse(A), f) for A, f in zip(graphs, signals, strict=True)]
    (batch,) = gsp.Minibatches(graphs, 3, node_features=signals, shuffle=False)
    weights, t = gradient(batch.adjacency, batch.node_features)
    close(weights[batch.edge_mask], np.concatenate([w for w, _ in alone]), 1e-4)
    close(t, sum(t for _, t in alone))
    assert not weights[~batch.edge_mask].any()


def test_a_bound_is_not_shared():
    A, _ = gsp.disjoint_union([path(2), star(4)])
    close(scaled(A).todense()[:2, :2], np.array([[0, -1], [-1, 0]]))


def test_a_sparse_stack_skips_its_padding_in_a_basis():
    stack, _ = gsp.pad_batch([gsp.as_sparse(path(3)), path(6)])
    close(jax.vmap(lambda A: gsp.fourier_basis(gsp.laplacian(A), 3)[0])(stack)[0], np.array([0, 1, 3]))


def test_a_union_that_is_renumbered():
    graphs = [adjacency("neighbour", 2000), 5 * adjacency("power law", 1500)]
    A, graph_index = gsp.disjoint_union(graphs)
    assert A.layout.order is not None
    alone = [gsp.spectral_bound(gsp.laplacian(gsp.as_sparse(graph))) for graph in graphs]
    close(gsp.spectral_bound(gsp.laplacian(A)), np.array(alone))
    close(gsp.readout(graph_index + 1, A), np.array([2000, 3000]))


@pytest.mark.parametrize("directed", [False, True])
def test_batches_hold_the_graphs(directed):
    graphs = [random_graph(n, n, directed=directed, loops=True) for n in (3, 9, 5)] + [
        star(300),
        np.zeros((0, 0)),
    ]
    stack, _ = gsp.pad_batch(map(sp.csr_array, graphs))
    assert stack.layout.tail.size
    expected = np.stack([np.pad(A, (0, 301 - len(A))) for A in graphs])
    close(dense(stack), expected)
    close(jax.vmap(lambda A: A.T @ noise(301))(stack), expected.mT @ noise(301))
    close(gsp.pad_batch(graphs)[0], expected)

    weights = [gsp.as_sparse(A, directed=directed).weights for A in graphs]
    for batch in gsp.Minibatches(graphs, 3, edge_features=weights, labels=np.arange(5) + 10):
        members = batch.indices[batch.graph_mask]
        expected = sp.block_diag([graphs[k] for k in members]).toarray()
        expected = np.pad(expected, (0, (~batch.node_mask).sum()))
        close(batch.adjacency @ np.eye(len(expected)), expected)
        close(batch.adjacency.with_weights(batch.edge_features).to_scipy().toarray(), expected)
        assert batch.labels[batch.graph_mask].tolist() == (members + 10).tolist()


def test_any_form_of_graph():
    A, graph_index = gsp.disjoint_union([nx.path_graph(2), sp.coo_array(path(2)), gsp.from_edges([0], [1])])
    close(A.todense(), np.kron(np.eye(3), path(2)))
    assert graph_index.tolist() == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("batch_size", [1, 8, 150, 400])
def test_only_the_first_epoch_compiles(batch_size):
    sizes = 2 + (10 * np.random.default_rng(0).pareto(2, 300)).astype(int)
    batches = gsp.Minibatches([star(n) for n in sizes], batch_size, seed=1)
    shapes, orders = [], []
    for _ in range(8):
        epoch = list(batches)
        shapes.append({(jax.tree.structure(b), *(leaf.shape for leaf in jax.tree.leaves(b))) for b in epoch})
        orders.append(np.concatenate([b.indices[b.graph_mask] for b in epoch]).tolist())
        assert len(epoch) == len(batches)
        assert sorted(orders[-1]) == list(range(300))
    assert len(shapes[0]) <= 4
    assert all(later <= shapes[0] for later in shapes)
    assert orders[0] != orders[1]
    assert next(batches.epoch(5)).indices[0] == orders[5][0]


@pytest.mark.parametrize("reduce", ["sum", "mean", "max"])
def test_readouts_ignore_padding(reduce):
    signals = [-abs(f) for f in SIGNALS]
    expected = np.stack([getattr(f, reduce)(0) for f in signals])
    (batch,) = gsp.Minibatches(GRAPHS, 5, node_features=signals, shuffle=False)
    x = np.where(batch.node_mask[:, None], batch.node_features, np.nan)
    close(gsp.readout(x, batch.adjacency, reduce), np.pad(expected, [(0, 1), (0, 0)]))
    close(gsp.readout(x, batch.graph_index, reduce), expected)
    close(gsp.split_signals(x, batch.graph_index), signals)
    assert np.isfinite(jax.grad(lambda x: gsp.readout(x, batch.adjacency, reduce).sum())(x)).all()
    stack, mask = gsp.pad_batch(GRAPHS, dense=False)
    x = np.where(mask[..., None], gsp.pad_signals(signals), np.nan)
    close(gsp.readout(x, mask, reduce), expected)
    close(jax.vmap(gsp.readout, (0, 0, None))(x, stack, reduce), expected)


def test_bad_arguments():
    for call, message in [
        (lambda: gsp.pad_batch([]), "empty"),
        (lambda: gsp.pad_batch(GRAPHS, num_nodes=5), "graph 3 has 7"),
        (lambda: gsp.disjoint_union([path(2), np.ones((2, 3))]), "Graph 1: .*square"),
        (lambda: gsp.Minibatches(GRAPHS, 2, node_features=SIGNALS[::-1]), "7 rows for graph 0, which has 2"),
        (lambda: gsp.Minibatches(GRAPHS, 2, labels=[1]), "4 graphs"),
        (lambda: gsp.Minibatches(GRAPHS, 2, labels=[2**40] * 4), "beyond int32"),
        (lambda: gsp.pad_signals([np.ones((2, 2)), np.ones((2, 3))]), "only the first axis"),
        (lambda: gsp.split_signals(np.ones(3), np.array([0, 1])), "2 nodes"),
        (lambda: gsp.readout(np.ones(2), np.array([0, 5]), num_graphs=2), "outside"),
        (lambda: jax.jit(gsp.readout)(np.ones(2), np.array([0, 1])), "num_graphs"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="one graph"):
        gsp.disjoint_union(path(3))


def test_edge_features_follow_a_transpose():
    A = gsp.from_edges([0, 1, 2], [2, 0, 1], [10.0, 20, 30], directed=True).T
    (batch,) = gsp.Minibatches([A], 1, edge_features=[A.weights])
    close(batch.edge_features, batch.adjacency.weights)


def test_padding_graphs_do_not_fail_the_tolerance():
    (batch,) = gsp.Minibatches([path(3, 0.01)], 2, node_features=[np.eye(3)[0]])
    smooth = jax.jit(
        lambda A, f: gsp.apply_filter(gsp.laplacian(A), gsp.kernels.heat(100), f, order=16, tol=1e-4)
    )
    close(smooth(batch.adjacency, batch.node_features)[:3], np.array([0.525571, 0.316738, 0.157691]))


def test_exact_filters_each_graph_at_its_own_scale():
    A, _ = gsp.disjoint_union([path(3), path(3, 1e6)])
    y = gsp.apply_filter(gsp.laplacian(A), lambda x: 1e-4 * jnp.exp(-x), np.eye(6)[0], method="exact")
    close(y[:3], 1e-4 * np.array([0.525571, 0.316738, 0.157691]))


def test_a_long_readout_does_not_drift():
    x = np.full(10**6, 0.1, np.float32)
    close(gsp.readout(x, x > 0, "mean"), 0.1)
    close(gsp.readout(x, np.arange(10**6) // 600_001, "mean"), np.full(2, 0.1))
