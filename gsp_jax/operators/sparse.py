"""The sparse matrix that users hold."""

import dataclasses
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jaxtyping import Array, ArrayLike, Inexact, Int32

from gsp_jax.operators.faults import Fault, checked
from gsp_jax.operators.layout import NO_SLOT
from gsp_jax.operators.numerics import as_array, float_dtype, like_signal, namespace
from gsp_jax.operators.sparse_operator import SparseOperator


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class SparseMatrix(SparseOperator):
    """An immutable sparse matrix and a pytree. Build one with `as_sparse` or `from_edges`.

    To learn its values, differentiate through `with_weights`.

    Examples:
        >>> A = gsp.from_edges([0, 1], [1, 2])
        >>> A.edges.tolist()
        [[0, 1], [1, 2]]
        >>> (A.with_weights(jnp.array([2.0, 3.0])) @ jnp.ones(3)).tolist()
        [2.0, 5.0, 3.0]
    """

    # A rectangular matrix is a block of a square one: these are the block's rows and columns.
    block: tuple[range, range] | None = dataclasses.field(default=None, metadata={"static": True})

    # Makes NumPy raise on `array @ M` and the like, instead of building an array of objects.
    __array_ufunc__ = None

    def __repr__(self) -> str:
        if not hasattr(self.entries.diagonal, "shape"):
            return object.__repr__(self)
        return f"SparseMatrix(shape={self.shape}, dtype={self.dtype}, directed={self.directed})"

    @property
    def _extent(self) -> tuple[range, range]:
        return self.block or (range(self.num_nodes), range(self.num_nodes))

    @property
    def shape(self) -> tuple[int, ...]:
        """`(rows, columns)`, after any leading axes of a stack made for `vmap`."""
        return (*self.entries.diagonal.shape[:-1], *map(len, self._extent))

    @property
    def ndim(self) -> int:
        """The length of `shape`."""
        return len(self.shape)

    @property
    def directed(self) -> bool:
        """Whether (i, j) and (j, i) have separate weights."""
        return self.may_be_directed

    @property
    def T(self) -> Self:
        """The transpose: every arc reversed, in the same order."""
        return dataclasses.replace(super().T, block=self.block and self.block[::-1])

    @property
    def edges(self) -> Int32[Array, "2 edges"]:
        """Senders and receivers: each undirected edge once with i <= j, or each arc.

        They are sorted by sender, then receiver; a transpose keeps its source's order. A matrix with a
        full diagonal, such as a Laplacian, lists that last. Padding appears as (0, 0) with weight zero.
        """
        return _compiled_edges(self)

    @property
    def weights(self) -> Inexact[Array, " edges"]:
        """The value of each of `edges`."""
        return _compiled_weights(self)

    def with_weights(self, weights: Inexact[ArrayLike, " edges"]) -> Self:
        """Return a matrix with the same `edges` and new values. Zeros stay in the pattern."""
        self._require_single("with_weights")
        return _with_weights(self, as_array(weights, "weights"))

    def __matmul__(self, f: Inexact[ArrayLike, "columns ..."]) -> Inexact[Array, "rows ..."]:
        self._require_single("A product")
        if isinstance(f, SparseMatrix):
            raise TypeError("Two sparse matrices cannot be multiplied: write A @ (B @ f).")
        f = as_array(f, "f")
        if f.shape[:1] != self.shape[1:]:
            raise ValueError(
                f"Cannot multiply shapes {self.shape} and {f.shape}. Signals are (nodes, ...): "
                "pass f.T, or vmap over the batch axis."
            )
        return _matmul(self, f)

    def __abs__(self) -> Self:
        return self._map_sides(lambda side: jax.tree.map(abs, side))

    def todense(self) -> Inexact[Array, "rows columns"]:
        """Return the matrix as a JAX array."""
        return _todense(self)

    def to_scipy(self) -> scipy.sparse.csr_array:
        """Return the matrix as a SciPy CSR array, explicit zeros included. Not traceable."""
        self._require_single("to_scipy")
        M = jax.device_get(self)  # In NumPy, so that many small graphs compile nothing.
        real = M.edge_slots()[0] != NO_SLOT
        (rows, columns), values = edge_ends(M)[:, real], np.asarray(_weights(M))[real]
        if not self.directed:
            links = rows != columns
            rows, columns = np.r_[rows, columns[links]], np.r_[columns, rows[links]]
            values = np.r_[values, values[links].conj()]
        return scipy.sparse.csr_array((values, (rows, columns)), shape=self.shape[-2:])

    def edge_slots(self) -> Int32[Array, "2 edges"]:
        """Return the slots of (i, j) and (j, i) for each of `edges`."""
        slots = self.layout.pairs if self.arcs is None else self.arcs
        n, xp, rank = self.num_nodes, namespace(self.layout), self.layout.rank
        if self.directed and self.arcs is None:
            slots = xp.concatenate([slots, xp.where(slots < n, NO_SLOT, slots[::-1])], axis=1)
        if self.full_diagonal:
            diagonal = xp.stack([xp.arange(n, dtype=np.int32) if rank is None else rank] * 2)
            slots = xp.concatenate([xp.where(slots < n, NO_SLOT, slots), diagonal], axis=1)
        return slots

    def _require_single(self, subject: str) -> None:
        if self.ndim != 2:
            raise ValueError(f"{subject} takes one matrix, not a stack of shape {self.shape}: use vmap.")


