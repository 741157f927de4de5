"""Copying the blocks of a block-diagonal matrix into padded batches, without laying them out again."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Int

from gsp_jax.operators.layout import NO_SLOT, Entries, Layout
from gsp_jax.operators.sparse import SparseMatrix


class Sizes(NamedTuple):
    """One value for each kind of item in a layout. Without directions, the arcs are the pairs."""

    nodes: Any
    chunks: Any
    pairs: Any
    arcs: Any


class Move(NamedTuple):
    """Where items come from, how many each block has, and their places in the flattened batches."""

    source: Int[np.ndarray, " m"]
    lengths: Int[np.ndarray, " blocks"]
    places: Int[np.ndarray, " m"] | slice
    shape: tuple[int, int]

    def each(self, per_block: np.ndarray) -> np.ndarray:
        """Hand each moved item its block's value."""
        return np.repeat(per_block.astype(np.int32), self.lengths)

    def take(self, table: np.ndarray) -> np.ndarray:
        """Return the moved items of a table that has them along its last axis."""
        return table.take(self.source, -1)

    def put(self, moved: np.ndarray, fill: Any = 0) -> np.ndarray:
        """Spread `(..., m)` over `(batches, ..., size)`."""
        result = np.empty(moved.shape[:-1] + self.shape, moved.dtype)
        result[...] = fill
        result.reshape(*moved.shape[:-1], math.prod(self.shape))[..., self.places] = moved
        return result.swapaxes(0, -2)

    def copy_rows(self, values: np.ndarray) -> np.ndarray:
        """Move one row for each item into a single batch, and pad with zeros."""
        result = np.zeros(self.shape[1:] + values.shape[1:], values.dtype)
        result[self.places] = values.take(self.source, 0)
        return result


class Regrouped(NamedTuple):
    """Batches in NumPy arrays, and how nodes and edges got there."""

    matrix: SparseMatrix
    nodes: Move
    edges: Move


class Blocks:
    """A block-diagonal `SparseMatrix` of NumPy arrays, in the caller's node order.

    Attributes:
        counts: each block's number of items of each kind.
    """

    def __init__(self, matrix: SparseMatrix, node_counts: Sequence[int] | np.ndarray) -> None:
        M: Any = matrix
        layout, n = M.layout, M.num_nodes
        self._matrix = M
        # A slot as a row of the stacked diagonal, head and tail, and the node or chunk in that row.
        self._slots = [
            self._locate(slots) for slots in (layout.pairs, layout.pairs if M.arcs is None else M.arcs)
        ]
        owners = [np.arange(n), layout.tail_rows]
        for _, position, late in self._slots:
            rows = position[0].copy()
            rows[late[0]] = layout.tail_rows[rows[late[0]]]
            owners.append(rows)
        first_nodes = np.r_[0, np.cumsum(node_counts)]
        self._starts = Sizes(*(np.searchsorted(rows, first_nodes) for rows in owners))
        self.counts = Sizes(*map(np.diff, self._starts))

    def _locate(self, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        layout = self._matrix.layout
        early = layout.num_nodes + layout.head.size
        late = slots >= early
        lengths = np.where(late, len(layout.tail_rows), layout.num_nodes)
        row, position = np.divmod(slots - early * late, lengths)
        return row.astype(np.int32), position.astype(np.int32), late

    def regroup(self, table: Int[np.ndarray, "batches members"], sizes: Sizes) -> Regrouped:
        """Join the blocks in each row of `table` and pad them to `sizes`, as a stack for `vmap`."""
        M, (batches, members) = self._matrix, table.shape
        moves, shifts = [], []
        for starts, counts, size in zip(self._starts, self.counts, sizes, strict=True):
            lengths, starts = counts[table], starts[table]
            shift = np.cumsum(lengths, 1) - lengths - starts
            lengths = lengths.ravel()
            source = np.repeat(starts.ravel() + lengths - np.cumsum(lengths), lengths)
            source += np.arange(len(source))
            jumps = shift + size * np.arange(batches)[:, None]
            places = slice(len(source)) if batches == 1 else source + np.repeat(jumps, lengths)
            moves.append(Move(source, lengths, places, (batches, size)))
            shifts.append(shift)
        nodes, chunks, pairs, arcs = moves

        def columns(move: Move, indices: np.ndarray, fill: Any) -> np.ndarray:
            return move.put(move.take(indices) + move.each(shifts[0]), fill)

        def slots(move: Move, location: tuple[np.ndarray, ...]) -> np.ndarray:
            row, position, late = map(move.take, location)
            early = row * sizes.nodes + move.each(shifts[0])
            tail = row * sizes.chunks + move.each(shifts[1] + (1 + len(M.layout.head)) * sizes.nodes)
            return move.put(position + np.where(late, tail, early), NO_SLOT)

        def entries(side: Any) -> Entries:
            parts: Any = zip((nodes, nodes, chunks), side, strict=True)
            return Entries(*(move.put(move.take(part)) for move, part in parts))

        arrays: Any = (
            columns(nodes, M.layout.head, np.arange(sizes.nodes)),
            columns(chunks, M.layout.tail, sizes.nodes - 1),
            columns(chunks, M.layout.tail_rows, sizes.nodes - 1),
            slots(pairs, self._slots[0]),
        )
        graph_index: Any = nodes.put(nodes.each(np.arange(table.size) % members), members)
        layout = dataclasses.replace(
            Layout(*arrays), graph_index=graph_index, long_chunks=M.layout.long_chunks and sizes.chunks
        )
        directed: Any = (entries(M.mirrored), slots(arcs, self._slots[1])) if M.directed else ()
        return Regrouped(SparseMatrix(layout, entries(M.entries), *directed), nodes, arcs)

    def regroup_one(self, blocks: Sequence[int] | np.ndarray, sizes: Sizes) -> Regrouped:
        """Join some blocks into one padded matrix."""
        stack = self.regroup(np.asarray(blocks)[None], sizes)
        return stack._replace(matrix=jax.tree.map(lambda leaf: leaf[0], stack.matrix))
