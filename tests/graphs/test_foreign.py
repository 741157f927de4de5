import collections
import subprocess
import sys
from fractions import Fraction

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from jax.experimental import sparse as jax_sparse

import gsp_jax as gsp
from tests.support import close, complete, noise, path, random_graph, star

# jraph's own fields, so that most of these tests need no jraph.
GraphsTuple = collections.namedtuple("GraphsTuple", "nodes edges receivers senders globals n_node n_edge")
ARC = [[0, 1], [0, 0]]


def graphs_tuple(*graphs, nodes=0, loops=0, empty=0):
    """Batch dense graphs, then pad as `pad_with_graphs` does."""
    entries = scipy.sparse.block_diag([scipy.sparse.coo_array(A) for A in graphs], "coo")
    n = entries.shape[0]
    senders, receivers = (np.r_[axis, [n] * loops].astype(np.int32) for axis in entries.coords)
    padding = [[nodes] + [0] * empty, [loops] + [0] * empty] if nodes else [[], []]
    n_node, n_edge = [len(A) for A in graphs] + padding[0], [np.count_nonzero(A) for A in graphs] + padding[1]
    weights = np.r_[entries.data, np.ones(loops)].astype(np.float32)
    return GraphsTuple(
        np.zeros((n + nodes, 1)), weights, receivers, senders, None, *np.array([n_node, n_edge])
    )


def smooth(A, f):
    return gsp.cheb_filter(gsp.rescale(gsp.laplacian(A)), jnp.array([1.0, 0.5, 0.25]), f)


@pytest.fixture(params=["host", "jit"])
def convert(request):
    def traced(graph, **options):
        return jax.jit(lambda g: gsp.as_sparse(g, **options))(graph)

    return gsp.as_sparse if request.param == "host" else traced


@pytest.mark.parametrize(
    "arc",
    [
        np.array(ARC),
        scipy.sparse.coo_matrix(ARC),
        nx.DiGraph([(0, 1)]),
        jax_sparse.BCOO.fromdense(jnp.array(ARC), nse=3),
        jax_sparse.BCOO.fromdense(jnp.array(ARC), n_batch=1),
        jax_sparse.BCOO.fromdense(jnp.array(ARC, jnp.bfloat16)),
        jax_sparse.BCSR.fromdense(jnp.array(ARC), nse=3),
        graphs_tuple(np.array(ARC)),
    ],
    ids=lambda arc: type(arc).__name__,
)
def test_direction_is_the_same_in_every_format(arc):
    A = gsp.as_sparse(arc)
    assert A.directed
    assert A.todense().tolist() == ARC


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_agrees_with_its_own_matrix(kind):
    G = kind()
    G.add_nodes_from(["z", (1, 2), 7, "alone"])
    G.add_weighted_edges_from([("z", 7, 2), ("z", 7, 0.5), (7, "z", 3), (7, 7, 4)])
    G.add_edge((1, 2), "z", cost=5)
    for options in [{}, {"weight": None}, {"weight": "cost"}]:
        close(gsp.as_sparse(G, **options).todense(), nx.to_numpy_array(G, **options))
    view = G.subgraph([7, "z"])
    close(gsp.as_sparse(view).todense(), nx.to_numpy_array(view))


def test_parallel_edges_add():
    A = gsp.as_sparse(nx.MultiGraph([(0, 1), (0, 1), (1, 2)]))
    assert A.weights.tolist() == [2, 1]
    close(np.linalg.eigvalsh(gsp.laplacian(A, "normalized").todense()), np.array([0, 1, 2.0]))


@pytest.mark.parametrize(("weight", "total"), [(np.int8(100), 200), (True, 2), (Fraction(1, 4), 0.5)])
def test_networkx_weights_are_promoted_before_they_add(weight, total):
    assert gsp.as_sparse(nx.MultiGraph([(0, 1, {"weight": weight})] * 2)).weights.tolist() == [total]


def test_networkx_without_edges():
    assert gsp.as_sparse(nx.Graph()).shape == (0, 0)
    assert not gsp.as_sparse(nx.empty_graph(3, nx.MultiGraph)).todense().any()


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        ("2", {}, r"\('a', 'b'\) has weight '2'"),
        (None, {}, "not a number"),
        (np.nan, {}, "finite"),
        (1, {"weight": "wieght"}, "No edge has the attribute 'wieght'"),
        (1, {"padded": True}, "jraph"),
    ],
)
def test_networkx_faults(value, options, message):
    with pytest.raises(ValueError, match=message):
        gsp.as_sparse(nx.Graph([("a", "b", {"weight": value})]), **options)


def test_weight_is_refused_for_a_matrix():
    with pytest.raises(ValueError, match="weight= is for"):
        gsp.as_sparse(path(3), weight=None)


def test_importing_loads_no_other_graph_library():
    code = "import sys, gsp_jax; gsp_jax.as_sparse([[0]]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"networkx", "matplotlib", "torch", "jraph", "pygsp"} & set(loaded.split())


@pytest.mark.parametrize(("loops", "empty"), [(0, 0), (1, 0), (5, 0), (0, 2)])
def test_a_padded_batch_gives_each_graph_its_own_result(convert, loops, empty):
    A = convert(graphs_tuple(path(2), star(4), nodes=2, loops=loops, empty=empty))
    f = noise(9)
    y = smooth(A, f)
    close(y[:7], np.r_[smooth(path(2), f[:2]), smooth(star(4), f[2:7])])
    if loops > 1 or empty:
        assert A.layout.graph_index.tolist() == [0] * 2 + [1] * 5 + [3 + empty] * 2
        assert not A.todense()[7:].any()