def _over_stack(function: Any) -> Any:
    """Compile a function of one matrix, and let it take a stack too."""

    def mapped(M: SparseMatrix) -> Array:
        return function(M) if M.ndim == 2 else jax.vmap(mapped)(M)

    return jax.jit(mapped)


def edge_ends(M: SparseMatrix) -> Int32[Array, "2 edges"]:
    """Compute `M.edges`, in NumPy if M is held in NumPy arrays."""
    slots, xp = M.edge_slots(), namespace(M.layout)
    ends = M.layout.columns().read(slots[::-1])
    if M.layout.order is not None:
        ends = M.layout.order[ends]
    first = np.array([[extent.start] for extent in M._extent], np.int32)
    return xp.where(slots == NO_SLOT, 0, ends - first)


def _weights(M: SparseMatrix) -> Inexact[Array, " edges"]:
    return M.entries.read(M.edge_slots()[0])


_compiled_edges, _compiled_weights = _over_stack(edge_ends), _over_stack(_weights)


@_over_stack
def _todense(M: SparseMatrix) -> Inexact[Array, "rows columns"]:
    (rows, columns), values = M.edges, M.weights
    dense = jnp.zeros(M.shape, M.dtype).at[rows, columns].add(values)
    if M.directed:
        return dense
    return dense.at[columns, rows].add(jnp.where(rows == columns, 0, values.conj()))


@checked
def _with_weights(M: SparseMatrix, weights: Array) -> tuple[SparseMatrix, list[Fault]]:
    forward, backward = M.edge_slots()
    if weights.shape != forward.shape:
        kind = "arc" if M.directed else "undirected edge"
        raise ValueError(
            f"weights has shape {weights.shape} but the matrix needs {forward.shape}: one value "
            f"per {kind}, in the order of .edges. Use vmap for several weightings."
        )
    weights = jnp.where(forward == NO_SLOT, 0, weights.astype(float_dtype(weights.dtype)))
    faults = [Fault(~jnp.isfinite(weights), "The weights include NaN or infinity.")]
    if M.directed:
        return M._with_entries(M.layout.write(forward, weights), M.layout.write(backward, weights)), faults
    loops = forward == backward
    if jnp.iscomplexobj(weights):
        message = "A loop of an undirected matrix needs a real weight, to keep it Hermitian."
        faults.append(Fault(loops & (weights.imag != 0), message))
    slots = jnp.concatenate([forward, jnp.where(loops, NO_SLOT, backward)])
    return M._with_entries(M.layout.write(slots, jnp.concatenate([weights, weights.conj()])), None), faults


@jax.jit
def _matmul(M: SparseMatrix, f: Array) -> Array:
    rows, columns = M._extent
    dtype = float_dtype(M.dtype, f.dtype)
    padding = [(columns.start, M.num_nodes - columns.stop)] + [(0, 0)] * (f.ndim - 1)
    x = M.inward(jnp.pad(f.astype(dtype), padding))
    return like_signal(M.outward(M.astype(dtype).apply(x))[rows.start : rows.stop], f)
