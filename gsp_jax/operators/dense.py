"""A plain array behind the operator interface."""

import dataclasses
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Inexact

from gsp_jax.operators.base import ROUNDING_ULPS, EntryMap, Operator
from gsp_jax.operators.numerics import contract, divide_or_zero, epsilon


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class DenseOperator(Operator):
    """An `(n, n)` array of floats."""

    array: Inexact[Array, "n n"]

    @property
    def num_nodes(self) -> int:
        return self.array.shape[0]

    @property
    def dtype(self) -> np.dtype:
        return self.array.dtype

    @property
    def T(self) -> Self:
        return type(self)(self.array.T)

    def astype(self, dtype: Any) -> Self:
        return type(self)(self.array.astype(dtype))

    def todense(self) -> Inexact[Array, "n n"]:
        return self.array

    def apply(self, x: Array, scale: ArrayLike = 1, addend: Array | None = None) -> Array:
        product = contract("ij,j...->i...", self.array, x) * scale
        return product if addend is None else product + addend

    @property
    def inner_diagonal(self) -> Inexact[Array, " n"]:
        return jnp.diagonal(self.array)

    def with_diagonal(self, diagonal: Inexact[Array, " n"]) -> Self:
        return type(self)(jnp.where(jnp.eye(self.num_nodes, dtype=bool), diagonal, self.array))

    def map_links(self, function: EntryMap, *, hermitian: bool = False) -> Self:
        links = function(self.array, self.array.T)
        return type(self)(links).with_diagonal(jnp.zeros(self.num_nodes, links.dtype))

    def scale_nodes(self, left: Float[Array, " n"], right: Float[Array, " n"]) -> Self:
        return type(self)(self.array * (left[:, None] * right))

    def scale_graphs(self, factor: Float[Array, "*graphs"]) -> Self:
        return type(self)(self.array * factor)

    def row_sums(self) -> Inexact[Array, " n"]:
        return self.array.sum(1)

    def row_maxima(self) -> Float[Array, " n"]:
        return self.array.max(1, initial=0)

    def nonfinite(self) -> Bool[Array, ""]:
        return ~jnp.isfinite(self.array).all()

    def balance(self) -> Float[Array, " n"] | None:
        if jnp.iscomplexobj(self.array) or self.num_nodes == 0:
            return None
        L = jax.lax.stop_gradient(self)
        slack = ROUNDING_ULPS * epsilon(self.dtype)
        conserving = (abs(L.row_sums()) <= slack).all() | (abs(L.T.row_sums()) <= slack).all()
        return _walk_balance(L.array, conserving & (L.inner_diagonal <= 1 + slack).all() & L.asymmetric())

    def to_matrix(self, source: Self) -> Inexact[Array, "n n"]:
        return self.array


def _walk_balance(L: Float[Array, "n n"], needed: Bool[Array, ""]) -> Float[Array, " n"]:
    """Solve b_i^2 L_ij = b_j^2 L_ji along a spanning forest, one row a step."""
    done, unseen, waiting = 0, 1, 2

    def visit(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        state, balance = carry
        node = jnp.argmax(state)
        ratio = divide_or_zero(L[node], L[:, node])
        found = (state == unseen) & (ratio > 0)
        balance = jnp.where(found, balance[node] * jnp.sqrt(ratio), balance)
        return jnp.where(found, waiting, state).at[node].set(done), balance

    start = jnp.full(len(L), jnp.where(needed, unseen, done)), jnp.ones(len(L), L.dtype)
    return jax.lax.while_loop(lambda carry: carry[0].max() > done, visit, start)[1]