@pytest.mark.parametrize("last", [complete(3), np.zeros((1, 1)), np.ones((1, 1)), 2 * np.eye(3)])
def test_an_unpadded_batch_keeps_its_last_graph(convert, last):
    A = convert(graphs_tuple(path(2), last))
    close(A.todense()[2:, 2:], last)
    assert A.layout.graph_index.tolist() == [0, 0] + [1] * len(last)


def test_padded_settles_the_doubt(convert):
    assert not convert(graphs_tuple(path(2), nodes=1, loops=1), padded=True).todense()[2].any()
    assert convert(graphs_tuple(path(2), nodes=1, loops=2), padded=False).todense()[2, 2] == 2


def test_a_renumbered_batch_knows_its_graphs():
    order = np.random.default_rng(0).permutation(1500)
    A = gsp.as_sparse(graphs_tuple(path(1500)[order][:, order], path(2, 10.0)))
    assert A.layout.order is not None
    close(gsp.spectral_bound(gsp.laplacian(A)), np.array([4, 20.0]), 1e-4)
    close(gsp.spectral_bound(gsp.laplacian(gsp.as_sparse(A, directed=True))), np.array([4, 20.0]), 1e-4)


def test_traced_batches_have_gradients_and_may_be_declared_undirected():
    graph = graphs_tuple(path(3), nodes=1, loops=3)

    def energy(weights, graph):
        L = gsp.laplacian(gsp.as_sparse(graph._replace(edges=weights)))
        return gsp.smoothness(L, jnp.arange(4.0)).sum()

    for gradient in [jax.grad(energy), jax.jit(jax.grad(energy))]:
        # The arc i -> j adds f_i (f_i - f_j).
        close(gradient(graph.edges, graph), np.array([0, 1, -1, 2, 0, 0, 0.0]))
    undirected = jax.jit(lambda g: gsp.as_sparse(g, directed=False))
    assert not undirected(graph).directed
    close(undirected(graph).todense()[:3, :3], path(3))
    one_way = graph._replace(edges=graph.edges * np.r_[0, np.ones(6, np.float32)])
    assert np.isnan(undirected(one_way) @ np.ones(4)).all()
    with pytest.raises(ValueError, match="directed=True"):
        gsp.as_sparse(one_way, directed=False)


def test_jraph_edge_features():
    graph = graphs_tuple(path(2, 3.0))
    for edges, weight in [
        (None, 1),
        (np.ones((2, 4)), 1),
        ({"weight": [3, 3]}, 3),
        (np.full((2, 1), 3.0), 3),
    ]:
        assert gsp.as_sparse(graph._replace(edges=edges)).weights.tolist() == [weight]
    with pytest.raises(ValueError, match="a weight or an edge type"):
        gsp.as_sparse(graph._replace(edges=np.array([2, 2])))
    with pytest.raises(ValueError, match="2 edges"):
        gsp.as_sparse(graph, weight=np.ones(3))
    with pytest.raises(ValueError, match=r"Edge \(1, 2\) is out of range"):
        gsp.as_sparse(graph._replace(receivers=np.array([1, 2])))
    with pytest.raises(ValueError, match="node features"):
        jax.jit(gsp.as_sparse)(graph._replace(nodes=None))
    assert gsp.as_sparse(graph._replace(edges=None, senders=None, receivers=None)).shape == (2, 2)


def test_jraph_itself(convert):
    jraph = pytest.importorskip("jraph")
    batch = jraph.batch_np([jraph.GraphsTuple(*graphs_tuple(A)) for A in (path(2), star(4))])
    padded = jraph.pad_with_graphs(batch, 10, 16, 4)
    A = convert(padded._replace(edges=None))
    close(A.todense(), scipy.linalg.block_diag(path(2), star(4), np.zeros((3, 3))))
    assert A.real_nodes.tolist() == jraph.get_node_padding_mask(padded).tolist()


@pytest.mark.filterwarnings("ignore:Sparse:UserWarning", "ignore::FutureWarning")
def test_pyg():
    torch = pytest.importorskip("torch")
    pyg = pytest.importorskip("torch_geometric.data")

    def data(A, name="edge_weight"):
        *ends, weights = map(torch.tensor, gsp.to_edges(A))
        return pyg.Data(edge_index=torch.stack(ends), num_nodes=len(A), **{name: weights.requires_grad_()})

    A = random_graph(5, directed=True)
    tensor = torch.tensor(A)
    for source in [data(A), data(A, "edge_attr"), tensor, tensor.to_sparse(), tensor.to_sparse_csr()]:
        close(gsp.as_sparse(source).todense(), A)
    close(gsp.as_sparse(data(A), weight=None).todense(), 1.0 * (A > 0))
    union = gsp.as_sparse(pyg.Batch.from_data_list([data(path(2)), data(star(4)), data(np.zeros((1, 1)))]))
    assert union.layout.num_graphs == 3
    close(gsp.rescale(gsp.laplacian(union)).todense()[:2, :2], -path(2))
    with pytest.raises(TypeError, match="to_homogeneous"):
        gsp.as_sparse(pyg.HeteroData())
    with pytest.raises(ValueError, match="no edge_index"):
        gsp.as_sparse(pyg.Data(pos=torch.ones(3, 2)))


def test_pygsp():
    G = pytest.importorskip("pygsp").graphs.Sensor(20, seed=0)
    close(gsp.laplacian(gsp.as_sparse(G)).todense(), G.L.toarray())
