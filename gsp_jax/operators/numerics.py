"""The library's rules for dtypes, precision and traced values."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero
from jaxtyping import Array, ArrayLike


def float_dtype(*dtypes: Any) -> np.dtype:
    """Return the dtype to compute in: the widest float among `dtypes`, and float32 at least.

    Integers and booleans take the type of the floats beside them, or else JAX's default float.
    """
    inexact = [dtype for dtype in dtypes if jnp.issubdtype(dtype, jnp.inexact)]
    least = np.dtype(np.float32 if inexact else np.float64)
    return jax.dtypes.canonicalize_dtype(functools.reduce(jnp.promote_types, inexact, least))


def filter_dtype(matrix: Any, signal: Any, coefficients: Any) -> np.dtype:
    """Return the dtype of a filter: coefficients can make it complex, but not wider."""
    is_complex = jnp.issubdtype(coefficients, jnp.complexfloating)
    return float_dtype(float_dtype(matrix, signal), np.complex64 if is_complex else np.float32)


def like_signal(result: Array, signal: Array) -> Array:
    """Round a real result back to the signal's dtype if that is a 16-bit float."""
    narrow = signal.dtype in (jnp.bfloat16, jnp.float16) and not jnp.iscomplexobj(result)
    return result.astype(signal.dtype) if narrow else result


def epsilon(dtype: Any) -> float:
    """Return the spacing of `dtype`'s numbers at 1."""
    return float(jnp.finfo(dtype).eps)


def contract(subscripts: str, *operands: ArrayLike) -> Array:
    """Run `einsum` at full precision, which GPUs and TPUs do not use by default."""
    return jnp.einsum(subscripts, *operands, precision="highest")


def take(values: Array, index: Array) -> Array:
    """Gather along the first axis with indices that were validated when they were built."""
    return values.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def per_node(values: Array, signal: Array) -> Array:
    """Give a scalar, or one value per node, the axes to broadcast against `signal`."""
    return values.reshape(values.shape + (1,) * (signal.ndim - values.ndim))


def divide_or_zero(numerator: ArrayLike, denominator: Array) -> Array:
    """Divide, giving zero and a finite gradient where the denominator is zero."""
    dtype = jnp.result_type(numerator, denominator, float)
    return _quotient(jnp.asarray(numerator, dtype), jnp.asarray(denominator, dtype))


@jax.custom_jvp
def _quotient(numerator: Array, denominator: Array) -> Array:
    nonzero = denominator != 0
    return jnp.where(nonzero, numerator / jnp.where(nonzero, denominator, 1), 0)


@functools.partial(_quotient.defjvp, symbolic_zeros=True)
def _quotient_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    # JAX's own rule squares the denominator, which overflows long before the derivative does.
    quotient, (top, bottom) = _quotient(*primals), tangents
    change = 0 if isinstance(top, SymbolicZero) else top
    change = change if isinstance(bottom, SymbolicZero) else change - quotient * bottom
    return quotient, change * _quotient(jnp.ones_like(primals[1]), primals[1])


def inverse_sqrt(values: Array) -> Array:
    """Return `values ** -0.5`, with zero and a finite gradient where a value is not positive."""
    positive = values > 0
    return jnp.where(positive, 1 / jnp.sqrt(jnp.where(positive, values, 1)), 0)


def namespace(*trees: Any) -> Any:
    """Return NumPy if every array is NumPy's, else `jax.numpy`."""
    return jnp if any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(trees)) else np


def is_traced(tree: Any) -> bool:
    """Tell whether any leaf is being transformed by `jit`, `vmap`, `grad` or the like."""
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def concrete(value: Any) -> np.ndarray | None:
    """Return `value` as a NumPy array, or None if `jit` or `vmap` hides it. `grad` does not."""
    if isinstance(value, jax.core.Tracer):
        value = value.to_concrete_value()
    return None if value is None else np.asarray(value)


def as_array(value: Any, name: str) -> Any:
    """Return a numeric array. NumPy's stay NumPy's, and so stay concrete under `jit`."""
    if isinstance(value, jax.Array):
        return value
    if isinstance(value, list | tuple) and is_traced(value):
        return jnp.asarray(value)
    if hasattr(value, "todense") or hasattr(value, "adj"):
        raise TypeError(
            f"{name} is a {type(value).__name__}, where an array is needed. Convert a graph with "
            "as_sparse, and a sparse signal with .todense()."
        )
    array = np.asarray(value)
    if not (jnp.issubdtype(array.dtype, jnp.number) or array.dtype == bool):
        raise TypeError(
            f"{name} must be an array of numbers, not {type(value).__name__} of {array.dtype}. "
            "Convert another library's graph with as_sparse."
        )
    would_wrap = array.dtype.kind in "iu" and jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype
    return array.astype(np.float32) if would_wrap else array
