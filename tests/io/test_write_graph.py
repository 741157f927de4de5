import csv

import networkx as nx
import numpy as np
import pytest

import gsp_jax as gsp
from gsp_jax.io import graph, read_graph, write_graph

EDGE_LISTS = ["csv", "tsv", "txt", "csv.gz"]
OTHERS = ["mtx", "mtx.bz2", "npz", "graphml", "gml"]
AWKWARD = ["NA", "007", "source", "Zoë 北京", 'a "b", c;d', "#tag", "% x", "=1+1", "'=x", "-a", "<&>", "a\tb"]


def cycle(n, directed=False, **options):
    nodes = np.arange(n)
    return gsp.from_edges(nodes, (nodes + 1) % n, nodes / 7, directed=directed, **options)


def assert_round_trip(path, A, nodes=None):
    write_graph(path, A, nodes)
    B, labels = read_graph(path)
    order = [labels.tolist().index(node) for node in (range(A.shape[0]) if nodes is None else nodes)]
    assert (B.shape, B.directed, B.to_scipy().nnz) == (A.shape, A.directed, A.to_scipy().nnz)
    np.testing.assert_array_equal(B.to_scipy().toarray()[np.ix_(order, order)], A.to_scipy().toarray())


@pytest.mark.parametrize("suffix", EDGE_LISTS + OTHERS)
@pytest.mark.parametrize("directed", [False, True])
def test_weights_zeros_loops_and_direction_survive(suffix, directed, tmp_path):
    A = gsp.from_edges([0, 2, 2, 3], [1, 1, 2, 0], [1 / 3, 0, -2e-20, 1e20], directed=directed)
    assert_round_trip(tmp_path / f"g.{suffix}", A)


@pytest.mark.parametrize("suffix", ["csv", "mtx", "gml"])
@pytest.mark.usefixtures("x64")
def test_float64_weights_survive(suffix, tmp_path):
    assert_round_trip(tmp_path / f"g.{suffix}", cycle(12))


@pytest.mark.parametrize("suffix", OTHERS)
def test_isolated_nodes_survive(suffix, tmp_path):
    assert_round_trip(tmp_path / f"g.{suffix}", cycle(3, num_nodes=4))
    assert_round_trip(tmp_path / f"g.{suffix}", gsp.as_sparse(np.zeros((2, 2))))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "graphml", "gml"])
@pytest.mark.parametrize("nodes", [AWKWARD, [2**63 - 1, *range(-5, 6)]])
def test_labels_survive(suffix, nodes, tmp_path):
    assert_round_trip(tmp_path / f"g.{suffix}", cycle(12, directed=True), nodes)


@pytest.mark.parametrize("suffix", ["mtx", "npz"])
def test_complex_weights_survive(suffix, tmp_path):
    assert_round_trip(tmp_path / f"g.{suffix}", gsp.as_sparse(np.array([[0, 1j], [-1j, 0]])))


def test_a_networkx_graph_keeps_its_labels(tmp_path):
    write_graph(tmp_path / "g.txt", nx.path_graph("abc"))
    assert sorted(nx.read_edgelist(tmp_path / "g.txt").edges) == [("a", "b"), ("b", "c")]


def test_no_label_is_a_formula_in_a_spreadsheet(tmp_path):
    write_graph(tmp_path / "g.csv", cycle(4), ["=1+1", "+a", "-a", "@a"])
    rows = list(csv.reader((tmp_path / "g.csv").read_text().splitlines()))
    assert {cell for row in rows[1:] for cell in row[:2]} == {"'=1+1", "'+a", "'-a", "'@a"}


@pytest.mark.parametrize(
    ("suffix", "A", "nodes", "message"),
    [
        ("csv", np.diag([1, 0]), ["a", "b"], "node 'b', which has no edges"),
        ("csv", np.eye(2), ["a", " b"], "label ' b'"),
        ("csv", np.eye(2), ["a", "b\nc"], r"label 'b\\nc'"),
        ("csv", np.eye(2), [1, "1"], "Two nodes"),
        ("csv", np.eye(2), ["a"], "1 nodes"),
        ("csv", 1j * np.eye(2), None, "complex"),
        ("txt", np.eye(2), ["a", "b c"], "label 'b c'"),
        ("mtx", np.eye(2), ["a", "b"], "cannot hold labels"),
        ("graphml", np.eye(2), ["a", "\x01"], r"label '\\x01'"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_the_old_file_kept(suffix, A, nodes, message, tmp_path):
    (path := tmp_path / f"g.{suffix}").write_text("old")
    with pytest.raises(ValueError, match=message):
        write_graph(path, A, nodes)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_an_interruption_leaves_no_file(tmp_path, monkeypatch):
    def interrupted(file, *args):
        file.write(b"source,tar")
        raise KeyboardInterrupt

    monkeypatch.setattr(graph, "write_edge_list", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_graph(tmp_path / "g.csv", np.eye(2))
    assert list(tmp_path.iterdir()) == []
