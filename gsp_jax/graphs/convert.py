"""From other libraries' matrices to `SparseMatrix`."""

import dataclasses
from typing import Any

import numpy as np
import scipy.sparse

from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.base import ROUNDING_ULPS
from gsp_jax.operators.numerics import as_array, epsilon, float_dtype, is_traced
from gsp_jax.operators.packing import Mirrored, mirror, pack, require_size, to_device


def as_sparse(obj: Any, *, directed: bool | None = None) -> SparseMatrix:
    """Convert a NumPy, JAX or SciPy matrix to a `SparseMatrix`. Not traceable.

    Repeated entries add and SciPy's explicit zeros stay in the pattern. The matrix may be
    rectangular, as sparse node features are.

    Args:
        obj: the matrix. `obj[i, j]` is the weight of i -> j.
        directed: whether (i, j) and (j, i) get separate weights. By default they do unless the
            matrix is symmetric up to rounding. False refuses a matrix that is not.

    Examples:
        >>> gsp.as_sparse(np.array([[0, 2], [2, 0]]))
        SparseMatrix(shape=(2, 2), dtype=float32, directed=False)
    """
    if isinstance(obj, SparseMatrix) and directed in (None, obj.directed):
        return obj
    if is_traced(obj):
        raise ValueError(
            "as_sparse needs concrete values to find the pattern. Convert outside jit, vmap and "
            "grad, then use .with_weights(w) or from_edges(..., num_nodes=n) inside."
        )
    return to_device(lay_out(to_csr(obj), directed=directed))


def to_csr(obj: Any) -> scipy.sparse.csr_array:
    """Return a matrix as finite floats in canonical CSR form, leaving `obj` as it was."""
    if isinstance(obj, SparseMatrix):
        return obj.to_scipy()
    if not scipy.sparse.issparse(obj):
        obj = np.asarray(as_array(obj, "The matrix"))
    if obj.ndim != 2:
        raise ValueError(f"A matrix has two axes, but this has shape {obj.shape}.")
    require_size(max(obj.shape), "nodes")
    dtype = float_dtype(obj.dtype)
    with np.errstate(over="ignore"):
        if scipy.sparse.issparse(obj) and obj.format == "coo":
            # Promote first: converting to CSR adds repeated entries, and small integers would wrap.
            obj = scipy.sparse.coo_array((obj.data.astype(dtype), obj.coords), obj.shape)
        matrix = scipy.sparse.csr_array(obj if scipy.sparse.issparse(obj) else obj.astype(dtype), dtype=dtype)
    matrix.check_format()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if not np.isfinite(matrix.data).all():
        i, j, value = describe_entry(matrix, np.argmin(np.isfinite(matrix.data)))
        raise ValueError(f"Entry ({i}, {j}) is {value} in {dtype}: weights must be finite.")
    return matrix


def lay_out(matrix: scipy.sparse.csr_array, *, directed: bool | None, renumber: bool = True) -> SparseMatrix:
    """Turn the result of `to_csr` into a `SparseMatrix` of NumPy arrays."""
    rows, columns = matrix.shape
    if rows != columns:
        if directed is False:
            raise ValueError(f"A matrix of shape {matrix.shape} cannot be undirected.")
        indptr = np.pad(matrix.indptr, (0, columns), "edge")
        square = scipy.sparse.csr_array((matrix.data, matrix.indices + rows, indptr), (rows + columns,) * 2)
        block = range(rows), range(rows, rows + columns)
        return dataclasses.replace(lay_out(square, directed=True, renumber=False), block=block)

    source = mirror(matrix)
    symmetric = None if directed else _hermitian(source, required=directed is False)
    return pack(symmetric or source, directed=symmetric is None, renumber=renumber)


def describe_entry(matrix: scipy.sparse.csr_array, position: Any) -> tuple[int, int, Any]:
    """Return the row, column and value of a stored entry."""
    row = np.searchsorted(matrix.indptr, position, "right") - 1
    return int(row), int(matrix.indices[position]), matrix.data[position]


def differ(a: Any, b: Any) -> Any:
    """Tell, for NumPy or JAX arrays, where two weights differ by more than rounding."""
    return abs(a - b) > ROUNDING_ULPS * epsilon(a.dtype) * abs(a)


def _hermitian(source: Mirrored, *, required: bool) -> Mirrored | None:
    """Return the matrix with rounding errors averaged out, or None if it is directed."""
    matrix = source.matrix
    values, opposite = matrix.data, matrix.data[source.reverse].conj()
    if np.array_equal(values, opposite):
        return source
    if not (unequal := differ(values, opposite)).any():
        mean = (values / 2 + opposite / 2, matrix.indices, matrix.indptr)
        return source._replace(matrix=scipy.sparse.csr_array(mean, matrix.shape))
    if required:
        i, j, value = describe_entry(matrix, position := np.argmax(unequal))
        raise ValueError(
            f"Entry ({i}, {j}) is {value:g} but ({j}, {i}) is {opposite[position].conj():g}. "
            "Pass directed=True, then use symmetrize(A) if you want their mean."
        )
    return None
