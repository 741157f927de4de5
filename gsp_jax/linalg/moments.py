"""Chebyshev moments: how the energy of signals is spread over the spectrum."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Inexact

from gsp_jax.linalg.recurrence import chebyshev, forward
from gsp_jax.operators import Operator


def chebyshev_moments(
    M: Operator, Z: Inexact[Array, "n columns"], order: int
) -> Float[Array, "order+1 *graphs"]:
    """Return the trace of Z^H T_k(M) Z for k = 0..order and a Hermitian M, with order / 2 products."""
    half = math.ceil(order / 2)

    def visit(previous: Array, term: Array, _: None) -> tuple[Array, Array]:
        return term, jnp.stack([M.graph_sum((v.conj() * term).real.sum(1)) for v in (previous, term)])

    def of_block(z: Array) -> Array:
        return forward(M, chebyshev(half), z, visit, z, None)[1]

    width = min(M.column_block(Z.shape[1]), Z.shape[1])
    Z = jnp.pad(Z.astype(M.dtype), [(0, 0), (0, -Z.shape[1] % width)])
    products = jax.lax.map(of_block, Z.reshape(len(Z), -1, width).swapaxes(0, 1)).sum(0)
    # T_2k = 2 T_k T_k - T_0 and T_(2k-1) = 2 T_(k-1) T_k - T_1 give two moments for each product.
    moments = 2 * products - jnp.stack([products[1, 0], products[0, 1]])
    return moments.reshape(2 * half + 2, *M.graph_shape)[1 : order + 2]
