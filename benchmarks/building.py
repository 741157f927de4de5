"""Building graphs and drawing them: python -m benchmarks.building [neighbors generators others plots]."""

import io
import logging
import sys

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pygsp
from scipy.spatial import Delaunay
from sklearn.neighbors import kneighbors_graph

import gsp_jax as gsp
from benchmarks.timing import assert_agree, header, race, row, seconds

K = 8
# The largest size given to the peers that loop in Python.
PEER_NODES = 100_000


def cloud(n, dimensions=2):
    return np.random.default_rng(0).random((n, dimensions))


def sklearn_knn(points):
    A = kneighbors_graph(points, K, mode="distance", n_jobs=-1)
    A.data = np.exp(-0.5 * (A.data / A.data.mean()) ** 2)
    return A.maximum(A.T)


def pygsp_knn(points, sigma):
    # PyGSP's weight is exp(-d^2 / sigma).
    options = {"center": False, "rescale": False, "symmetrize_type": "maximum"}
    return pygsp.graphs.NNGraph(points, k=K, sigma=2 * sigma**2, **options).W


def neighbors():
    header(f"{K}-NN graph", "points", "gsp_jax ms", "us a point", "scikit-learn ms", "PyGSP ms")
    for n, dimensions in [
        (1000, 2),
        (10_000, 2),
        (100_000, 2),
        (1_000_000, 2),
        (1_000_000, 3),
        (10_000, 100),
    ]:
        points = cloud(n, dimensions)
        runs = {"ours": lambda x=points: gsp.knn_graph(x, K), "sklearn": lambda x=points: sklearn_knn(x)}
        if n <= PEER_NODES and dimensions <= 3:
            sigma = kneighbors_graph(points, K, mode="distance").data.mean()
            runs["pygsp"] = lambda x=points, sigma=sigma: pygsp_knn(x, sigma)
        expected = runs["ours"]() @ points
        for name in list(runs)[1:]:
            assert_agree(name, runs[name]() @ points, expected)
        ms = race(runs, budget=0.5)
        row(f"{dimensions}-D", n, ms["ours"], 1e3 * ms["ours"] / n, ms["sklearn"], ms.get("pygsp", "-"))


def generators():
    make = gsp.generators
    header("generator", "100,000 nodes, ms", "1,000,000 nodes, ms", "NetworkX at 100,000, ms")
    for name, ours, peer in [
        ("grid", lambda n: make.grid(n // 1000, 1000), lambda n: nx.grid_2d_graph(n // 1000, 1000)),
        (
            "Erdos-Renyi",
            lambda n: make.erdos_renyi(n, 8 / n, seed=0),
            lambda n: nx.fast_gnp_random_graph(n, 8 / n, seed=0),
        ),
        # NetworkX's block model visits every pair within a block, so it is left out.
        ("block model", lambda n: make.stochastic_block_model([n // 4] * 4, 26 / n, 2 / n, seed=0), None),
        (
            "Barabasi-Albert",
            lambda n: make.barabasi_albert(n, 4, seed=0),
            lambda n: nx.barabasi_albert_graph(n, 4, seed=0),
        ),
    ]:
        edges = ours(PEER_NODES).adjacency.edges.shape[1]
        runs = {"ours": lambda ours=ours: ours(PEER_NODES)}
        if peer:
            assert_agree(name, peer(PEER_NODES).number_of_edges(), edges, tol=0.01)
            runs["peer"] = lambda peer=peer: peer(PEER_NODES)
        ms = race(runs, budget=0.3)
        row(name, ms["ours"], 1e3 * seconds(lambda ours=ours: ours(1_000_000)), ms.get("peer", "-"))


def others():
    A, points = gsp.generators.sensor(100_000, seed=0)
    G, M, seeds = gsp.to_networkx(A), gsp.laplacian(A).to_scipy(), np.arange(256)
    assert_agree("NetworkX", nx.to_scipy_sparse_array(G) @ points, gsp.as_sparse(G) @ points)
    faces, C = Delaunay(points * [1, 5]).simplices, np.corrcoef(cloud(2000, 50))
    runs = {
        "as_sparse from NetworkX, 100,000 nodes": lambda: gsp.as_sparse(G),
        "NetworkX's to_scipy_sparse_array": lambda: nx.to_scipy_sparse_array(G),
        "radius_graph, 100,000 points": lambda: gsp.radius_graph(points, 0.005),
        "mesh_graph, 100,000 vertices, sheared": lambda: gsp.mesh_graph(points, faces),
        "image_graph, 512 x 512": lambda: gsp.image_graph(cloud(512, 512)),
        "keep_strongest, 2,000 x 2,000": lambda: gsp.keep_strongest(C, 10),
        "k_hop_subgraph, 256 seeds, 3 hops, padded": lambda: gsp.k_hop_subgraph(M, seeds, 3, pad=True),
    }
    header("task", "ms")
    for run in runs.values():
        run()
    for name, ms in race(runs, budget=0.3).items():
        row(name, ms)


def plots():
    def save(draw):
        draw()
        plt.savefig(io.BytesIO(), format="png")
        plt.close()

    plt.switch_backend("agg")
    header(
        "100,000 nodes, drawn and saved as PNG", "given coordinates, ms", "automatic layout, ms", "PyGSP ms"
    )
    for name, (A, x) in {
        "sensor": gsp.generators.sensor(100_000, seed=0),
        "Barabasi-Albert": gsp.generators.barabasi_albert(100_000, 4, seed=0),
        "Erdos-Renyi, many components": gsp.generators.erdos_renyi(100_000, 1e-5, seed=0),
        "torus, 3-D": gsp.generators.torus(200, 500),
    }.items():
        runs = {
            "given": lambda A=A, x=x: save(lambda: gsp.plot.signal(A, x[:, 0], x)),
            "layout": lambda A=A, x=x: save(lambda: gsp.plot.signal(A, x[:, 0])),
        }
        if name == "sensor":
            G = pygsp.graphs.Graph(A.to_scipy(), coords=x)
            runs["pygsp"] = lambda G=G, x=x: save(lambda: G.plot(x[:, 0], edges=True))
        ms = race(runs, budget=0.2)
        row(name, ms["given"], ms["layout"], ms.get("pygsp", "-"))


def main(names=()):
    logging.getLogger("pygsp.graphs.nngraphs.nngraph").setLevel(logging.WARNING)
    for section in (neighbors, generators, others, plots):
        if not names or section.__name__ in names:
            section()


if __name__ == "__main__":
    main(sys.argv[1:])
