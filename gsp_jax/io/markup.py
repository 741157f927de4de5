"""GraphML and GML, through NetworkX."""

import io
import math
import warnings
from typing import IO, Any
from xml.etree import ElementTree

import networkx as nx
import numpy as np

from gsp_jax.graphs.convert import as_sparse
from gsp_jax.graphs.export import to_networkx
from gsp_jax.io.edge_list import WEIGHT_NAMES
from gsp_jax.io.files import decode
from gsp_jax.io.labels import as_text, from_text
from gsp_jax.io.table import plain
from gsp_jax.io.weights import find_vanishing
from gsp_jax.operators import SparseMatrix


def read_markup(
    data: bytes, format: str, *, directed: bool | None, weight: Any, encoding: str
) -> tuple[SparseMatrix, np.ndarray]:
    """Return the adjacency matrix and the labels of its rows: GraphML's ids, or GML's labels."""
    try:
        G = _parse_graphml(data) if format == "graphml" else nx.parse_gml(decode(data, encoding), label=None)
    except (nx.NetworkXError, ElementTree.ParseError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"NetworkX cannot read it as {format}: {error}") from error
    labels = [str(label) for _, label in G.nodes(data="label") if label is not None]
    if format == "graphml" or len(set(labels)) < len(G):
        labels = as_text(G)
    _set_weights(G, weight)
    return as_sparse(G, directed=directed), from_text(labels)


def _parse_graphml(data: bytes) -> Any:
    with warnings.catch_warnings():
        # Untyped attributes are read as text, and `_set_weights` converts those that matter.
        warnings.filterwarnings("ignore", "No key type")
        G = nx.read_graphml(io.BytesIO(data))
    # NetworkX silently keeps the first graph only.
    if len(ElementTree.fromstring(data).findall("{*}graph")) > 1:
        raise ValueError("It holds several graphs. Save each to a file of its own.")
    return G


def _set_weights(G: Any, weight: Any) -> None:
    """Copy the chosen attribute to "weight", applying GraphML's defaults as NetworkX does not."""
    defaults = G.graph.get("edge_default", {})
    edges = list(G.edges(data=True))
    names = sorted({name for *_, attributes in edges for name in attributes}.union(defaults))
    if weight is None:
        known = [name for usual in WEIGHT_NAMES for name in names if plain(name) == usual]
        weight = known[0] if known else False
        for *_, attributes in () if known else edges:
            for name, value in (defaults | attributes).items():
                if isinstance(value, int | float) and not isinstance(value, bool) and name != "id":
                    raise ValueError(f"{name!r} may hold weights. Pass weight={name!r}, or weight=False.")
    elif weight is not False and weight not in names:
        raise ValueError(f"No edge has the attribute {weight!r}. Choose from {names}.")
    for i, j, attributes in edges:
        value = attributes.get(weight, defaults.get(weight, 1))
        try:
            attributes["weight"] = float(value)
        except (TypeError, ValueError):
            attributes["weight"] = math.nan
        if not math.isfinite(attributes["weight"]):
            raise ValueError(f"Edge ({i}, {j}) has {weight} {value!r}, which is not a finite number.")
    if vanishing := find_vanishing(np.array([attributes["weight"] for *_, attributes in edges])):
        k, problem = vanishing
        raise ValueError(f"Edge ({edges[k][0]}, {edges[k][1]}) {problem}")


def write_markup(file: IO[bytes], A: SparseMatrix, labels: np.ndarray, format: str) -> None:
    """Write `A` as "graphml" or "gml"."""
    (nx.write_graphml if format == "graphml" else nx.write_gml)(to_networkx(A, nodes=as_text(labels)), file)
