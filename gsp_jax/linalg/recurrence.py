"""The three-term recurrence behind every polynomial filter. Signals are in the operator's order."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from gsp_jax.operators import Operator

State = TypeVar("State")
_SHORT = 3


class Basis(NamedTuple):
    """Polynomials P_0 = 1, P_(k+1)(x) = (a_k x + b_k) P_k(x) - c_k P_(k-1)(x). None is zeros."""

    a: Float[Array, " order"]
    b: Float[Array, " order"] | None = None
    c: Float[Array, " order"] | None = None


def chebyshev(order: int) -> Basis:
    """Return the Chebyshev polynomials T_0 to T_order."""
    return Basis(jnp.where(jnp.arange(order) == 0, 1, 2), None, jnp.ones(order, int))


def monomial(order: int) -> Basis:
    """Return the powers 1 to x^order."""
    return Basis(jnp.ones(order, int))


def forward(
    M: Operator,
    basis: Basis,
    x: Array,
    visit: Callable[[State, Array, Any], tuple[State, Any]],
    state: State,
    inputs: Any,
) -> tuple[State, Any]:
    """Scan `visit(state, P_k(M) x, inputs[k])` over k = 0..order, as `lax.scan` would."""
    state, first = visit(state, x, jax.tree.map(lambda v: v[0], inputs))

    def step(carry: Any, scanned: Any) -> Any:
        pair = advance(M, scanned[0], carry[0], None)
        state, output = visit(carry[1], pair[0], scanned[1])
        return (pair, state), output

    later = basis, jax.tree.map(lambda v: v[1:], inputs)
    (_, state), rest = _scan(step, ((x, jnp.zeros_like(x)), state), later)
    return state, jax.tree.map(lambda a, b: jnp.concatenate([a[None], b]), first, rest)


def clenshaw(M: Operator, basis: Basis, source: Callable[[Any], Array], inputs: Any) -> Array:
    """Return the sum over k of P_k(M) source(inputs[k]), with one product for each degree."""
    last = source(jax.tree.map(lambda v: v[-1], inputs))
    if basis.c is not None:
        basis = basis._replace(c=jnp.roll(basis.c, -1))

    def step(pair: Any, scanned: Any) -> Any:
        return advance(M, scanned[0], pair, source(scanned[1])), None

    earlier = basis, jax.tree.map(lambda v: v[:-1], inputs)
    return _scan(step, (last, jnp.zeros_like(last)), earlier, reverse=True)[0][0]


def advance(M: Operator, step: Basis, pair: tuple[Array, Array], addend: Array | None) -> tuple[Array, Array]:
    """Take one step: from (P_k(M) x, P_(k-1)(M) x) to the next pair, plus `addend`."""
    current, previous = pair
    for factor, vector in [(step.b, current), (None if step.c is None else -step.c, previous)]:
        if factor is not None:
            term = factor.astype(vector.dtype) * vector
            addend = term if addend is None else addend + term
    return M.apply(current, step.a.astype(current.dtype), addend), current


def _scan(step: Any, carry: Any, scanned: Any, *, reverse: bool = False) -> Any:
    # Two steps a turn let the two vectors trade places without a copy.
    short = len(scanned[0].a) <= _SHORT
    return jax.lax.scan(step, carry, scanned, reverse=reverse, unroll=True if short else 2)
