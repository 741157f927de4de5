"""The graph Fourier basis."""

import functools
from typing import Any, Literal, NamedTuple, get_args

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Inexact

from gsp_jax.linalg.eigenvectors import pivots, snap_to_zero, undefined, with_signs
from gsp_jax.linalg.partial import lowest_eigenpairs
from gsp_jax.linalg.probes import real_nodes
from gsp_jax.linalg.subspace import Space, block_size
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked, faults
from gsp_jax.operators.arguments import as_count, as_tolerance
from gsp_jax.operators.numerics import contract, divide_or_zero, epsilon
from gsp_jax.operators.sparse import SparseMatrix
from gsp_jax.spectral.laplacians import laplacian

Method = Literal["auto", "dense", "iterative"]
MAX_DENSE_NODES = 10_000
# Below this, a whole decomposition takes less time than compiling the iteration.
_MIN_ITERATIVE_NODES = 2_000


class FourierBasis(NamedTuple):
    """Ascending eigenvalues, and orthonormal eigenvectors as columns."""

    eigenvalues: Float[Array, " k"]
    eigenvectors: Inexact[Array, "n k"]


def fourier_basis(
    L: Matrix,
    k: int | None = None,
    *,
    method: Method = "auto",
    tol: float | None = None,
    node_mask: Bool[ArrayLike, " n"] | None = None,
    max_nodes: int = MAX_DENSE_NODES,
) -> FourierBasis:
    """Return the eigenvalues and eigenvectors of a Hermitian Laplacian.

    Each eigenvector's first large entry is positive. An eigenvector whose eigenvalue is repeated
    has no derivative, and gives NaN; `apply_filter(..., method="exact")` has one everywhere.

    Args:
        L: a Hermitian matrix.
        k: how many of the lowest pairs; all by default.
        method: `"dense"` decomposes the whole matrix. `"iterative"` needs only products, and finds
            every copy of a repeated eigenvalue too. `"auto"` iterates if k is small beside the
            graph, and L is sparse with over 2,000 nodes or has more than `max_nodes`.
        tol: the iteration stops when each |L u - lambda u| is below `tol` times the largest of the
            k eigenvalues, plus 8 roundings of the norm of L. By default 1e-5 in float32 and 1e-10
            in float64. Failing to get there is an error.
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
    iterative = use_iteration(M, k, method, max_nodes, "fourier_basis")
    tol = None if tol is None else as_tolerance(tol)
    return _fourier_basis(M, as_node_mask(node_mask, M), k=k, iterative=iterative, tol=tol)


def directed_fourier_basis(
    A: Matrix,
    k: int | None = None,
    *,
    q: Float[ArrayLike, ""] | None = None,
    normalized: bool = True,
    **options: Any,
) -> FourierBasis:
    """Return a Fourier basis for a directed graph: that of its magnetic Laplacian.

    The eigenvalues are real and not negative. The eigenvectors are complex and orthonormal, so `gft`
    keeps energy and `igft` inverts it. A smooth one turns by 2 pi q (A_ij - A_ji) from j to i.

    Args:
        A: the adjacency matrix.
        k: how many of the lowest pairs; all by default.
        q: the charge; 0.25 by default, which suits weights up to 1. Zero ignores directions.
        normalized: whether to use the Laplacian of kind `"magnetic"` or `"magnetic_combinatorial"`.
        **options: those of `fourier_basis`.

    Examples:
        >>> cycle = gsp.from_edges([0, 1, 2, 3], [1, 2, 3, 0], directed=True)
        >>> [round(value, 4) for value in gsp.directed_fourier_basis(cycle).eigenvalues.tolist()]
        [0.0, 1.0, 1.0, 2.0]
    """
    return fourier_basis(
        laplacian(A, "magnetic" if normalized else "magnetic_combinatorial", q=q), k, **options
    )


def use_iteration(M: Operator, k: int, method: Method, max_nodes: int, subject: str) -> bool:
    """Choose how to find k eigenpairs, and refuse a dense decomposition that is too large."""
    if method not in get_args(Method):
        raise ValueError(f"method must be one of {', '.join(get_args(Method))}, not {method!r}.")
    n = M.num_nodes
    faster = isinstance(M, SparseMatrix) and n > max(_MIN_ITERATIVE_NODES, 12 * block_size(k))
    needed = n > max_nodes and 4 * k <= n
    if n > 0 and (method == "iterative" or (method == "auto" and (faster or needed))):
        return True
    alternative = 'a small k needs no such array unless method="dense", and apply_filter needs no basis'
    require_dense_size(n, max_nodes, subject, alternative)
    return False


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


def resolution(eigenvalues: Array) -> Array:
    """Return the rounding error to expect in each eigenvalue of a dense decomposition."""
    return 4 * epsilon(eigenvalues.dtype) * abs(eigenvalues).max(initial=0)


@checked
def _fourier_basis(
    L: Operator, mask: Array | None, *, k: int, iterative: bool, tol: float | None
) -> tuple[FourierBasis, list[Fault]]:
    asymmetric = faults.asymmetric(L.asymmetric(), "fourier_basis")
    hint = ' A random-walk Laplacian has the eigenvalues of kind="normalized".'
    found = [faults.nonfinite(L), asymmetric._replace(message=asymmetric.message + hint)]
    if L.num_nodes == 0:
        return FourierBasis(L.inner_diagonal.real, L.todense()), found
    real = real_nodes(L, mask)
    if iterative:
        values, vectors, diverged = lowest_eigenpairs(L, Space(real), k, tol, found)
        found.append(diverged)
    else:
        padded = mask is not None or L.real_nodes is not None
        values, vectors = dense_basis(L.todense(), L.outward(real) if padded else None, k)
    last = jnp.where(real.any(), values[jnp.minimum(real.sum(), k) - 1], 0)
    return FourierBasis(jnp.where(jnp.arange(k) < real.sum(), values, last), vectors), found


def dense_basis(S: Inexact[Array, "n n"], mask: Bool[Array, " n"] | None, k: int) -> FourierBasis:
    """Return an array's k lowest pairs on the nodes in `mask`. Any more have zero vectors."""
    if mask is None:
        return _lowest(S, jnp.array(len(S)), k)
    # Padding gets eigenvalues above all others, which sorts it last.
    S = jnp.where(mask[:, None] & mask, S, 0)
    top = jax.lax.stop_gradient(abs(S).sum(1).max())
    values, vectors = _lowest(S + jnp.diag(jnp.where(mask, 0, 2 * top + (top == 0))), mask.sum(), k)
    return FourierBasis(values, jnp.where(mask[:, None] & (jnp.arange(k) < mask.sum()), vectors, 0))


@functools.partial(jax.custom_jvp, nondiff_argnums=(2,))
def _lowest(S: Array, num_real: Array, k: int) -> FourierBasis:
    values, vectors = jnp.linalg.eigh(S)
    return FourierBasis(snap_to_zero(values, resolution(values))[:k], with_signs(vectors[:, :k]))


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
        at_pivot = jnp.where(pivots(vectors), divide_or_zero(1, vectors.real), 0)
        turn -= 1j * vectors * (turn.imag * at_pivot).sum(0)
    return FourierBasis(values[:k], vectors), FourierBasis(
        jnp.diagonal(coupling).real, undefined(repeated, turn)
    )
