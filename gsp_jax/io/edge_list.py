"""Edge lists: CSV, TSV and SNAP's text format."""

import csv
import re
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import pandas as pd
import scipy.sparse

from gsp_jax.graphs.convert import as_sparse
from gsp_jax.graphs.edges import from_edges
from gsp_jax.io.labels import as_text, from_text, to_cell
from gsp_jax.io.table import NUMBER, Table, find_column, plain
from gsp_jax.io.weights import find_vanishing
from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.ordering import invert

WEIGHT_NAMES = ("weight", "weights", "edgeweight", "w", "value")
_PANDAS_STACK = ["level_0", "level_1", "0"]
_END_NAMES = (
    re.compile(r"(sources?|src|from|senders?|origin)(node)?(id)?"),
    re.compile(r"(targets?|tgt|dst|dest|destination|to|receivers?)(node)?(id)?"),
)


def read_edge_list(
    table: Table,
    *,
    directed: bool | None,
    bipartite: bool | None,
    header: bool | None,
    columns: Sequence[str | int] | None,
    weight: str | int | None,
    nodes: Any,
) -> tuple[SparseMatrix, np.ndarray]:
    """Return the adjacency matrix and the labels of its rows."""
    named = any(isinstance(column, str) for column in (*(columns or ()), weight))
    names, first = _find_header(table, named or None if header is None else header) if table.head else ([], 0)
    if not (rows := [row.cells for row in table.head[first:]]):
        raise ValueError("It has no edges.")
    if names and header is None and len(rows) > 1 and _is_second_header(rows, _named_ends(names) or [0, 1]):
        raise ValueError(
            f"Line {table.head[first].line}, {rows[0]}, may be a second header or an edge. "
            "Delete it, or pass header=True to keep it as an edge."
        )
    width = len(names) or max(2, *map(len, rows))
    ends, values = _find_columns(names, rows, width, columns, weight)
    table.load(first, width, ends, values)

    codes, labels = table.labels(ends)
    if names and isinstance(labels, list) and all(names[end] in labels for end in ends):
        same = np.all([table.frame[c].astype(str).str.strip() == names[c] for c in ends + values], axis=0)
        if same.any():
            table.fail(np.argmax(same), "repeats the header. Delete it.")
    advice = "Correct it, or pass decimal=, or choose another column with weight= (False for none)."
    weights = table.numbers(values[0], advice) if values else np.ones(codes.shape[1])
    if vanishing := find_vanishing(weights):
        table.fail(*vanishing)
    if bipartite:
        codes, labels = _separate_sides(codes, labels)
    elif bipartite is None:
        _check_sides(table, codes, labels)
    rank, labels = _number_nodes(labels, nodes)
    senders, receivers = indices = rank[codes]
    if (indices < 0).any():
        table.fail(np.argmax((indices < 0).any(0)), "has a label that is not in nodes=.")

    try:
        if directed is None and _says_directed(table, names):
            arcs = scipy.sparse.coo_array((weights, (senders, receivers)), (len(labels),) * 2)
            return as_sparse(arcs), labels
        return from_edges(senders, receivers, weights, num_nodes=len(labels), directed=bool(directed)), labels
    except ValueError as error:
        pair = re.compile(r"\((\d+), (\d+)\)")
        if not (found := pair.search(str(error))):
            raise
        problem = pair.sub(lambda m: f"({labels[int(m[1])]}, {labels[int(m[2])]})", str(error))
        table.fail(
            np.argmax((senders == int(found[1])) & (receivers == int(found[2]))), f"is unusable. {problem}"
        )


def _named_ends(names: list[str]) -> list[int] | None:
    found = [[k for k, name in enumerate(names) if pattern.fullmatch(plain(name))] for pattern in _END_NAMES]
    return found[0] + found[1] if list(map(len, found)) == [1, 1] else None


