"""Adjacency matrices from edge lists, concrete or traced."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jaxtyping import Array, ArrayLike, Bool, Int, Shaped

from gsp_jax.graphs.convert import differ
from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.layout import NO_SLOT, Entries, Layout
from gsp_jax.operators.numerics import as_array, concrete, float_dtype, is_traced
from gsp_jax.operators.packing import mirror, pack, require_size, to_device
from gsp_jax.operators.segments import LONG_SEGMENT
from gsp_jax.operators.sparse import edge_ends


def from_edges(
    senders: Int[ArrayLike, " m"],
    receivers: Int[ArrayLike, " m"],
    weights: Shaped[ArrayLike, " m"] | None = None,
    *,
    num_nodes: int | None = None,
    directed: bool = False,
    edge_mask: Bool[ArrayLike, " m"] | None = None,
) -> SparseMatrix:
    """Build an adjacency matrix from the two ends of each edge.

    Repeated (i, j) entries add. In an undirected list an edge may be given in one direction, or
    in both with equal weights.

    The weights may be traced. So may the indices and the mask, given `num_nodes`; `.edges` is
    then padded to the length of the list, and products are several times slower, because the
    nodes cannot be laid out ahead of time.

    Args:
        senders: the node that each edge leaves.
        receivers: the node that each edge enters.
        weights: one per edge; ones by default.
        num_nodes: by default, one more than the largest index.
        directed: whether (i, j) and (j, i) are separate arcs.
        edge_mask: False for edges to ignore, whatever their indices and weights.

    Examples:
        >>> gsp.from_edges([0, 1, 1], [1, 0, 2]).todense().tolist()
        [[0.0, 1.0, 0.0], [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]]
    """
    senders, receivers = _as_indices(senders, "senders"), _as_indices(receivers, "receivers")
    values = np.ones(senders.shape, float_dtype()) if weights is None else as_array(weights, "weights")
    mask = np.ones(senders.shape, bool) if edge_mask is None else as_array(edge_mask, "edge_mask")
    for name, array in [("receivers", receivers), ("weights", values), ("edge_mask", mask)]:
        if array.shape != senders.shape:
            raise ValueError(f"{name} has shape {array.shape} but senders has {senders.shape}.")
    if mask.dtype != bool:
        raise ValueError("edge_mask must be boolean: True for the edges to keep.")
    if num_nodes is not None:
        require_size(num_nodes := as_count(num_nodes, "num_nodes"), "nodes")
    with np.errstate(over="ignore"):
        values = values.astype(float_dtype(values.dtype))

    structure = [concrete(array) for array in (senders, receivers, mask)]
    if all(array is not None for array in structure):
        return _from_concrete(*structure, values, num_nodes, directed)  # type: ignore[call-arg, arg-type]
    if num_nodes is None:
        raise ValueError("The edges are traced, so their largest index is unknown: pass num_nodes=.")
    return _from_traced(senders, receivers, mask, values, num_nodes, directed)


def _as_indices(indices: Any, name: str) -> Any:
    array = jnp.asarray(indices) if is_traced(indices) else np.asarray(indices)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one axis, but has shape {array.shape}.")
    if array.size and array.dtype.kind not in "iu":
        raise ValueError(f"{name} must hold integer node indices, not {array.dtype}.")
    return array if array.size else np.zeros(0, np.int32)


def _merge(forward: Any, backward: Any, has_forward: Any, has_backward: Any) -> tuple[Any, Any]:
    """Return each undirected edge's weight from its totals each way, and where they conflict."""
    both = has_forward & has_backward
    share = (1 - both / 2).astype(forward.real.dtype)
    return share * forward + share * backward.conj(), both & differ(forward, backward.conj())


def _from_concrete(
    senders: np.ndarray,
    receivers: np.ndarray,
    mask: np.ndarray,
    weights: Any,
    n: int | None,
    directed: bool,
) -> SparseMatrix:
    if not mask.all():
        senders, receivers, weights = senders[mask], receivers[mask], weights[mask]
    if n is None:
        require_size(n := int(max(senders.max(), receivers.max())) + 1 if len(senders) else 0, "nodes")
    if (outside := (senders < 0) | (senders >= n) | (receivers < 0) | (receivers >= n)).any():
        k = np.argmax(outside)
        raise ValueError(
            f"Edge ({senders[k]}, {receivers[k]}) is out of range: indices run from 0 to {n - 1}. "
            "Raise num_nodes, or drop padding with edge_mask=."
        )
    ends = senders.astype(np.int32), receivers.astype(np.int32)
    known = concrete(weights)
    if known is not None and not np.isfinite(known).all():
        k = np.argmin(np.isfinite(known))
        raise ValueError(
            f"Edge ({senders[k]}, {receivers[k]}) has weight {known[k]}: weights must be finite."
        )

    totals = np.zeros(len(senders), weights.dtype) if known is None else known
    source = mirror(scipy.sparse.csr_array((totals, ends), (n, n)))
    matrix = source.matrix
    if not directed:
        stored = np.ones(matrix.nnz, bool) if source.stored is None else source.stored
        merged, conflict = _merge(matrix.data, matrix.data[source.reverse], stored, stored[source.reverse])
        if conflict.any():
            k = np.argmax(conflict)
            i, j = (axis[k] for axis in matrix.tocoo().coords)
            raise ValueError(
                f"Edge ({i}, {j}) has total weight {matrix.data[k]:g} but ({j}, {i}) has "
                f"{matrix.data[source.reverse[k]]:g}. Pass directed=True to keep both, then use "
                "symmetrize(A) if you want their mean."
            )
        matrix.data = merged
    if not np.isfinite(matrix.data).all():
        raise ValueError(f"Repeated edges add up to more than {matrix.dtype} can hold.")
    A = pack(source, directed=directed)
    return _reweigh(A, *ends, weights) if is_traced(weights) else to_device(A)


