"""Copying the blocks of a block-diagonal matrix into padded batches, without laying them out again."""

import dataclasses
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
    """Where items come from, and their batch, place in it, and graph's position in it."""

    source: Int[np.ndarray, " m"]
    batch: Int[np.ndarray, " m"]
    place: Int[np.ndarray, " m"]
    member: Int[np.ndarray, " m"]
    shape: tuple[int, int]

    def put(self, values: Any, fill: Any = 0) -> np.ndarray:
        """Spread one row of `values` for each moved item over `(batches, size, ...)`."""
        result = np.full(self.shape + values.shape[1:], fill, values.dtype)
        result[self.batch, self.place] = values
        return result

    def copy(self, values: Any) -> np.ndarray:
        """Move one row of `values` for each item of the source, and pad with zeros."""
        return self.put(values[self.source])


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
        return *np.divmod(slots - early * late, lengths), late

    def regroup(self, table: Int[np.ndarray, "batches members"], sizes: Sizes) -> Regrouped:
        """Join the blocks in each row of `table` and pad them to `sizes`, as a stack for `vmap`."""
        M, members = self._matrix, table.shape[1]
        moves, shifts = [], []
        for starts, counts, size in zip(self._starts, self.counts, sizes, strict=True):
            lengths = counts[table]
            shift = np.cumsum(lengths, 1) - lengths - starts[table]
            owner = np.repeat(np.arange(table.size), lengths.ravel())
            offsets = starts[table].ravel() - (np.cumsum(lengths) - lengths.ravel())
            source = np.arange(len(owner)) + offsets[owner]
            moves.append(
                Move(
                    source,
                    owner // members,
                    source + shift.ravel()[owner],
                    owner % members,
                    (len(table), size),
                )
            )
            shifts.append(shift)
        nodes, chunks, pairs, arcs = moves

        def columns(move: Move, indices: np.ndarray, fill: Any) -> np.ndarray:
            moved = indices.T[move.source] + shifts[0][move.batch, move.member][:, None]
            return move.put(moved.astype(np.int32), fill).swapaxes(1, 2)

        def slots(move: Move, row: np.ndarray, position: np.ndarray, late: np.ndarray) -> np.ndarray:
            row, position, late = row[:, move.source], position[:, move.source], late[:, move.source]
            early = row * sizes.nodes + shifts[0][move.batch, move.member]
            tail = (
                (1 + len(M.layout.head)) * sizes.nodes
                + row * sizes.chunks
                + shifts[1][move.batch, move.member]
            )
            return move.put((position + np.where(late, tail, early)).T.astype(np.int32), NO_SLOT).swapaxes(
                1, 2
            )

        def entries(side: Entries) -> Entries:
            head, tail = nodes.copy(side.head.T), chunks.copy(side.tail.T)
            arrays: Any = nodes.copy(side.diagonal), head.swapaxes(1, 2), tail.swapaxes(1, 2)
            return Entries(*arrays)

        arrays: Any = (
            columns(nodes, M.layout.head, np.arange(sizes.nodes)[:, None]),
            columns(chunks, M.layout.tail, sizes.nodes - 1),
            columns(chunks, M.layout.tail_rows[None], sizes.nodes - 1)[:, 0],
            slots(pairs, *self._slots[0]),
        )
        graph_index: Any = nodes.put(nodes.member.astype(np.int32), members)
        layout = dataclasses.replace(Layout(*arrays), graph_index=graph_index)
        directed: Any = (entries(M.mirrored), slots(arcs, *self._slots[1])) if M.directed else ()
        return Regrouped(SparseMatrix(layout, entries(M.entries), *directed), nodes, arcs)

    def regroup_one(self, blocks: Sequence[int] | np.ndarray, sizes: Sizes) -> Regrouped:
        """Join some blocks into one padded matrix."""
        stack = self.regroup(np.asarray(blocks)[None], sizes)
        return stack._replace(matrix=jax.tree.map(lambda leaf: leaf[0], stack.matrix))
