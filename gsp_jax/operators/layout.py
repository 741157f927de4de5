"""Where a sparse matrix keeps its entries.

Each row has a diagonal entry, its first few neighbours in the *head*, and the others in chunks of
the *tail*. Head and tail are rectangular, so a product is a short sum of gathers that XLA fuses
into one loop. Unused places point at their own row with weight zero, so a NaN elsewhere cannot
leak in. The pattern is symmetric even where the values are not.

A *slot* numbers a place: first the diagonal, then the head, then the tail, each row-major.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Inexact, Int32, Shaped

from gsp_jax.operators.numerics import namespace
from gsp_jax.operators.segments import add_in_blocks

NO_SLOT = np.iinfo(np.int32).max


class Entries(NamedTuple):
    """One value for each slot of a layout."""

    diagonal: Shaped[Array, " n"]
    head: Shaped[Array, "head_width n"]
    tail: Shaped[Array, "tail_width chunks"]

    def read(self, slots: Int32[Array, " m"]) -> Shaped[Array, " m"]:
        """Return the values in `slots`, and zero for `NO_SLOT`."""
        xp = namespace(slots, self)
        flat = xp.concatenate([*(part.ravel() for part in self), np.zeros(1, self.head.dtype)])
        return xp.take(flat, slots, mode="clip")


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class Layout:
    """The structure of a sparse matrix. Node numbers are the layout's own unless stated.

    Attributes:
        head: the column of each head slot.
        tail: the column of each tail slot.
        tail_rows: the row of each tail chunk, ascending.
        pairs: the slots of (i, j) and of (j, i) for each linked pair i <= j, in the order of the
            caller's numbers. Padding has `NO_SLOT`.
        order: the caller's number for each node, or None if the numbers are the same.
        rank: the inverse of `order`.
        graph_index: each node's graph in a batch. Padding belongs to one past the last.
        num_graphs: the number of graphs in a disjoint union, or None for one graph.
        local: whether linked nodes tend to have close numbers.
        long_chunks: how many first chunks hold all the rows so long that their sums need care.
    """

    head: Int32[Array, "head_width n"]
    tail: Int32[Array, "tail_width chunks"]
    tail_rows: Int32[Array, " chunks"]
    pairs: Int32[Array, "2 pairs"]
    order: Int32[Array, " n"] | None = None
    rank: Int32[Array, " n"] | None = None
    graph_index: Int32[Array, " n"] | None = None
    num_graphs: int | None = dataclasses.field(default=None, metadata={"static": True})
    local: bool = dataclasses.field(default=True, metadata={"static": True})
    long_chunks: int = dataclasses.field(default=0, metadata={"static": True})

    @property
    def num_nodes(self) -> int:
        """The number of rows."""
        return self.head.shape[-1]

    @property
    def num_slots(self) -> int:
        """The number of places for entries, used or not."""
        return self.num_nodes + math.prod(self.head.shape) + math.prod(self.tail.shape)

    def rows(self) -> Entries:
        """Return the row of each slot, in shapes that broadcast to the slots'."""
        nodes = jnp.arange(self.num_nodes, dtype=jnp.int32)
        return Entries(nodes, nodes[None], self.tail_rows[None])

    def columns(self) -> Entries:
        """Return the column of each slot."""
        return Entries(namespace(self.head).arange(self.num_nodes, dtype=np.int32), self.head, self.tail)

    def add_chunks(self, rows: Inexact[Array, "n ..."], sums: Callable[[slice], Array]) -> Array:
        """Add each tail chunk's value to its row. `sums` computes the values of a range of chunks."""
        long, rest = slice(self.long_chunks), slice(self.long_chunks, None)
        if self.long_chunks < len(self.tail_rows):
            rows = rows.at[self.tail_rows[rest]].add(
                sums(rest), indices_are_sorted=True, mode="promise_in_bounds", wrap_negative_indices=False
            )
        return add_in_blocks(rows, self.tail_rows[long], sums(long)) if self.long_chunks else rows

    def unflatten(self, flat: Shaped[Array, " slots"]) -> Entries:
        """Split one value per slot, in a JAX or NumPy array, into diagonal, head and tail."""
        n, end = self.num_nodes, self.num_nodes + self.head.size
        return Entries(flat[:n], flat[n:end].reshape(self.head.shape), flat[end:].reshape(self.tail.shape))

    def write(self, slots: Int32[Array, " m"], values: Inexact[Array, " m"]) -> Entries:
        """Return entries that are zero but for `values`. Those for `NO_SLOT` are dropped."""
        return self.unflatten(jnp.zeros(self.num_slots, values.dtype).at[slots].add(values, mode="drop"))
