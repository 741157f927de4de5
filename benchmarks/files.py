"""Reading edge lists: `python -m benchmarks.files`."""

import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import gsp_jax as gsp
from benchmarks.timing import header, race, row

NETWORKX_LINES = 1_000_000


def write_edges(path, lines, kind):
    """Write random edges between lines / 10 nodes, and return the ends and weights."""
    rng = np.random.default_rng(0)
    n = lines // 10
    ends = np.sort(rng.integers(n, size=(2, lines + lines // 10)), axis=0)
    ends = np.stack(np.divmod(pd.unique(ends[0] * n + ends[1])[:lines], n))
    ids = rng.choice(2**62, n, replace=False)
    labels = {"dense ids": np.arange(n), "64-bit ids": ids}.get(kind)
    if labels is None:
        labels = np.array([f"user{k:x}" for k in ids % 2**48], object)
    columns = [*labels[ends]]
    weights = rng.integers(1, 64, lines) / 8 if kind == "names, weighted" else np.ones(lines)
    columns += [weights] if kind == "names, weighted" else []
    with path.open("w") as file:
        for start in range(0, lines, 100_000):
            cells = (map(str, column[start : start + 100_000].tolist()) for column in columns)
            file.write("\n".join(map("\t".join, zip(*cells, strict=True))) + "\n")
    return labels[ends[0]], labels[ends[1]], weights


def with_networkx(path):
    G = nx.read_weighted_edgelist(path)
    return nx.to_scipy_sparse_array(G), list(G)


def edge_list(path, lines, kind):
    senders, receivers, weights = write_edges(path, lines, kind)
    readers = {"gsp_jax": gsp.io.read_graph} | (
        {"NetworkX": with_networkx} if lines <= NETWORKX_LINES else {}
    )
    results = {}
    contestants = {name: lambda name=name: results.update({name: readers[name](path)}) for name in readers}
    times = race(contestants, budget=0.5, rounds=1)

    # One run takes seconds, so the timed results are the ones that are checked.
    for name, (A, nodes) in results.items():
        matrix = A.to_scipy() if name == "gsp_jax" else A
        index = pd.Index(np.asarray(nodes).astype(senders.dtype))
        np.testing.assert_array_equal(
            matrix[index.get_indexer(senders), index.get_indexer(receivers)], weights
        )
        np.testing.assert_equal(matrix.nnz, 2 * lines - np.sum(senders == receivers))
    ours, peer = times["gsp_jax"], times.get("NetworkX")
    row(kind, lines, ours / 1e3, 1e3 * ours / lines, *([peer / 1e3, peer / ours] if peer else ["", ""]))


def main(sizes=(100_000, 1_000_000, 10_000_000), kinds=("dense ids", "64-bit ids", "names, weighted")):
    header("Edge list", "Lines", "read_graph (s)", "Per line (us)", "NetworkX to CSR (s)", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        for kind in kinds:
            for lines in sizes:
                edge_list(Path(folder, "edges.txt"), lines, kind)


if __name__ == "__main__":
    main()
