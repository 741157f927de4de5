"""Checks on the arguments that the estimators share."""

from typing import Any

import jax.numpy as jnp
from jaxtyping import Array

from gsp_jax.operators import Fault, as_signal
from gsp_jax.operators.arguments import as_count, as_tolerance
from gsp_jax.operators.numerics import as_array


def as_gamma(gamma: Any) -> Any:
    """Check that a regularisation weight is one real number."""
    gamma = as_array(gamma, "gamma")
    if gamma.shape != () or jnp.iscomplexobj(gamma):
        raise ValueError(
            f"gamma must be one real number, but is {gamma.dtype} of shape {gamma.shape}. "
            "Use vmap for several."
        )
    return gamma


def bad_gamma(gamma: Array) -> Fault:
    """The fault of a regularisation weight that leaves no minimum."""
    message = "gamma is {:g}, but must be finite and not negative."
    return Fault(~(jnp.isfinite(gamma) & (gamma >= 0)), message, gamma)


def has_gaps(f: Array) -> Fault:
    """The fault of a signal with missing values, where none are allowed."""
    message = "f has NaN or infinite values. Fill them first with inpaint(L, f, jnp.isfinite(f))."
    return Fault(~jnp.isfinite(f), message)


def has_known_gaps(f: Array) -> Fault:
    """The fault of a signal that still has missing values once its gaps are zeroed."""
    message = "f is NaN or infinite at a node marked as known. Pass known & jnp.isfinite(f)."
    return Fault(~jnp.isfinite(f), message)


def as_known(known: Any, f: Any) -> Any:
    """Check a mask of measured values: one for all the signals, or one of their own shape."""
    known = as_array(known, "known")
    if known.dtype != bool:
        raise ValueError(
            f"known must be a boolean mask, not {known.dtype}. From node numbers, make one with "
            "jnp.zeros(n, bool).at[nodes].set(True)."
        )
    if as_signal(known, len(f), "known").shape not in (f.shape[:1], f.shape):
        raise ValueError(f"known has shape {known.shape}, but must be (nodes,) or f's shape, {f.shape}.")
    return known


def stopping(tol: Any, max_iterations: Any) -> dict[str, Any]:
    """Check an iteration's static options, either of which may be None."""
    return {
        "tol": None if tol is None else as_tolerance(tol),
        "max_iterations": None if max_iterations is None else as_count(max_iterations, "max_iterations", 1),
    }
