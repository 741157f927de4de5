"""The graph Fourier basis."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Inexact

from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked, faults
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import contract, divide_or_zero, epsilon
from gsp_jax.operators.primitive import Multilinear

MAX_DENSE_NODES = 10_000


class FourierBasis(NamedTuple):
    """Ascending eigenvalues, and orthonormal eigenvectors as columns."""

    eigenvalues: Float[Array, " k"]
    eigenvectors: Inexact[Array, "n k"]


def fourier_basis(
    L: Matrix,
    k: int | None = None,
    *,
    node_mask: Bool[ArrayLike, " n"] | None = None,
    max_nodes: int = MAX_DENSE_NODES,
) -> FourierBasis:
    """Return the eigenvalues and eigenvectors of a Hermitian Laplacian.

    Each eigenvector's first large entry is positive. An eigenvector whose eigenvalue is repeated
    has no derivative, and gives NaN; `apply_filter(..., method="exact")` has one everywhere.

    Args:
        L: a Hermitian matrix.
        k: how many of the lowest pairs; all by default.
        node_mask: False for the padding of a dense matrix. Padding has zero rows in the basis.
            Columns beyond the number of real nodes are zero and repeat the last eigenvalue.
        max_nodes: the largest graph for which to form an n x n array.

    Examples:
        >>> eigenvalues, U = gsp.fourier_basis(gsp.laplacian(gsp.from_edges([0, 1], [1, 2])))
        >>> [round(value, 4) for value in eigenvalues.tolist()]
        [0.0, 1.0, 3.0]
    """
    M = as_operator(L, "L")
    if M.graph_shape:
        raise ValueError("The basis of a union would mix its graphs. Use pad_batch and vmap.")
    k = M.num_nodes if k is None else as_count(k, "k", 1)
    if k > M.num_nodes:
        raise ValueError(f"k is {k} but the graph has only {M.num_nodes} nodes.")
    require_dense_size(M.num_nodes, max_nodes, "fourier_basis", "apply_filter needs no basis")
    return _fourier_basis(M, as_node_mask(node_mask, M), k=k)


def require_dense_size(n: int, max_nodes: int, subject: str, alternative: str) -> None:
    """Refuse to form an n x n array above the caller's limit."""
    if n > max_nodes:
        raise ValueError(
            f"{subject} would form a {n:,} x {n:,} array, above max_nodes={max_nodes:,}. "
            f"Raise max_nodes, or do without: {alternative}."
        )


def as_node_mask(node_mask: Any, M: Operator) -> Bool[Array, " n"] | None:
    """Check a mask of real nodes."""
    if node_mask is None:
        return None
    node_mask = as_signal(node_mask, M.num_nodes, "node_mask")
    if node_mask.ndim != 1 or node_mask.dtype != bool:
        raise ValueError(f"node_mask must be one boolean per node, not {node_mask.dtype} {node_mask.shape}.")
    return node_mask


def eigh(S: Inexact[Array, "n n"]) -> tuple[Array, Array]:
    """Decompose a Hermitian array. Eigenvalues that are only rounding become zero."""
    values, vectors = jnp.linalg.eigh(S)
    error = resolution(values)
    return jnp.where((values <= error) & (values >= -4 * error), 0, values), vectors


def resolution(eigenvalues: Array) -> Array:
    """Return the rounding error to expect in each eigenvalue of a dense decomposition."""
    return 4 * epsilon(eigenvalues.dtype) * abs(eigenvalues).max(initial=0)


@checked
def _fourier_basis(L: Operator, mask: Array | None, *, k: int) -> tuple[FourierBasis, list[Fault]]:
    asymmetric = faults.asymmetric(L.asymmetric(), "fourier_basis")
    hint = ' A random-walk Laplacian has the eigenvalues of kind="normalized".'
    found = [faults.nonfinite(L), asymmetric._replace(message=asymmetric.message + hint)]
    if mask is None and L.real_nodes is not None:
        mask = L.outward(L.real_nodes)
    S = L.todense()
    if L.num_nodes == 0:
        return FourierBasis(L.inner_diagonal.real, S), found
    if mask is None:
        return _lowest(S, jnp.array(L.num_nodes), k), found

    # Padding gets eigenvalues above all others, which sorts it last.
    S = jnp.where(mask[:, None] & mask, S, 0)
    top = jax.lax.stop_gradient(abs(S).sum(1).max())
    values, vectors = _lowest(S + jnp.diag(jnp.where(mask, 0, 2 * top + (top == 0))), mask.sum(), k)
    real = jnp.arange(k) < mask.sum()
    last = jnp.where(mask.any(), values[jnp.minimum(mask.sum(), k) - 1], 0)
    return FourierBasis(jnp.where(real, values, last), jnp.where(mask[:, None] & real, vectors, 0)), found


def _pivots(vectors: Array) -> Array:
    """Mark the first large entry of each column. Symmetric graphs tie for the largest one."""
    rows = jnp.argmax(abs(vectors) >= 0.6180339 * abs(vectors).max(0), axis=0)
    return jnp.arange(len(vectors))[:, None] == rows


@functools.partial(jax.custom_jvp, nondiff_argnums=(2,))
def _lowest(S: Array, num_real: Array, k: int) -> FourierBasis:
    values, vectors = eigh(S)
    pivots = jnp.where(_pivots(vectors[:, :k]), vectors[:, :k], 0).sum(0)
    return FourierBasis(values[:k], vectors[:, :k] * (abs(pivots) / pivots))


# The identity, but NaN wherever a marked entry is not zero. Unlike a product with NaN, it lets
# reverse mode through eigenvectors that the result does not use.
_undefined: Multilinear = Multilinear(
    lambda marked, x: jnp.where(marked & (x != 0), jnp.nan, x),
    transposes=(lambda marked, y: _undefined(marked, y),),
)


@_lowest.defjvp
def _lowest_jvp(k: int, primals: Any, tangents: Any) -> tuple[FourierBasis, FourierBasis]:
    S, num_real = primals
    n = len(S)
    values, vectors = _lowest(S, num_real, n)
    change = (tangents[0] + tangents[0].T.conj()) / 2
    coupling = contract("ji,jl,lk->ik", vectors.conj(), change, vectors[:, :k])
    gaps = values[:k] - values[:, None]
    close = abs(gaps) <= 4 * resolution(values)
    repeated = (close & ~jnp.eye(n, k, dtype=bool)).any(0) & (jnp.arange(k) < num_real)
    turn = contract("ij,jk->ik", vectors, coupling * divide_or_zero(1, jnp.where(close, 0, gaps)))
    vectors = vectors[:, :k]
    if jnp.iscomplexobj(S):
        at_pivot = jnp.where(_pivots(vectors), divide_or_zero(1, vectors.real), 0)
        turn -= 1j * vectors * (turn.imag * at_pivot).sum(0)
    return FourierBasis(values[:k], vectors), FourierBasis(
        jnp.diagonal(coupling).real, _undefined(repeated, turn)
    )
