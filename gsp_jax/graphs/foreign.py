"""Reading other libraries' graphs without importing those libraries."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse

from gsp_jax.operators.numerics import as_array, is_traced
from gsp_jax.operators.packing import require_size


class Arcs(NamedTuple):
    """A graph as PyG and jraph hold it. The arrays may be traced.

    `mask` is False for padding arcs. In a batch, padding nodes belong to graph `num_graphs`.
    """

    senders: Any
    receivers: Any
    weights: Any
    num_nodes: int
    mask: Any = None
    graph_index: Any = None
    num_graphs: int | None = None


def read(obj: Any, weight: Any = "auto", padded: bool | None = None) -> Any:
    """Return another library's graph as `Arcs` or a matrix, and anything else as it is."""
    kinds = {(base.__module__.partition(".")[0], base.__name__) for base in type(obj).__mro__}
    if hasattr(obj, "n_node") and hasattr(obj, "senders"):
        return _jraph(obj, weight, padded)
    if padded is not None:
        raise ValueError(f"padded= is for a jraph GraphsTuple, not for a {type(obj).__name__}.")
    if ("networkx", "Graph") in kinds:
        return _networkx(obj, weight)
    if ("torch_geometric", "Data") in kinds:
        return _pyg(obj, weight)
    if ("torch_geometric", "HeteroData") in kinds:
        raise TypeError("A HeteroData holds several graphs. Convert data.to_homogeneous().")
    if not _is_auto(weight):
        raise ValueError(f"weight= is for NetworkX, PyG and jraph graphs, not for a {type(obj).__name__}.")
    if ("pygsp", "Graph") in kinds:
        return obj.W
    if kinds & {("jax", "BCOO"), ("jax", "BCSR")} and not is_traced(obj):
        return _jax_sparse(obj)
    return _numpy(obj)


def to_coo(arcs: Arcs) -> scipy.sparse.coo_array:
    """Return concrete arcs as a matrix in which repeated entries are not yet added."""
    keep = slice(None) if arcs.mask is None else np.asarray(arcs.mask)
    senders, receivers, weights = (np.asarray(array)[keep] for array in arcs[:3])
    n = arcs.num_nodes
    if (outside := (np.minimum(senders, receivers) < 0) | (np.maximum(senders, receivers) >= n)).any():
        k = np.argmax(outside)
        raise ValueError(
            f"Edge ({senders[k]}, {receivers[k]}) is out of range: the graph has {n} nodes. "
            "Correct its indices or its number of nodes."
        )
    return _coo(weights, (senders, receivers), (n, n))


def _coo(values: np.ndarray, ends: Any, shape: tuple[int, ...]) -> scipy.sparse.coo_array:
    require_size(max(shape), "nodes")
    # SciPy has no 16-bit floats.
    narrow = values.dtype in (jnp.bfloat16, jnp.float16)
    return scipy.sparse.coo_array((values.astype(np.float32) if narrow else values, tuple(ends)), shape)


def _is_auto(weight: Any) -> bool:
    return isinstance(weight, str) and weight == "auto"


def _is_number(kind: type) -> bool:
    return (hasattr(kind, "__float__") or kind is complex) and not issubclass(kind, str | bytes)


def _numpy(value: Any) -> Any:
    """Turn a PyTorch tensor, dense or sparse, into NumPy's or SciPy's form."""
    if not hasattr(value, "to_sparse_coo"):
        return value
    if str(value.layout) == "torch.strided":
        return value.numpy(force=True)
    entries = value.detach().to_sparse_coo().coalesce()
    return _coo(_numpy(entries.values()), _numpy(entries.indices()), tuple(value.shape))


def _jax_sparse(matrix: Any) -> scipy.sparse.coo_array:
    if matrix.ndim != 2:
        raise ValueError(f"A matrix has two axes, but this has shape {matrix.shape}.")
    matrix = matrix.to_bcoo() if hasattr(matrix, "indptr") else matrix
    if matrix.n_batch or matrix.n_dense:
        matrix = matrix.update_layout(n_batch=0, n_dense=0)
    indices = np.asarray(matrix.indices)
    real = (indices < matrix.shape).all(1)  # JAX pads with indices beyond the end.
    return _coo(np.asarray(matrix.data)[real], indices[real].T, matrix.shape)


