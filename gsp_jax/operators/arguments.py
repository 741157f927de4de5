"""Checks on the types and shapes of what users pass."""

import numbers
from typing import Any, TypeAlias

import numpy as np
from jaxtyping import Array, Shaped

from gsp_jax.operators.base import Operator
from gsp_jax.operators.dense import DenseOperator
from gsp_jax.operators.numerics import as_array, float_dtype, is_traced
from gsp_jax.operators.sparse import SparseMatrix

Matrix: TypeAlias = Shaped[Array, "n n"] | Shaped[np.ndarray, "n n"] | SparseMatrix


def as_operator(matrix: Matrix, name: str) -> Operator:
    """Return one square matrix, dense or sparse, as an operator with float entries."""
    matrix = matrix if isinstance(matrix, SparseMatrix) else as_array(matrix, name)
    shape = matrix.shape
    if len(shape) != 2 or shape[0] != shape[1]:
        hint = "Use vmap for a stack of graphs." if len(shape) > 2 else "For an edge list, use from_edges."
        raise ValueError(f"{name} must be a square matrix, but has shape {shape}. {hint}")
    if isinstance(matrix, SparseMatrix):
        return matrix
    dtype = float_dtype(matrix.dtype)
    return DenseOperator(matrix if matrix.dtype == dtype else matrix.astype(dtype))


def as_signal(f: Any, num_nodes: int, name: str = "f") -> Shaped[Array, "n ..."]:
    """Return `f` as an array with one row per node."""
    f = as_array(f, name)
    if f.shape[:1] != (num_nodes,):
        size = f"has {f.shape[0]} rows" if f.ndim else "is a scalar"
        raise ValueError(
            f"{name} {size} but the graph has {num_nodes} nodes. Signals are (nodes, ...): "
            f"pass {name}.T, or vmap over the batch axis."
        )
    return f


def as_count(value: Any, name: str, minimum: int = 0) -> int:
    """Return a static whole number of at least `minimum`."""
    if is_traced(value):
        raise ValueError(f"{name} sets a shape, so it cannot be traced: make it a static argument.")
    number = value.item() if getattr(value, "shape", None) == () else value
    if not isinstance(number, numbers.Integral) or isinstance(number, bool) or int(number) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, not {value!r}.")
    return int(number)


def as_tolerance(tol: Any) -> float:
    """Return a static relative tolerance."""
    if is_traced(tol):
        raise ValueError("tol cannot be traced: make it a static argument.")
    if np.shape(tol) != () or isinstance(tol, str) or not 0 < tol < 1:
        raise ValueError(f"tol must be a number between 0 and 1, not {tol!r}.")
    return float(tol)
