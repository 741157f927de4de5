"""Laying a SciPy matrix out as a `SparseMatrix`, on the host."""

import dataclasses
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Int
from scipy.sparse import csr_array

from gsp_jax.operators.layout import NO_SLOT, Layout
from gsp_jax.operators.ordering import choose_order, invert
from gsp_jax.operators.segments import LONG_SEGMENT
from gsp_jax.operators.sparse import SparseMatrix

Widths = tuple[int, int]

MAX_SIZE = NO_SLOT // 4
"""The most nodes or stored entries of one matrix, so that slots fit 32 bits."""

ALIGNMENT = 16
"""What padded lengths are a multiple of: XLA vectorises a loop only if its threads split it evenly."""

# Compile time grows with the widths, since a product is unrolled over them.
_MAX_HEAD_WIDTH = 24
_TAIL_WIDTHS = (2, 4, 6, 8, 12, 16)
# Costs in units of one gather: of adding a chunk to its row, and of running the tail's kernels.
_CHUNK_COST = 4
_TAIL_COST = 10_000


class Mirrored(NamedTuple):
    """A sorted CSR matrix with a symmetric pattern, and where each entry's mirror image is.

    `stored` marks the entries that were given, or is None if all were; the others are zeros.
    """

    matrix: csr_array
    reverse: Int[np.ndarray, " entries"]
    stored: np.ndarray | None


def require_size(count: int, what: str) -> None:
    """Refuse a size beyond `MAX_SIZE` before anything is allocated for it."""
    if count > MAX_SIZE:
        raise ValueError(f"A SparseMatrix holds at most {MAX_SIZE:,} {what}, not {count:,}.")


def mirror(matrix: csr_array) -> Mirrored:
    """Complete the pattern of a square CSR matrix in canonical form."""
    require_size(matrix.nnz, "entries")
    positions = _with_data(matrix, np.arange(matrix.nnz, dtype=np.int32)).tocsc()
    same_rows = np.array_equal(positions.indptr, matrix.indptr)
    if same_rows and np.array_equal(positions.indices, matrix.indices):
        return Mirrored(matrix, positions.data, None)
    marks = _with_data(matrix, np.ones(matrix.nnz, np.int8))
    union = csr_array(2 * marks + marks.T)
    stored = union.data >= 2
    values = np.zeros(union.nnz, matrix.dtype)
    values[stored] = matrix.data
    return mirror(_with_data(union, values))._replace(stored=stored)


def choose_widths(degrees: Int[np.ndarray, " n"]) -> Widths:
    """Return the head and tail widths with the cheapest product, within three times CSR's size."""
    histogram = np.bincount(degrees, minlength=1)
    (present,) = np.nonzero(histogram)
    head, tail = (w.ravel() for w in np.meshgrid(np.arange(_MAX_HEAD_WIDTH + 1), _TAIL_WIDTHS))
    chunks = _chunks(present, head[:, None], tail[:, None]) @ histogram[present]
    slots = head * len(degrees) + tail * chunks
    cost = slots + _CHUNK_COST * chunks + _TAIL_COST * (chunks > 0)
    small_enough = 2 * slots + chunks <= 5 * degrees.sum() + 3 * len(degrees)
    best = np.argmin(np.where(small_enough, cost, np.inf))
    return int(head[best]), int(tail[best])


def pack(
    source: Mirrored, *, directed: bool, renumber: bool = True, widths: Widths | None = None
) -> SparseMatrix:
    """Lay a matrix out in NumPy arrays. If it is not `directed` it must be Hermitian."""
    matrix, reverse, stored = source
    order, local = choose_order(matrix) if renumber else (None, True)
    rank = None if order is None else invert(order)
    tables, slots = _place(matrix, order, rank, widths)

    upper = np.flatnonzero(matrix.indices >= _entry_rows(matrix))
    pairs = np.stack([slots[upper], slots[reverse[upper]]])
    arrays: Any = *tables, pairs, order, rank
    ends = LONG_SEGMENT + np.flatnonzero(tables[2][LONG_SEGMENT:] == tables[2][:-LONG_SEGMENT])
    long_chunks = min(-(-int(ends.max(initial=0)) // ALIGNMENT) * ALIGNMENT, len(tables[2]))
    layout = dataclasses.replace(Layout(*arrays), local=local, long_chunks=long_chunks)

    def entries(values: np.ndarray) -> Any:
        flat = np.zeros(layout.num_slots, values.dtype)
        flat[slots] = values
        return layout.unflatten(flat)  # type: ignore[arg-type]

    if not directed:
        return SparseMatrix(layout, entries(matrix.data))
    arcs: Any = np.stack([slots, slots[reverse]])[:, slice(None) if stored is None else stored]
    return SparseMatrix(layout, entries(matrix.data), entries(matrix.data[reverse]), arcs)


def to_device(tree: Any) -> Any:
    """Move NumPy leaves to the default device, as concrete arrays even under `jit`."""
    with jax.ensure_compile_time_eval():
        return jax.device_put(tree)


def _place(
    matrix: csr_array, order: Any, rank: Any, widths: Widths | None
) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """Return the head, the tail and the tail's rows, and the slot of each of the entries."""
    n = matrix.shape[0]
    origins = _with_data(matrix, np.arange(matrix.nnz, dtype=np.int32))
    if order is not None:
        origins = origins[order]
        origins = csr_array((origins.data, rank[origins.indices], origins.indptr), (n, n))
        origins.sort_indices()
    rows, columns, origin = _entry_rows(origins), origins.indices, origins.data
    degrees = np.diff(origins.indptr)
    slots = np.empty(matrix.nnz, np.int32)
    if (loops := rows == columns).any():
        slots[origin[loops]] = rows[loops]
        degrees[rows[loops]] -= 1
        rows, columns, origin = rows[~loops], columns[~loops], origin[~loops]

    head_width, tail_width = widths or choose_widths(degrees)
    chunks = _chunks(degrees, head_width, tail_width).astype(np.int32)
    if chunks.sum() > 1024:
        chunks[-1] += -chunks.sum() % ALIGNMENT
    nodes = np.arange(n, dtype=np.int32)
    tail_rows = np.repeat(nodes, chunks)
    place = np.arange(len(rows), dtype=np.int32) - np.repeat(_starts(degrees), degrees)
    late = np.flatnonzero(place >= head_width)
    chunk, depth = np.divmod(place[late] - head_width, tail_width)
    place *= n
    place += rows
    place[late] = head_width * n + depth * len(tail_rows) + chunk + _starts(chunks)[rows[late]]

    table = np.concatenate([nodes[:0]] + [nodes] * head_width + [tail_rows] * tail_width)
    table[place] = columns
    slots[origin] = place + n
    head, tail = np.split(table, [head_width * n])
    return (head.reshape(head_width, n), tail.reshape(tail_width, len(tail_rows)), tail_rows), slots


def _chunks(degrees: Any, head_width: Any, tail_width: Any) -> np.ndarray:
    return (np.maximum(degrees - head_width, 0) + tail_width - 1) // tail_width


def _starts(counts: np.ndarray) -> np.ndarray:
    return (np.cumsum(counts) - counts).astype(np.int32)


def _entry_rows(matrix: csr_array) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def _with_data(matrix: csr_array, data: np.ndarray) -> csr_array:
    structure = (part.astype(np.int32, copy=False) for part in (matrix.indices, matrix.indptr))
    return csr_array((data, *structure), matrix.shape)
