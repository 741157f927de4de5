"""Sums over long segments. Added one by one, a million float32 terms can drift by a percent."""

import jax.numpy as jnp
from jaxtyping import Array, Inexact, Int

from gsp_jax.operators.numerics import per_node

LONG_SEGMENT = 512
"""The number of terms above which `add_in_blocks` is worth its cost."""
_BLOCK = 32


def add_in_blocks(totals: Array, index: Int[Array, " m"], values: Inexact[Array, "m ..."]) -> Array:
    """Return `totals.at[index].add(values)`, summing runs of one index as a tree.

    Indices out of range, negative ones too, are dropped.
    """
    count = len(index) // _BLOCK
    if count > 1:
        end = count * _BLOCK
        blocks = index[:end].reshape(count, _BLOCK)
        uniform = (blocks == blocks[:, :1]).all(1)
        sums = values[:end].reshape(count, _BLOCK, *values.shape[1:]).sum(1)
        totals = add_in_blocks(totals, blocks[:, 0], jnp.where(per_node(uniform, sums), sums, 0))
        index = jnp.concatenate([jnp.where(uniform[:, None], -1, blocks).ravel(), index[end:]])
    return totals.at[index].add(values, mode="drop", wrap_negative_indices=False)


def segment_sum(index: Int[Array, " m"], values: Inexact[Array, "m ..."], count: int) -> Array:
    """Return the sum of the values of each of `count` segments. Other indices are dropped."""
    totals = jnp.zeros((count, *values.shape[1:]), values.dtype)
    if len(index) > LONG_SEGMENT * max(count, 8) or len(index) > 64 * LONG_SEGMENT:
        return add_in_blocks(totals, index, values)
    return totals.at[index].add(values, mode="drop", wrap_negative_indices=False)
