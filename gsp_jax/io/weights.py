"""Weights that a file holds but JAX's floats cannot."""

import numpy as np

from gsp_jax.operators.numerics import float_dtype


def find_vanishing(weights: np.ndarray) -> tuple[int, str] | None:
    """Return the place of the first weight that would be rounded to zero, and what to say of it."""
    dtype = float_dtype(weights.dtype)
    with np.errstate(over="ignore", under="ignore"):
        lost = (weights.astype(dtype) == 0) & (weights != 0)
    if not lost.any():
        return None
    k = int(np.argmax(lost))
    return k, (
        f"has the weight {weights[k]:g}, which is 0 in {dtype}. Rescale the weights, or set JAX_ENABLE_X64=1."
    )
