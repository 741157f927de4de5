"""Making a directed graph undirected."""

import dataclasses

from gsp_jax.operators import Fault, Matrix, Operator, SparseMatrix, as_operator, checked, faults


def symmetrize(A: Matrix) -> Matrix:
    """Return (A + A^T) / 2, or the Hermitian part of a complex matrix.

    It is traceable, so a dense adjacency is learned as `symmetrize(softplus(parameters))`.

    Examples:
        >>> gsp.symmetrize(jnp.array([[0, 2], [0, 0]])).tolist()
        [[0.0, 1.0], [1.0, 0.0]]
    """
    result = _symmetrize(as_operator(A, "A"))
    if isinstance(A, SparseMatrix):
        # The diagonal has kept its pattern.
        return dataclasses.replace(result, full_diagonal=A.full_diagonal)
    return result


@checked
def _symmetrize(A: Operator) -> tuple[Operator, list[Fault]]:
    links = A.map_links(lambda a, b: a / 2 + b.conj() / 2, hermitian=True)
    return links.with_diagonal(A.inner_diagonal.real), [faults.nonfinite(A)]
