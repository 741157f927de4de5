"""Reading and writing a graph in any of the formats."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import scipy.sparse

from gsp_jax.graphs.convert import as_sparse
from gsp_jax.io.edge_list import read_edge_list, write_edge_list
from gsp_jax.io.files import PathLike, decode, format_of, naming, read_bytes, replacing
from gsp_jax.io.labels import as_text, from_text
from gsp_jax.io.markup import read_markup, write_markup
from gsp_jax.io.matrices import read_matrix_market, read_npz, write_matrix
from gsp_jax.io.table import BAD_LABEL, Table
from gsp_jax.io.weights import find_vanishing
from gsp_jax.operators import SparseMatrix

_MATRICES, _MARKUP = ("mtx", "npz"), ("graphml", "gml")


class LabeledGraph(NamedTuple):
    """An adjacency matrix and the label of each row: all integers, or else all strings."""

    adjacency: SparseMatrix
    nodes: np.ndarray


def read_graph(
    path: PathLike,
    *,
    format: str | None = None,
    directed: bool | None = None,
    bipartite: bool | None = None,
    weight: str | int | None = None,
    columns: Sequence[str | int] | None = None,
    nodes: Iterable[Any] | None = None,
    header: bool | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    comments: bool | None = None,
    skip_rows: int = 0,
    encoding: str = "utf-8",
    max_nodes: int = 20_000_000,
) -> LabeledGraph:
    """Read an edge list, or a Matrix Market, SciPy `.npz`, GraphML or GML file.

    The nodes of an edge list are sorted by label, those of a matrix are numbered from 0, and
    those of GraphML and GML keep their order. Repeated edges add. Where a file can be read in
    two ways, a `ValueError` names the option that settles it.

    Args:
        path: the file, which may be compressed as `.gz` or `.bz2`.
        format: "csv", "tsv", "txt", "mtx", "npz", "graphml" or "gml"; by default from the suffix.
        directed: by default, what the file says. An edge list that does not say is undirected.
        bipartite: whether an edge list's sources and targets are separate sets of nodes, which are
            then labelled as in "source:1" and "target:1".
        weight: the column or attribute with the weights, or False to give each edge weight one.
        columns: an edge list's source and target columns, by name or position.
        nodes: the labels of all an edge list's nodes, isolated ones too, in the order wanted.
        header: whether the first row names the columns.
        sep: the character between cells; " " stands for any white space.
        decimal: "." or ",".
        comments: whether lines that start with # or % are comments.
        skip_rows: the number of lines to ignore at the top.
        encoding: of an edge list or a GML file.
        max_nodes: the largest size that a matrix file may declare.
    """
    with naming(path) as path:
        format, data = format_of(path, format), read_bytes(path)
        if data[:14].lower() == b"%%matrixmarket":
            format = "mtx"
        dialect: dict[str, Any] = {"sep": sep, "decimal": decimal, "comments": comments}
        layout: dict[str, Any] = {
            "columns": columns,
            "nodes": nodes,
            "header": header,
            "bipartite": bipartite,
        }
        if format not in _MATRICES + _MARKUP:
            table = Table(decode(data, encoding), skip_rows=skip_rows, **dialect)
            del data
            return LabeledGraph(*read_edge_list(table, directed=directed, weight=weight, **layout))

        unused = {"skip_rows": skip_rows or None, "weight": weight if format in _MATRICES else None}
        for name, value in (dialect | layout | unused).items():
            if value is not None:
                raise ValueError(f"{name}= does not apply to the {format} format.")
        if format in _MARKUP:
            return LabeledGraph(
                *read_markup(data, format, directed=directed, weight=weight, encoding=encoding)
            )
        matrix = (read_npz if format == "npz" else read_matrix_market)(data, max_nodes)
        if find_vanishing((matrix.data if scipy.sparse.issparse(matrix) else matrix).ravel()):
            entries = scipy.sparse.coo_array(matrix)
            if vanishing := find_vanishing(entries.data):
                k, problem = vanishing
                raise ValueError(f"Entry ({entries.row[k]}, {entries.col[k]}), counting from 0, {problem}")
        return LabeledGraph(as_sparse(matrix, directed=directed), np.arange(matrix.shape[0]))


def write_graph(
    path: PathLike, A: Any, nodes: Iterable[Any] | None = None, *, format: str | None = None
) -> None:
    """Write a graph so that `read_graph` gives it back, or refuse if the format cannot hold it.

    A file that is already at `path` is replaced only once the new one is complete.

    Args:
        path: the file, which is compressed if its name ends in `.gz` or `.bz2`.
        A: anything that `as_sparse` takes.
        nodes: the label of each row; by default a NetworkX graph's own, or else numbers from 0.
        format: as for `read_graph`.
    """
    with naming(path) as path:
        format = format_of(path, format)
        nodes = list(A) if nodes is None and isinstance(A, nx.Graph) else nodes
        A = as_sparse(A)
        labels = np.arange(A.shape[0]) if nodes is None else from_text(as_text(nodes))
        if A.shape != (len(labels),) * 2:
            raise ValueError(f"A has shape {A.shape}, but {len(labels)} nodes need a square of that size.")
        if format in _MATRICES and not np.array_equal(labels, np.arange(len(labels))):
            raise ValueError(
                f"The {format} format cannot hold labels. Write .graphml, or a matrix without them."
            )
        if format not in _MATRICES and A.dtype.kind == "c":
            raise ValueError(f"The {format} format cannot hold complex weights. Write .mtx or .npz.")

        with replacing(path) as (draft, file):
            if format in _MATRICES:
                write_matrix(file, A, format)
            else:
                (write_markup if format in _MARKUP else write_edge_list)(file, A, labels, format)
            file.close()
            if labels.dtype == object:
                _check_labels(draft, format, labels)


def _check_labels(draft: Path, format: str, labels: np.ndarray) -> None:
    """Read text labels back, since each format alters or rejects some of its own."""
    try:
        found = set(as_text(read_graph(draft, format=format).nodes))
    except ValueError:
        found = {label for label in labels if label.isprintable() and not BAD_LABEL.fullmatch(label)}
        found = found if len(found) < len(labels) else set()
    if lost := [label for label in labels if label not in found]:
        other = ".gml" if format == "graphml" else ".graphml"
        raise ValueError(
            f"The {format} format cannot hold the label {lost[0]!r}. Rename it, or write {other}."
        )