def _networkx(G: Any, weight: Any) -> Arcs:
    if not isinstance(weight, str | None):
        raise TypeError("For a NetworkX graph, weight is the name of an edge attribute, or None.")
    name = "weight" if _is_auto(weight) else weight
    number = {node: i for i, node in enumerate(G)}
    # An undirected graph's adjacency lists each edge from both ends, and a loop once.
    rows = dict(G.adjacency())
    senders = np.repeat(np.arange(len(number)), [len(rows[node]) for node in number])
    receivers = np.array([number[other] for node in number for other in rows[node]], int)
    edges = [edge for node in number for edge in rows[node].values()]
    if G.is_multigraph():
        senders, receivers = (np.repeat(ends, list(map(len, edges))) for ends in (senders, receivers))
        edges = [edge for parallel in edges for edge in parallel.values()]
    if edges and not (weight is None or _is_auto(weight) or any(name in edge for edge in edges)):
        raise ValueError(f"No edge has the attribute {name!r}. The first one has {list(edges[0])}.")
    values = [edge.get(name, 1) for edge in edges]
    if odd := {kind for kind in set(map(type, values)) if not _is_number(kind)}:
        k = next(k for k, value in enumerate(values) if type(value) in odd)
        raise ValueError(
            f"Edge {(list(G)[senders[k]], list(G)[receivers[k]])} has {name} {values[k]!r}, which is "
            "not a number. Convert it, or pass weight=None to count each edge as 1."
        )
    weights = np.array(values)
    return Arcs(senders, receivers, weights if weights.dtype != object else weights.astype(float), len(G))


def _edge_weights(weight: Any, attributes: dict[str, Any], features: str, count: int) -> Any:
    """Choose one number per arc. `features` names the attribute that may or may not be weights."""
    if _is_auto(weight):
        weight = next((name for name in ("edge_weight", "weight") if name in attributes), None)
        values = _numpy(attributes.get(features))
        if weight is None and getattr(values, "shape", None) in ((count,), (count, 1)):
            if count and not jnp.issubdtype(values.dtype, jnp.inexact):
                raise ValueError(
                    f"{features} holds one {values.dtype} per edge, which may be a weight or an edge type. "
                    f"Pass weight={features!r} to use it, or weight=None to count each edge as 1."
                )
            weight = features
    if weight is None:
        return np.ones(count)
    if isinstance(weight, str):
        if weight not in attributes:
            raise ValueError(f"The graph has no attribute {weight!r}. It has {list(attributes)}.")
        weight = attributes[weight]
    values = as_array(_numpy(weight), "weight")
    if values.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"The weights have shape {values.shape}, but there are {count} edges: pass one each."
        )
    return values.reshape(count)


def _pyg(data: Any, weight: Any) -> Arcs:
    attributes = {name: value for name, value in data.to_dict().items() if value is not None}
    if "edge_index" not in attributes:
        raise ValueError(
            "The Data has no edge_index. Convert its matrix with as_sparse(data.adj_t).T, or link its "
            "points with knn_graph(data.pos, k)."
        )
    senders, receivers = _numpy(data.edge_index)
    weights = _edge_weights(weight, attributes, "edge_attr", len(senders))
    arcs = Arcs(senders, receivers, weights, int(data.num_nodes))
    if "ptr" not in attributes:
        return arcs
    return arcs._replace(graph_index=_numpy(data.batch), num_graphs=data.num_graphs)


def _jraph(graph: Any, weight: Any, padded: bool | None) -> Arcs:
    if np.ndim(graph.n_node) != 1:
        raise ValueError(f"n_node has shape {np.shape(graph.n_node)}: use vmap over a stack of GraphsTuples.")
    xp = jnp if is_traced((graph.senders, graph.receivers, graph.n_node)) else np
    ends = (graph.senders, graph.receivers) if graph.senders is not None else np.zeros((2, 0), int)
    senders, receivers, sizes = (xp.asarray(array) for array in (*ends, graph.n_node))
    named = dict(graph.edges) if hasattr(graph.edges, "keys") else {}
    attributes = named or ({} if graph.edges is None else {"edges": graph.edges})
    weights = _edge_weights(weight, attributes, "edges", len(senders))
    if not is_traced(sizes):
        n = int(sizes.sum())
    elif features := jax.tree.leaves(graph.nodes):
        n = len(features[0])
    else:
        raise ValueError("n_node is traced, so only node features tell the size: set nodes=jnp.zeros(n).")
    count = len(sizes)
    if count < 2:
        if padded:
            raise ValueError("A padded GraphsTuple has at least two graphs. Leave padded=True out.")
        return Arcs(senders, receivers, weights, n)

    # jraph pads with a graph whose edges are all loops on its first node, and then with empty graphs.
    last = count - 1 - xp.argmax(sizes[::-1] > 0)
    first = n - sizes[last]
    inside = (senders >= first) & (senders < n)
    only_loops = (~inside | ((senders == first) & (receivers == first))).all()
    # A lone atom looks like that too. Padding that is mistaken for a graph harms no other graph, so
    # it takes a sign that real data lacks: a repeated loop, or the empty graphs.
    is_padding = (last > 0) & only_loops & ((inside.sum() > 1) | (last < count - 1))
    is_padding = is_padding if padded is None else xp.asarray(padded)
    index = xp.searchsorted(xp.cumsum(sizes), xp.arange(n), side="right")
    index = xp.where(is_padding & (index == last), count, index)
    return Arcs(senders, receivers, weights, n, ~(is_padding & inside), index, count)
