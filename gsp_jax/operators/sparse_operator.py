"""The head-and-tail layout behind the operator interface."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Inexact, Int32, Shaped

from gsp_jax.operators import product
from gsp_jax.operators.base import EntryMap, Operator
from gsp_jax.operators.layout import Entries, Layout
from gsp_jax.operators.numerics import take
from gsp_jax.operators.segments import segment_sum


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class SparseOperator(Operator):
    """The part of `SparseMatrix` that algorithms use.

    Attributes:
        layout: the structure.
        entries: m_ij in the slot of (i, j).
        mirrored: m_ji in the slot of (i, j), or None if the matrix is Hermitian.
        arcs: a directed graph's slots of (i, j) and (j, i) for each arc, or None if the pattern
            is the layout's pairs.
        walk_degrees: for a random-walk Laplacian, the degrees that its rows were divided by.
        full_diagonal: whether every diagonal entry belongs to the pattern.
        semidefinite: whether the matrix is a Laplacian.
    """

    layout: Layout
    entries: Entries
    mirrored: Entries | None = None
    arcs: Int32[Array, "2 arcs"] | None = None
    walk_degrees: Float[Array, " n"] | None = None
    full_diagonal: bool = dataclasses.field(default=False, metadata={"static": True})
    semidefinite: bool = dataclasses.field(default=False, metadata={"static": True})

    @property
    def num_nodes(self) -> int:
        return self.layout.num_nodes

    @property
    def dtype(self) -> np.dtype:
        return self.entries.diagonal.dtype

    @property
    def T(self) -> Self:
        entries, mirrored = self._sides()
        return dataclasses.replace(
            self,
            entries=mirrored,
            mirrored=None if self.mirrored is None else entries,
            arcs=None if self.arcs is None else self.arcs[..., ::-1, :],
            walk_degrees=None if self.walk_degrees is None else 1 / self.walk_degrees,
        )

    def astype(self, dtype: Any) -> Self:
        entries, mirrored = jax.tree.map(lambda v: v.astype(dtype), (self.entries, self.mirrored))
        return dataclasses.replace(self, entries=entries, mirrored=mirrored)

    def _sides(self) -> tuple[Entries, Entries]:
        if self.mirrored is not None:
            return self.entries, self.mirrored
        is_complex = jnp.issubdtype(self.dtype, jnp.complexfloating)
        return self.entries, jax.tree.map(jnp.conj, self.entries) if is_complex else self.entries

    def _with_entries(self, entries: Entries, mirrored: Entries | None, **changes: Any) -> Self:
        """Replace the values, and forget what was known about the old ones."""
        return dataclasses.replace(
            self,
            entries=entries,
            mirrored=mirrored,
            walk_degrees=None,
            semidefinite=False,
            **changes,
        )

    def _map_sides(self, function: Callable[[Entries], Entries], **changes: Any) -> Self:
        mirrored = None if self.mirrored is None else function(self.mirrored)
        return self._with_entries(function(self.entries), mirrored, **changes)

    def apply(self, x: Array, scale: ArrayLike = 1, addend: Array | None = None) -> Array:
        scale = jnp.asarray(scale, x.dtype)
        return product.product(self.layout, self._sides(), scale, x, addend=addend)

    @property
    def inner_diagonal(self) -> Inexact[Array, " n"]:
        return self.entries.diagonal

    def with_diagonal(self, diagonal: Inexact[Array, " n"]) -> Self:
        diagonal = diagonal.astype(self.dtype)
        return self._map_sides(lambda side: side._replace(diagonal=diagonal), full_diagonal=True)

    def map_links(self, function: EntryMap, *, hermitian: bool = False) -> Self:
        def mapped(a: Entries, b: Entries) -> Entries:
            head, tail = function(a.head, b.head), function(a.tail, b.tail)
            return Entries(jnp.zeros(self.num_nodes, head.dtype), head, tail)

        entries, mirrored = self._sides()
        if hermitian or self.mirrored is None:
            return self._with_entries(mapped(entries, mirrored), None, arcs=None)
        return self._with_entries(mapped(entries, mirrored), mapped(mirrored, entries))

    def _scaled(self, side: Entries, left: Array, right: Array) -> Entries:
        parts = zip(side, self.layout.rows(), self.layout.columns(), strict=True)
        return Entries(*(v * (take(left, i) * take(right, j)) for v, i, j in parts))

    def scale_nodes(self, left: Float[Array, " n"], right: Float[Array, " n"]) -> Self:
        if left is right:
            return self._map_sides(lambda side: self._scaled(side, left, left))
        entries, mirrored = self._sides()
        return self._with_entries(self._scaled(entries, left, right), self._scaled(mirrored, right, left))

    def scale_graphs(self, factor: Float[Array, "*graphs"]) -> Self:
        rows = self.spread(factor)
        chunks = take(rows, self.layout.tail_rows) if self.graph_shape else rows
        return self._map_sides(lambda v: Entries(v.diagonal * rows, v.head * rows, v.tail * chunks))

    # Unrolled, so that XLA fuses them with whatever made the entries instead of storing those.
    def row_sums(self) -> Inexact[Array, " n"]:
        diagonal, head, tail = self.entries
        return self.layout.add_chunks(
            sum(head, diagonal), lambda part: functools.reduce(jnp.add, tail[:, part])
        )

    def row_maxima(self) -> Float[Array, " n"]:
        diagonal, head, tail = self.entries
        early = functools.reduce(jnp.maximum, head, diagonal)
        return early.at[self.layout.tail_rows].max(functools.reduce(jnp.maximum, tail))

    def nonfinite(self) -> bool:
        return False

    @property
    def may_be_directed(self) -> bool:
        return self.mirrored is not None

    def balance(self) -> Float[Array, " n"] | None:
        degrees = self.walk_degrees
        return None if degrees is None else jnp.sqrt(jax.lax.stop_gradient(degrees))

    def as_laplacian(self, degrees: Float[Array, " n"] | None = None) -> Self:
        degrees = None if degrees is None else jnp.where(degrees > 0, degrees, 1)
        return dataclasses.replace(self, walk_degrees=degrees, semidefinite=True)

    @property
    def known_semidefinite(self) -> bool:
        return self.semidefinite

    def detach(self) -> Self:
        return dataclasses.replace(self, layout=None)  # type: ignore[arg-type]

    def to_matrix(self, source: Self) -> Self:
        return dataclasses.replace(self, layout=source.layout)

    def inward(self, f: Shaped[Array, "n ..."]) -> Shaped[Array, "n ..."]:
        return product.permute(f, self.layout.order, self.layout.rank)

    def outward(self, x: Shaped[Array, "n ..."]) -> Shaped[Array, "n ..."]:
        return product.permute(x, self.layout.rank, self.layout.order)

    def column_block(self, columns: int) -> int:
        return product.column_block(self.layout, columns, self.dtype.itemsize)

    def aligned(self) -> Self:
        layout, extra = self.layout, product.missing_rows(self.num_nodes)
        if not extra:
            return self

        def pad(rows: Array, value: int = 0) -> Array:
            return jnp.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, extra)], constant_values=value)

        index = layout.graph_index
        layout = dataclasses.replace(
            layout,
            head=pad(layout.head, self.num_nodes),
            graph_index=None if index is None else pad(index, layout.num_graphs or 1),
        )
        return self._map_sides(lambda v: Entries(pad(v.diagonal), pad(v.head), v.tail), layout=layout)

    @property
    def graph_shape(self) -> tuple[int, ...]:
        return () if self.layout.num_graphs is None else (self.layout.num_graphs,)

    @property
    def real_nodes(self) -> Bool[Array, " n"] | None:
        index = self.layout.graph_index
        return None if index is None else index < (self.layout.num_graphs or 1)

    def graph_sum(self, x: Inexact[Array, "n ..."]) -> Inexact[Array, "..."]:
        if self.layout.graph_index is None or self.layout.num_graphs is None:
            return super().graph_sum(x)
        return segment_sum(self.layout.graph_index, x, self.layout.num_graphs)

    def graph_max(self, x: Float[Array, " n"]) -> Float[Array, "*graphs"]:
        if not self.graph_shape:
            return super().graph_max(x)
        return jnp.zeros(self.graph_shape, x.dtype).at[self.layout.graph_index].max(x, mode="drop")

    def spread(self, per_graph: Array) -> Array:
        if not self.graph_shape:
            return super().spread(per_graph)
        return per_graph.at[self.layout.graph_index].get(mode="fill", fill_value=0)