def _find_header(table: Table, header: bool | None) -> tuple[list[str], int]:
    """Return the names of the columns, if any, and the place in `table.head` of the first edge."""
    rows = [row.cells for row in table.head]
    if header is False:
        return [], 0
    for k, names in enumerate(rows):
        if _named_ends(names) and not any(map(NUMBER.fullmatch, names)):
            if any(len(above) == len(names) for above in rows[:k]):
                raise ValueError(
                    f"Line {table.head[k].line} looks like a header, but rows come before it. "
                    f"Pass skip_rows={table.head[k].line - 1}, or header=False if it is an edge."
                )
            return names, k + 1
    for comment in list(table.comments.values())[-1:]:
        if _named_ends(names := re.split(r"[\s,;|]+", comment)) and len(names) == len(rows[0]):
            return names, 0

    k = next((k for k, cells in enumerate(rows) if len(cells) > 1), 0)
    if header is None:
        header = _is_header(rows[k], rows[k + 1 :])
    if header is None:
        raise ValueError(
            f"Line {table.head[k].line}, {rows[k]}, may be a header, a title or an edge. "
            f"Pass header=True or False, or skip_rows={table.head[k].line} for a title."
        )
    return (rows[k], k + 1) if header else ([], 0)


def _is_header(first: list[str], rest: list[list[str]]) -> bool | None:
    """Judge a first row whose names are not the usual ones. None if there is no telling."""
    labels = {cell for cells in rest for cell in cells[:2]}
    if first == _PANDAS_STACK:
        return True
    if not rest:
        return False
    if all(map(NUMBER.fullmatch, first[:2])):
        # pandas names columns 0, 1, 2 by default.
        return None if first[:2] == ["0", "1"] and not any(map(NUMBER.fullmatch, labels)) else False
    if all(map(NUMBER.fullmatch, labels)):
        return None if any(map(NUMBER.fullmatch, first)) else True
    if any(map(NUMBER.fullmatch, first[2:])):
        return None if _stands_out(first, rest, labels) else False
    if first in rest:
        return None
    if len(first) == 3 and plain(first[2]) in WEIGHT_NAMES:
        return True
    return False if labels.intersection(first[:2]) else None


def _stands_out(first: list[str], rest: list[list[str]], labels: set[str]) -> bool:
    """Tell whether two words and a number show more signs of a heading than they have ends that recur."""

    def style(label: str) -> tuple[bool, ...]:
        return label[:1].isupper(), any(map(str.isdigit, label)), "_" in label

    new = [label for label in first[:2] if label not in labels]
    styles, longest = set(map(style, labels)), max(map(len, labels))
    odd_label = any(style(label) not in styles or len(label) > 2 * longest + 1 for label in new)
    # pandas calls an unnamed column 0, and titles end in years.
    odd_number = any(
        re.fullmatch(heading, first[-1])
        and not any(re.fullmatch(alike, cells[-1]) for cells in rest if cells)
        for heading, alike in [("0", r"0([.,]0*)?"), (r"(19|20)\d\d", r"\d{3,}([.,]\d*)?")]
    )
    return odd_label + odd_number > 2 - len(new)


def _is_second_header(rows: list[list[str]], ends: list[int]) -> bool:
    """Tell whether a row of words, such as units, stands above nothing but numeric ids."""
    numeric = [[bool(NUMBER.fullmatch(cells[k])) for k in ends if k < len(cells)] for cells in rows]
    return not any(numeric[0]) and all(map(all, numeric[1:]))


def _find_columns(
    names: list[str], rows: list[list[str]], width: int, columns: Any, weight: Any
) -> tuple[list[int], list[int]]:
    """Return the positions of the two ends, and of the weights if there are any."""
    used = [k for k in range(width) if any(cell for cells in [names, *rows] for cell in cells[k : k + 1])]
    shown = names or rows[0]
    weights = [k for k, name in enumerate(names) if plain(name) in WEIGHT_NAMES]
    weights = [2] if names == _PANDAS_STACK else weights
    if weight is not None:
        weights = [] if weight is False else [find_column(names, weight, width)]

    if columns is not None:
        ends = [find_column(names, column, width) for column in columns]
    else:
        ends = _named_ends(names) or [k for k in used if k not in weights]
        if len(ends) == 3 and not names and not weights:
            ends = ends[:2]
    if len(set(ends)) != 2 or len(ends) != 2:
        raise ValueError(
            f"Two of the columns {shown} must hold the ends of each edge. Choose them with columns=(source, "
            "target), by name or position; or pass sep=, or skip_rows= for a title."
        )
    if weight is None and not weights:
        weights = [k for k in used if k not in ends]
        if names:
            numeric = {k for cells in rows for k, cell in enumerate(cells) if NUMBER.search(cell[:3])}
            weights = [k for k in weights if k in numeric and plain(names[k]) not in ("", "id", "label")]
        if weights and (names or len(used) > 3):
            raise ValueError(
                f"Column {names[weights[0]] if names else weights[0]!r} may hold weights. "
                "Choose a column with weight=, or pass weight=False."
            )
    if len(weights) > 1:
        raise ValueError(f"Several of the columns {shown} may hold weights. Choose one with weight=.")
    return ends, weights


