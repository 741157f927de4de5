"""Saying what is wrong with a graph."""

from collections.abc import Iterator

import jax
import numpy as np
import scipy.sparse

from gsp_jax.graphs.convert import describe_entry
from gsp_jax.operators import Matrix, SparseMatrix, as_operator
from gsp_jax.operators.numerics import as_array, is_traced

_MOST_REPORTED = 10


def check_graph(A: Matrix, *, directed: bool = False, signed: bool = False) -> None:
    """Raise a `ValueError` that says what is wrong with an adjacency matrix or a stack of them.

    Under `jit` or `vmap`, bad values give NaN instead of an error. Call this outside to see why.

    Args:
        A: a dense or sparse adjacency matrix, with any leading axes.
        directed: accept an asymmetric matrix.
        signed: accept negative weights.

    Examples:
        >>> gsp.check_graph(np.array([[0, -1], [-1, 0]]))
        Traceback (most recent call last):
        ValueError: Entry (0, 1) is negative (-1). Use laplacian(A, kind="signed"), or abs(A).
    """
    if is_traced(A):
        raise ValueError("check_graph reads values: call it outside jit, vmap and grad.")
    A = A if isinstance(A, SparseMatrix) else as_array(A, "A")
    found: list[str] = []
    for index in np.ndindex(A.shape[:-2]):
        graph = jax.tree.map(lambda leaf, index=index: leaf[index], A)
        prefix = f"Graph {', '.join(map(str, index))}: " if index else ""
        found += [prefix + problem for problem in _problems(graph, directed, signed)]
        if len(found) >= _MOST_REPORTED:
            break
    if found:
        raise ValueError("\n".join(found))


def _problems(A: Matrix, directed: bool, signed: bool) -> Iterator[str]:
    M = as_operator(A, "A")
    sparse = isinstance(A, SparseMatrix)
    matrix = A.to_scipy() if isinstance(A, SparseMatrix) else scipy.sparse.csr_array(np.asarray(M.todense()))
    if not np.isfinite(matrix.data).all():
        i, j, value = describe_entry(matrix, np.argmin(np.isfinite(matrix.data)))
        traced = (
            " A matrix built under a trace is all NaN if a weight was not finite, an index was out of "
            "range or an undirected edge had two weights: build it outside to see which."
        )
        yield f"Entry ({i}, {j}) is {value}: weights must be finite.{traced if sparse else ''}"
        return
    if np.iscomplexobj(matrix.data):
        yield 'The weights are complex. Keep them real; laplacian(A, "magnetic") adds the phases.'
    elif not signed and (matrix.data < 0).any():
        i, j, value = describe_entry(matrix, np.argmin(matrix.data))
        yield f'Entry ({i}, {j}) is negative ({value:g}). Use laplacian(A, kind="signed"), or abs(A).'
    if not directed and jax.device_put(M).asymmetric():
        gaps = scipy.sparse.csr_array(abs(matrix - matrix.T.conj()))
        i, j, _ = describe_entry(gaps, np.argmax(gaps.data))
        yield (
            f"The matrix is not symmetric: ({i}, {j}) is {matrix[i, j]:g} but ({j}, {i}) is "
            f"{matrix[j, i]:g}. Use symmetrize(A), or a method for directed graphs."
        )
