"""The rules that every eigendecomposition here follows: rounding, signs and repeated eigenvalues."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Inexact

from gsp_jax.operators.primitive import Multilinear


def snap_to_zero(values: Float[Array, " k"], error: Float[Array, "..."]) -> Float[Array, " k"]:
    """Replace eigenvalues that are only rounding by zero."""
    return jnp.where((values <= error) & (values >= -4 * error), 0, values)


def pivots(vectors: Inexact[Array, "n k"]) -> Bool[Array, "n k"]:
    """Mark the first large entry of each column. Symmetric graphs tie for the largest one."""
    rows = jnp.argmax(abs(vectors) >= 0.6180339 * abs(vectors).max(0), axis=0)
    return jnp.arange(len(vectors))[:, None] == rows


def with_signs(vectors: Inexact[Array, "n k"]) -> Inexact[Array, "n k"]:
    """Turn each column so that its pivot is positive. A zero column stays zero."""
    entries = jnp.where(pivots(vectors), vectors, 0).sum(0)
    entries = jnp.where(entries == 0, 1, entries)
    return vectors * (abs(entries) / entries)


undefined: Multilinear = Multilinear(
    lambda marked, x: jnp.where(marked & (x != 0), jnp.nan, x),
    transposes=(lambda marked, y: undefined(marked, y),),
)
"""`(marked, x)` to x, but NaN wherever a marked entry is not zero.

Unlike a product with NaN, it lets reverse mode through eigenvectors that the result does not use.
"""
