"""A polynomial filter bank as a bilinear map, so that its gradient stores nothing for each degree.

The sum over j and k of theta[k, j] <y[j], P_k(M) x> is linear in each of theta, x and y. Leaving
one out gives `analyse`, `synthesise` or `moments`, and each one's transposes are the other two.

Signals are `(n, ...)` and in the caller's node order. `theta` is `(order + 1, m)`, with one more
axis if each graph of a union has its own.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array

from gsp_jax.linalg.recurrence import Basis, clenshaw, forward
from gsp_jax.operators import Operator
from gsp_jax.operators.numerics import contract
from gsp_jax.operators.primitive import Multilinear

_LONG = 12  # The order from which a copy of the matrix pays for itself.
_FEW_FILTERS = 16


class Polynomials(NamedTuple):
    """The matrices P_k(M). `per_graph` is None, or an empty tuple if `theta` has a graph axis."""

    M: Operator
    basis: Basis
    per_graph: tuple[()] | None = None

    @property
    def T(self) -> "Polynomials":
        """The transposed matrices."""
        return self._replace(M=self.M.T)

    def weigh(self, coefficient: Array, x: Array) -> Array:
        """Multiply `(n, columns)` signals by one filter's coefficient of one degree."""
        return coefficient * x if self.per_graph is None else self.M.spread(coefficient)[:, None] * x


def _flatten(x: Array, leading: int) -> Array:
    return x.reshape(*x.shape[:leading], math.prod(x.shape[leading:]))


def _pad(x: Array, axis: int, length: int) -> Array:
    widths = [(0, 0)] * x.ndim
    widths[axis] = (0, length - x.shape[axis])
    return jnp.pad(x, widths)


def _over_columns(P: Polynomials, signals: list[Array], state: Array, update: Callable[..., Array]) -> Array:
    """Fold `update(Q, state, first column, fresh columns, *blocks)` over blocks of columns.

    Q is P, aligned, and the blocks are in its order and length. The last may overlap the one before.
    """
    M, columns = P.M, signals[0].shape[-1]
    width = M.column_block(columns)
    Q = P._replace(M=M.aligned()) if len(P.basis.a) >= _LONG else P

    def block(index: Any, state: Array) -> Array:
        start = jnp.minimum(index * width, max(columns - width, 0))
        blocks = []
        for x in signals:
            part = _pad(jax.lax.dynamic_slice_in_dim(x, start, min(width, columns), axis=-1), -1, width)
            part = M.inward(part) if x.ndim == 2 else jax.vmap(M.inward)(part)
            blocks.append(_pad(part, -2, Q.M.num_nodes))
        return update(Q, state, start, start + jnp.arange(width) >= index * width, *blocks)

    if width >= columns:
        return block(0, state)
    return jax.lax.fori_loop(0, math.ceil(columns / width), block, state)


def _map_columns(
    P: Polynomials, x: Array, leading: tuple[int, ...], function: Callable[[Polynomials, Array], Array]
) -> Array:
    """Apply a function from `(..., n, block)` to `(*leading, n, block)` to all the columns."""
    n, columns = x.shape[-2:]

    def update(Q: Polynomials, result: Array, start: Array, _: Array, block: Array) -> Array:
        y = function(Q, block)[..., :n, :columns]
        y = jax.vmap(P.M.outward)(y) if leading else P.M.outward(y)
        return y if y.shape == result.shape else jax.lax.dynamic_update_slice_in_dim(result, y, start, -1)

    return _over_columns(P, [x], jnp.zeros((*leading, n, columns), x.dtype), update)


def _analyse(P: Polynomials, theta: Array, x: Array) -> Array:
    filters = theta.shape[1]
    if filters == 1:
        return _synthesise(P, theta, x[None])[None]

    def bank(Q: Polynomials, block: Array) -> Array:
        def visit(total: Array, term: Array, coefficients: Array) -> tuple[Array, None]:
            return total + jax.vmap(Q.weigh, (0, None))(coefficients, term), None

        return forward(Q.M, Q.basis, block, visit, jnp.zeros((filters, *block.shape), x.dtype), theta)[0]

    return _map_columns(P, _flatten(x, 1), (filters,), bank).reshape(filters, *x.shape)


def _synthesise(P: Polynomials, theta: Array, y: Array) -> Array:
    def total(Q: Polynomials, block: Array) -> Array:
        def source(coefficients: Array) -> Array:
            if len(block) > _FEW_FILTERS and Q.per_graph is None:
                return contract("j,jnc->nc", coefficients, block)
            if not 0 < len(block) <= _FEW_FILTERS:
                return jax.vmap(Q.weigh)(coefficients, block).sum(0)
            # Unrolled, so that it fuses with the product.
            return functools.reduce(jnp.add, map(Q.weigh, coefficients, block))

        return clenshaw(Q.M, Q.basis, source, theta)

    return _map_columns(P, _flatten(y, 2), (), total).reshape(y.shape[1:])


def _moments(P: Polynomials, y: Array, x: Array) -> Array:
    def update(Q: Polynomials, total: Array, _: Array, fresh: Array, y: Array, x: Array) -> Array:
        y = jnp.where(fresh, y, 0)

        def visit(_: None, term: Array, __: None) -> tuple[None, Array]:
            if Q.per_graph is None:
                return None, (y * term).sum((1, 2))
            return None, jax.vmap(Q.M.graph_sum)((y * term).sum(2))

        return total + forward(Q.M, Q.basis, x, visit, None, None)[1]

    shape = (len(P.basis.a) + 1, len(y), *(() if P.per_graph is None else P.M.graph_shape))
    return _over_columns(P, [_flatten(y, 2), _flatten(x, 1)], jnp.zeros(shape, x.dtype), update)


def _fold_analyse(batched: tuple[bool, ...], P: Polynomials, theta: Array, x: Array) -> Array | None:
    if batched == (False, True):
        return jnp.moveaxis(analyse(P, theta, jnp.moveaxis(x, 0, 1)), 2, 0)
    if batched == (True, False):
        size, terms, filters = theta.shape[:3]
        bank = jnp.moveaxis(theta, 0, 1).reshape(terms, size * filters, *theta.shape[3:])
        return analyse(P, bank, x).reshape(size, filters, *x.shape)
    return None


def _fold_synthesise(batched: tuple[bool, ...], P: Polynomials, theta: Array, y: Array) -> Array | None:
    if batched == (False, True):
        return jnp.moveaxis(synthesise(P, theta, jnp.moveaxis(y, 0, 2)), 1, 0)
    return None


analyse: Multilinear = Multilinear(
    _analyse,
    transposes=(lambda P, y, x: moments(P, y, x), lambda P, theta, y: synthesise(P.T, theta, y)),
    fold=_fold_analyse,
)
"""`(P, theta, x)` to y[j] = sum over k of theta[k, j] P_k(M) x."""

synthesise: Multilinear = Multilinear(
    _synthesise,
    transposes=(lambda P, x, y: moments(P.T, y, x), lambda P, theta, x: analyse(P.T, theta, x)),
    fold=_fold_synthesise,
)
"""`(P, theta, y)` to x = sum over j and k of theta[k, j] P_k(M) y[j]."""

moments: Multilinear = Multilinear(
    _moments,
    transposes=(
        lambda P, theta, x: analyse(P, theta, x),
        lambda P, y, theta: synthesise(P.T, theta, y),
    ),
)
"""`(P, y, x)` to theta[k, j] = <y[j], P_k(M) x>, without conjugation."""
