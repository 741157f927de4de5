"""Where to measure a band-limited signal, and how to recover it from the measurements."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Inexact, Int, Shaped

from gsp_jax.inference.arguments import as_known, has_known_gaps
from gsp_jax.operators import Fault, as_signal, checked
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import contract, divide_or_zero, epsilon, float_dtype, like_signal
from gsp_jax.spectral.transform import as_basis


def sampling_set(U: Inexact[ArrayLike, "n k"], size: int | None = None) -> Int[Array, " size"]:
    """Choose the nodes at which to measure signals in the span of U, the most telling first.

    Each node in turn enlarges the volume that the chosen rows of U span the most, which after the
    first k means det(U_S^H U_S): the greedy D-optimal design. The cost is size times n k.

    Args:
        U: the band, such as `fourier_basis(L, k).eigenvectors`. Zero rows and columns are padding.
        size: how many nodes; by default k, the fewest that fix the signal. More average out noise.

    Examples:
        >>> _, U = gsp.fourier_basis(gsp.laplacian(gsp.generators.path(9).adjacency), 2)
        >>> sorted(gsp.sampling_set(U).tolist())
        [0, 8]
    """
    U = as_basis(U)
    size = as_count(U.shape[1] if size is None else size, "size", 1)
    if size > len(U) or U.shape[1] == 0:
        raise ValueError(f"Cannot choose {size} nodes for a basis of shape {U.shape}: it is (nodes, k).")
    return _sampling_set(U, size=size)


def recover_bandlimited(
    U: Inexact[ArrayLike, "n k"], f: Shaped[ArrayLike, "n *signals"], known: Bool[ArrayLike, "n ..."]
) -> Inexact[Array, "n *signals"]:
    """Return the signal in the span of U that fits f best, in least squares, where f is known.

    Args:
        U: the band, such as `fourier_basis(L, k).eigenvectors`.
        f: signals, nodes first. Values in the gaps are ignored, and may be NaN.
        known: True where f was measured, of shape `(n,)` or `f.shape`. It is an error if those
            nodes do not tell the columns of U apart, as fewer than k never do.

    Examples:
        >>> _, U = gsp.fourier_basis(gsp.laplacian(gsp.from_edges([0, 1], [1, 2])), 2)
        >>> f = jnp.array([1, jnp.nan, 3])
        >>> round(float(gsp.recover_bandlimited(U, f, ~jnp.isnan(f))[1]), 4)
        2.0
    """
    U = as_basis(U)
    f = as_signal(f, len(U))
    return _recover(U, f, as_known(known, f))


def _unit_columns(U: Array) -> tuple[Array, Array, Fault]:
    """Return U with columns of length one or zero, which are which, and the fault of a broken U."""
    lengths = jnp.linalg.norm(jax.lax.stop_gradient(U), axis=0)
    broken = Fault(~jnp.isfinite(lengths), "U has NaN or infinite entries.")
    return U * divide_or_zero(1, lengths), lengths > 0, broken


def _triangle(rows: Array, used: Array) -> tuple[Array, Array]:
    """Factor the rows as Q R. An unused column gets a row of its own, to keep R invertible."""
    Q, R = jnp.linalg.qr(jnp.concatenate([rows, jnp.diag(~used).astype(rows.dtype)]))
    return Q[: len(rows)], R


@checked
def _sampling_set(U: Array, *, size: int) -> tuple[Array, list[Fault]]:
    U, used, broken = _unit_columns(jax.lax.stop_gradient(U).astype(float_dtype(U.dtype)))
    rank, eps = jnp.minimum(used.sum(), size), epsilon(U.dtype)

    def choose(index: Array, carry: Any) -> Any:
        W, taken, nodes, weakest = carry
        scores = jnp.where(taken, -1, (abs(W) ** 2).sum(1))
        # Symmetric graphs tie, and rounding should not be what decides.
        node = jnp.argmax(scores >= scores.max() - 256 * eps * abs(scores.max()))
        score = scores[node]
        # Up to the rank the chosen row is projected out. After it, W^H W on the chosen rows stays I.
        shrink = jnp.where(index < rank, 1 / score, 1 / (1 + score + jnp.sqrt(1 + score)))
        W -= shrink * contract("nk,k->n", W, W[node].conj())[:, None] * W[node]
        weakest = jnp.minimum(weakest, jnp.where(index < rank, score, jnp.where(score < 0, 0, 1)))
        return W, taken.at[node].set(True), nodes.at[index].set(node), weakest

    start = U, ~(U != 0).any(1), jnp.zeros(size, int), jnp.ones((), U.real.dtype)
    _, taken, nodes, weakest = jax.lax.fori_loop(0, rank, choose, start)
    R = _triangle(jnp.where(jnp.arange(size)[:, None] < rank, U[nodes], 0), used)[1]
    whitened = jax.lax.linalg.triangular_solve(R, U)
    _, _, nodes, weakest = jax.lax.fori_loop(rank, size, choose, (whitened, taken, nodes, weakest))
    message = f"U has dependent columns, or fewer than {size} rows that are not zero. Choose fewer nodes."
    return nodes, [broken, Fault(~(weakest > (64 * eps) ** 2), message)]


@checked
def _recover(U: Array, f: Array, known: Array) -> tuple[Array, list[Fault]]:
    dtype = float_dtype(U.dtype, f.dtype)
    if f.size == 0 or U.size == 0:
        return jnp.zeros(f.shape, dtype), []
    U, used, broken = _unit_columns(U.astype(dtype))
    known = known.reshape(len(f), -1)
    values = jnp.where(known & (U != 0).any(1, keepdims=True), f.astype(dtype).reshape(len(f), -1), 0)

    def fit(mask: Array, columns: Array) -> tuple[Array, Array]:
        Q, R = _triangle(jnp.where(mask[:, None], U, 0), used)
        weakest = jnp.linalg.svd(jax.lax.stop_gradient(R), compute_uv=False)[-1]
        return jax.scipy.linalg.solve_triangular(R, contract("nk,n...->k...", Q.conj(), columns)), weakest

    if known.shape[1] == 1:
        coefficients, weakest = fit(known[:, 0], values)
    else:
        coefficients, weakest = jax.lax.map(lambda pair: fit(*pair), (known.T, values.T))
        coefficients = coefficients.T
    message = (
        f"The known nodes do not fix all {U.shape[1]} coefficients: a signal of norm 1 in the band has norm "
        "{:.1g} on them. Measure more nodes (see sampling_set), narrow the band, or use inpaint."
    )
    blind = Fault(~(weakest > epsilon(dtype) ** 0.5), message, weakest.min())
    x = contract("nk,kc->nc", U, coefficients).reshape(f.shape)
    return like_signal(x, f), [broken, has_known_gaps(values), blind]