def _check_sides(table: Table, codes: np.ndarray, labels: Any) -> None:
    """Refuse a list that calls itself bipartite, as KONECT's do, yet has a label on both sides."""
    for line, comment in table.comments.items():
        says = re.match(r"bip(artite)?\b", comment, re.IGNORECASE)
        if says and len(shared := np.intersect1d(*_number_nodes(labels, None)[0][codes])):
            raise ValueError(
                f"Line {line} says that it is bipartite, but its two sets of nodes share labels "
                f"({len(shared)} in all). Pass bipartite=True to keep them apart, or False to merge them."
            )


def _separate_sides(codes: np.ndarray, labels: Any) -> tuple[np.ndarray, list[str]]:
    """Give sources and targets nodes of their own."""
    distinct, inverse = np.unique(codes + np.array([[0], [len(labels)]]), return_inverse=True)
    sided = [f"{side}:{label}" for side in ("source", "target") for label in labels]
    return inverse.reshape(codes.shape), [sided[k] for k in distinct]


def _number_nodes(labels: Any, nodes: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the row of each label, -1 if it has none, and the label of each row."""
    if nodes is not None:
        known = as_text(nodes)
        return pd.Index(known).get_indexer(list(map(str, labels))), from_text(known)
    labels = from_text(labels) if isinstance(labels, list) else labels
    rank, distinct = pd.factorize(labels)
    # Python sorts strings faster than NumPy does.
    keys = distinct.tolist() if distinct.dtype == object else None
    order = np.argsort(distinct) if keys is None else np.array(sorted(range(len(keys)), key=keys.__getitem__))
    return invert(order)[rank], distinct[order]


def _says_directed(table: Table, names: list[str]) -> bool:
    """Look for Gephi's Type column, or the opening comment of SNAP or KONECT."""
    for column in (k for k, name in enumerate(names) if plain(name) == "type"):
        kinds = {plain(kind) for kind in table.frame[column].unique()}
        if "directed" in kinds:
            if len(kinds) > 1:
                raise ValueError("Its edges are not all of one type. Pass directed=True or directed=False.")
            return True
    return any(re.match(r"(directed|asym)\b", comment, re.IGNORECASE) for comment in table.comments.values())


def write_edge_list(file: IO[bytes], A: SparseMatrix, labels: np.ndarray, format: str) -> None:
    """Write each edge once, marking a directed graph as Gephi or SNAP does."""
    if not len(labels):
        raise ValueError("An edge list cannot hold a graph without nodes. Write .graphml or .mtx.")
    matrix = A.to_scipy()
    edges = (matrix if A.directed else scipy.sparse.triu(matrix)).tocoo()
    if (isolated := np.bincount(np.concatenate(edges.coords), minlength=len(labels)) == 0).any():
        raise ValueError(
            f"An edge list cannot hold node {str(labels[np.argmax(isolated)])!r}, which has no edges. "
            "Write .graphml, or .mtx if there are no labels."
        )
    if labels.dtype == object and format != "txt":
        labels = np.array([to_cell(label) for label in labels], object)
    frame = pd.DataFrame({"source": labels[edges.row], "target": labels[edges.col], "weight": edges.data})
    options: dict[str, Any] = {
        "index": False,
        "lineterminator": "\n",
        "sep": "," if format == "csv" else "\t",
    }
    if format == "txt":
        for label in labels if labels.dtype == object else ():
            if re.search(r'[\s#%",;|]', label):
                raise ValueError(f"SNAP's format cannot hold the label {label!r}. Write .csv or .graphml.")
        frame = frame.drop(columns="weight") if (edges.data == 1).all() else frame
        names = "\t".join(["FromNodeId", "ToNodeId", "Weight"][: frame.shape[1]])
        file.write(f"# {'Directed' if A.directed else 'Undirected'} graph\n# {names}\n".encode())
        frame.to_csv(file, header=False, **options)
        return
    if labels.dtype == object:
        options["quoting"] = csv.QUOTE_NONNUMERIC
        # Excel takes a file for UTF-8 only if it has a byte-order mark.
        file.write(b"" if all(map(str.isascii, labels)) else "\ufeff".encode())
    (frame.assign(type="Directed") if A.directed else frame).to_csv(file, **options)