def _reweigh(A: SparseMatrix, senders: np.ndarray, receivers: np.ndarray, weights: Array) -> SparseMatrix:
    """Put traced weights on a concrete pattern."""
    rows, columns = np.asarray(edge_ends(A), np.int64)
    first, second, flipped = _orient(senders.astype(np.int64), receivers.astype(np.int64), A.directed, np)
    edge = np.searchsorted(rows * A.num_nodes + columns, first * A.num_nodes + second)
    return to_device(A).with_weights(_edge_totals(edge, flipped, weights, len(rows)))


def _orient(senders: Any, receivers: Any, directed: bool, xp: Any) -> tuple[Any, Any, Any]:
    flipped = (senders > receivers) & (not directed)
    return xp.where(flipped, receivers, senders), xp.where(flipped, senders, receivers), flipped


def _edge_totals(edge: Any, flipped: Any, weights: Array, count: int) -> Array:
    """Combine the entries of a list into one weight per edge, or NaN where two ways conflict."""
    place = flipped.astype(np.int32), edge
    totals = jnp.zeros((2, count), weights.dtype).at[place].add(weights, mode="drop")
    present = jnp.zeros((2, count), bool).at[place].set(True, mode="drop")
    merged, conflict = _merge(totals[0], totals[1], present[0], present[1])
    return merged * jnp.where(conflict, jnp.nan, 1)


def _number(first: Array, second: Array, n: int) -> tuple[Array, Array]:
    """Sort and number the distinct pairs. Return them, padded with n, and each entry's number."""
    m = len(first)
    first, second, origin = jax.lax.sort((first, second, jnp.arange(m)), num_keys=2)
    new = (jnp.diff(first, prepend=-1) != 0) | (jnp.diff(second, prepend=-1) != 0)
    number = jnp.cumsum(new) - 1
    distinct = jnp.full((2, m), n, jnp.int32).at[:, number].set(jnp.stack([first, second]))
    return distinct, jnp.zeros(m, jnp.int32).at[origin].set(number.astype(jnp.int32))


def _traced_layout(pairs: Int[Array, "2 m"], n: int) -> Layout:
    """Lay sorted distinct pairs out with no head and a tail of width one."""
    real, loop = pairs[0] < n, pairs[0] == pairs[1]
    ends = jnp.where(real, pairs, n - 1)
    order = jnp.argsort(ends.ravel())
    chunk = jnp.zeros_like(order).at[order].set(jnp.arange(len(order))).reshape(ends.shape)
    slots = jnp.where(real, jnp.where(loop, ends, n + chunk), NO_SLOT).astype(jnp.int32)
    head, tail = jnp.zeros((0, n), jnp.int32), ends[::-1].ravel()[order][None]
    long_chunks = len(order) if min(n, len(order)) > LONG_SEGMENT else 0
    return Layout(head, tail, ends.ravel()[order], slots, long_chunks=long_chunks)


def _build_traced(
    senders: Array, receivers: Array, mask: Array, weights: Array, n: int, directed: bool
) -> SparseMatrix:
    senders, receivers = (v.astype(jnp.promote_types(v.dtype, jnp.int32)) for v in (senders, receivers))
    inside = (senders >= 0) & (senders < n) & (receivers >= 0) & (receivers < n)
    senders, receivers = (jnp.where(mask & inside, v, n).astype(jnp.int32) for v in (senders, receivers))
    first, second, flipped = _orient(senders, receivers, directed, jnp)
    edges, edge = _number(first, second, n)
    totals = _edge_totals(edge, flipped, jnp.where(mask, weights, 0), len(edge))

    first, second, flipped = _orient(edges[0], edges[1], False, jnp)
    pairs, pair = _number(first, second, n) if directed else (edges, None)
    layout = _traced_layout(pairs, n)
    zeros: Entries = layout.unflatten(jnp.zeros(layout.num_slots, weights.dtype))
    A = SparseMatrix(layout, zeros)
    if directed:
        slots = layout.pairs[:, pair]
        A = dataclasses.replace(A, mirrored=zeros, arcs=jnp.where(flipped, slots[::-1], slots))
    spoil = jnp.where((mask & ~inside).any(), jnp.nan, 1)
    return jax.tree.map(lambda v: v * spoil if v.dtype == weights.dtype else v, A.with_weights(totals))


_from_traced = jax.jit(_build_traced, static_argnames=("n", "directed"))
