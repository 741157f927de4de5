"""The operator interface."""

import abc
from collections.abc import Callable
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Inexact, Shaped

from gsp_jax.operators.numerics import epsilon, inverse_sqrt

EntryMap = Callable[[Array, Array], Array]
ROUNDING_ULPS = 64


class Operator(abc.ABC):
    """A square matrix as algorithms see it.

    An operator may number its nodes in an order of its own. Every per-node array in this
    interface is in that order: algorithms call `inward` once, work, and call `outward` once.

    It may also hold several graphs. Per-graph arrays then have a leading axis of that length,
    which a single graph's lack.
    """

    @property
    @abc.abstractmethod
    def num_nodes(self) -> int:
        """The number of rows, padding included."""

    @property
    @abc.abstractmethod
    def dtype(self) -> np.dtype:
        """The dtype of the entries."""

    @property
    @abc.abstractmethod
    def T(self) -> Self:
        """The transpose."""

    @abc.abstractmethod
    def astype(self, dtype: Any) -> Self:
        """Return the matrix with its entries in another dtype."""

    @abc.abstractmethod
    def todense(self) -> Inexact[Array, "n n"]:
        """Return the matrix as an array, in the caller's node order."""

    @abc.abstractmethod
    def apply(self, x: Array, scale: ArrayLike = 1, addend: Array | None = None) -> Array:
        """Return `scale * M x + addend` for a signal of the matrix's own dtype."""

    @property
    @abc.abstractmethod
    def inner_diagonal(self) -> Inexact[Array, " n"]:
        """The diagonal."""

    @abc.abstractmethod
    def with_diagonal(self, diagonal: Inexact[Array, " n"]) -> Self:
        """Return the matrix with its diagonal replaced."""

    @abc.abstractmethod
    def map_links(self, function: EntryMap, *, hermitian: bool = False) -> Self:
        """Replace each off-diagonal m_ij by `function(m_ij, m_ji)`, and the diagonal by zero.

        The function must keep zeros zero and a Hermitian matrix Hermitian. `hermitian=True`
        promises that it makes any matrix Hermitian.
        """

    @abc.abstractmethod
    def scale_nodes(self, left: Float[Array, " n"], right: Float[Array, " n"]) -> Self:
        """Return diag(left) M diag(right). Pass one array twice to keep a matrix Hermitian."""

    @abc.abstractmethod
    def scale_graphs(self, factor: Float[Array, "*graphs"]) -> Self:
        """Multiply each graph's block by its own number."""

    @abc.abstractmethod
    def row_sums(self) -> Inexact[Array, " n"]:
        """Return the sum of each row."""

    @abc.abstractmethod
    def row_maxima(self) -> Float[Array, " n"]:
        """Return the largest entry of each row of a non-negative matrix."""

    @abc.abstractmethod
    def nonfinite(self) -> Bool[Array, ""] | bool:
        """Tell whether an entry is NaN or infinite; plain False if that was checked before."""

    @abc.abstractmethod
    def balance(self) -> Float[Array, " n"] | None:
        """Return b with diag(b) M diag(1/b) symmetric if M is a random-walk Laplacian.

        For any other matrix b is all ones, or None.
        """

    @abc.abstractmethod
    def to_matrix(self, source: Self) -> Any:
        """Undo `detach`, and return the matrix in the form in which users hold it."""

    def detach(self) -> Self:
        """Drop the structure that a result shares with its source, so `jit` does not copy it."""
        return self

    def as_laplacian(self, degrees: Float[Array, " n"] | None = None) -> Self:
        """Record that this is a Laplacian, and the degrees if it is a random-walk one."""
        return self

    @property
    def may_be_directed(self) -> bool:
        """False if the matrix is known to be Hermitian without looking at its values."""
        return True

    @property
    def known_semidefinite(self) -> bool:
        """Whether real eigenvalues are known not to be negative, without looking at values."""
        return False

    def inward(self, f: Shaped[Array, "n ..."]) -> Shaped[Array, "n ..."]:
        """Put a signal in the operator's node order."""
        return f

    def outward(self, x: Shaped[Array, "n ..."]) -> Shaped[Array, "n ..."]:
        """Put a signal back in the caller's node order."""
        return x

    def column_block(self, columns: int) -> int:
        """Return how many columns to filter at a time, which may be more than there are."""
        return columns

    def aligned(self) -> Self:
        """Append the empty rows, if any, that make many products faster. Only `apply` them."""
        return self

    @property
    def graph_shape(self) -> tuple[int, ...]:
        """`(graphs,)` for a disjoint union, else `()`."""
        return ()

    @property
    def real_nodes(self) -> Bool[Array, " n"] | None:
        """Which nodes are not padding, or None if the operator knows of no padding."""
        return None

    def graph_sum(self, x: Inexact[Array, "n ..."]) -> Inexact[Array, "..."]:
        """Sum over the nodes of each graph."""
        return x.sum(0)

    def graph_max(self, x: Float[Array, " n"]) -> Float[Array, "*graphs"]:
        """Return the maximum of non-negative values over the nodes of each graph."""
        return x.max(0, initial=0)

    def spread(self, per_graph: Array) -> Array:
        """Hand each node its graph's value, as an array with a first axis of n or 1."""
        return per_graph[None]

    def asymmetric(self, ulps: float = ROUNDING_ULPS) -> Bool[Array, ""] | bool:
        """Tell whether M differs from its conjugate transpose by more than rounding.

        Each entry is judged against the strongest links of its own two nodes.
        """
        if not self.may_be_directed:
            return False
        strongest = self.map_links(lambda a, b: jnp.maximum(abs(a), abs(b))).row_maxima()
        scale = inverse_sqrt(strongest)
        gaps = self.map_links(lambda a, b: abs(a - b.conj())).scale_nodes(scale, scale)
        tolerance = ulps * epsilon(self.dtype)
        imaginary = abs(self.inner_diagonal.imag) > tolerance * abs(self.inner_diagonal)
        return jnp.any((gaps.row_maxima() > tolerance) | imaginary)

    def most_negative(self) -> Float[Array, ""]:
        """Return the lowest entry of a real matrix, or zero if none is negative."""
        links = self.map_links(lambda a, _: jnp.maximum(-a, 0)).row_maxima()
        return jnp.minimum(-links, self.inner_diagonal).min(initial=0)
