"""Fixed pseudo-random signals, which depend on neither node order, padding nor batch mates."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int32, Integer

from gsp_jax.operators import Operator


def hashed(numbers: Integer[Array, "..."]) -> Float[Array, "..."]:
    """Hash integers into [-1, 1]: `jax.random` would double the time to compile."""
    bits = numbers.astype(jnp.uint32) + 1
    for multiplier in (0x7FEB352D, 0x6C8E9CF5, 0x2C1B3C6D):
        bits = (bits ^ (bits >> 15)) * multiplier
    return bits.astype(jnp.float32) / 2.0**31 - 1


def real_nodes(M: Operator, node_mask: Bool[Array, " n"] | None) -> Bool[Array, " n"]:
    """Tell, in the operator's order, which nodes neither it nor the caller calls padding."""
    real = jnp.ones(M.num_nodes, bool) if M.real_nodes is None else M.real_nodes
    return real if node_mask is None else real & M.inward(node_mask)


def positions(M: Operator, real: Bool[Array, " n"]) -> Int32[Array, " n"]:
    """Number the real nodes of each graph from zero, as the caller orders them."""
    count = M.inward(jnp.cumsum(M.outward(real), dtype=jnp.int32))
    behind = jnp.where(real, M.num_nodes - count, 0)
    return M.spread(M.graph_max(behind)) - behind


def trace_probes(M: Operator, real: Bool[Array, " n"], columns: int) -> Float[Array, "n columns"]:
    """Return Z for which trace(Z^T F Z) estimates the trace of F without bias.

    Each node puts a random sign in one column. That has the variance of as many full columns of
    signs, and is exact for a graph with no more nodes than columns.
    """
    position = positions(M, real)
    # Each run of nodes starts at a random column, so that a grid's neighbours do not share one.
    start = (abs(hashed(~(position // columns))) * 2**20).astype(jnp.int32)
    chosen = real[:, None] & ((position + start)[:, None] % columns == jnp.arange(columns))
    return chosen * jnp.where(hashed(position) < 0, -1.0, 1.0)[:, None]
