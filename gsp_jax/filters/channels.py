"""Polynomial filters with coefficients of their own for each channel of a signal."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Inexact

from gsp_jax.linalg.recurrence import Basis, clenshaw
from gsp_jax.operators import Operator


def run_channels(
    M: Operator, basis: Basis, theta: Inexact[Array, "*graphs channels terms"], f: Array
) -> Inexact[Array, "n ... channels"]:
    """Return the sum over k of theta[c, k] P_k(M) f[..., c], for operands of one dtype."""
    n, columns = len(f), math.prod(f.shape[1:])
    if f.size == 0:
        return f
    width = M.column_block(columns)
    blocks = math.ceil(columns / width)

    def split(x: Array) -> Array:
        x = jnp.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, blocks * width - columns)])
        return jnp.moveaxis(x.reshape(*x.shape[:-1], blocks, width), -2, 0)

    def run(block: tuple[Array, Array]) -> Array:
        weights, x = block[0], M.inward(block[1])
        return M.outward(clenshaw(M, basis, lambda w: (M.spread(w) if w.ndim > 1 else w) * x, weights))

    per_column = jnp.tile(jnp.moveaxis(theta, -1, 0), columns // f.shape[-1])
    parts = split(per_column), split(f.reshape(n, columns))
    y = run((parts[0][0], parts[1][0])) if blocks == 1 else jnp.moveaxis(jax.lax.map(run, parts), 0, 1)
    return y.reshape(n, blocks * width)[:, :columns].reshape(f.shape)
