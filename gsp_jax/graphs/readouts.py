"""From node features to one row for each graph."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Inexact, Shaped

from gsp_jax.operators import Fault, SparseMatrix, as_operator, as_signal, checked
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import as_array, concrete, float_dtype, is_traced, like_signal, per_node
from gsp_jax.operators.segments import segment_sum

Reduction = Literal["sum", "mean", "max"]


def readout(
    x: Shaped[ArrayLike, "n ..."], graphs: Any, reduce: Reduction = "sum", *, num_graphs: int | None = None
) -> Inexact[Array, "..."]:
    """Reduce over each graph's real nodes. Padding may hold anything, and an empty graph gives zero.

    Args:
        x: node features `(n, ...)`, or `(graphs, n, ...)` with a stack's `node_mask`.
        graphs: a `SparseMatrix`, which knows its graphs and its padding; a boolean `node_mask`; or an
            integer `graph_index`, in which padding is -1.
        reduce: `"sum"`, `"mean"` or `"max"`.
        num_graphs: with a `graph_index`; by default one more than its largest value.

    Returns:
        One row for each graph of a union or stack; for a single graph, just the row.

    Examples:
        >>> A, _ = gsp.disjoint_union([np.ones((2, 2)), np.ones((1, 1))])
        >>> gsp.readout(jnp.array([1, 2, 5]), A, "mean").tolist()
        [1.5, 5.0]
    """
    if reduce not in ("sum", "mean", "max"):
        raise ValueError(f'reduce must be "sum", "mean" or "max", not {reduce!r}.')
    if isinstance(graphs, SparseMatrix):
        M = as_operator(graphs, "graphs")
        return _of_matrix(graphs, as_signal(x, M.num_nodes, "x"), reduce=reduce)
    index: Any = jnp.asarray(graphs) if is_traced(graphs) else concrete(graphs)
    values = as_array(x, "x")
    if index.ndim == 0 or index.dtype.kind not in ("biu" if index.ndim == 1 else "b"):
        raise ValueError("graphs must be a SparseMatrix, a boolean node_mask or an integer graph_index.")
    if values.shape[: index.ndim] != index.shape:
        raise ValueError(f"x has shape {values.shape}, but should start with that of graphs, {index.shape}.")
    if index.dtype == bool:
        return _of_mask(index, values, reduce=reduce)
    if num_graphs is None:
        if is_traced(index):
            raise ValueError("graph_index is traced: pass num_graphs=, or the union itself in its place.")
        num_graphs = int(index.max(initial=-1)) + 1
    return _of_index(index, values, reduce=reduce, count=as_count(num_graphs, "num_graphs"))


def _segments(index: Array, x: Array, reduce: Reduction, count: int) -> Array:
    values = x.astype(float_dtype(x.dtype))
    if reduce == "sum":
        return like_signal(segment_sum(index, values, count), x)
    sizes = per_node(jax.ops.segment_sum(jnp.ones(len(x), jnp.int32), index, count), x)
    if reduce == "mean":
        return like_signal(segment_sum(index, values, count) / jnp.maximum(sizes, 1), x)
    if jnp.iscomplexobj(x):
        raise ValueError('reduce="max" needs real features: pass abs(x).')
    return like_signal(jnp.where(sizes > 0, jax.ops.segment_max(values, index, count), 0), x)


@checked
def _of_index(index: Array, x: Array, *, reduce: Reduction, count: int) -> tuple[Array, list[Fault]]:
    message = f"graph_index has values outside 0..{count - 1}, other than -1 for padding."
    return _segments(index, x, reduce, count), [Fault((index.astype(int) < -1) | (index >= count), message)]


@checked
def _of_mask(mask: Array, x: Array, *, reduce: Reduction) -> tuple[Array, list[Fault]]:
    def reduced(mask: Array, x: Array) -> Array:
        return (
            jax.vmap(reduced)(mask, x) if mask.ndim > 1 else _segments(jnp.where(mask, 0, 1), x, reduce, 1)[0]
        )

    return reduced(mask, x), []


@checked
def _of_matrix(A: SparseMatrix, x: Array, *, reduce: Reduction) -> tuple[Array, list[Fault]]:
    index = jnp.zeros(len(x), jnp.int32) if A.layout.graph_index is None else A.outward(A.layout.graph_index)
    rows = _segments(index, x, reduce, A.layout.num_graphs or 1)
    return rows if A.graph_shape else rows[0], []
