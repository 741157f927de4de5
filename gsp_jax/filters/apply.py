"""Filtering a signal with a kernel."""

from typing import Literal

from jaxtyping import Array, ArrayLike, Float, Inexact, Shaped

from gsp_jax.filters.exact import exact_filter, require_exact
from gsp_jax.filters.kernel import KernelLike
from gsp_jax.filters.krylov import lanczos_filter
from gsp_jax.filters.polynomial import run_bank
from gsp_jax.filters.prepare import Sampled, expand, prepare
from gsp_jax.linalg.recurrence import chebyshev
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked
from gsp_jax.spectral.fourier import MAX_DENSE_NODES


def apply_filter(
    L: Matrix,
    kernel: KernelLike,
    f: Shaped[ArrayLike, "n *signals"],
    *,
    method: Literal["chebyshev", "exact", "lanczos"] = "chebyshev",
    order: int | None = None,
    tol: float | None = None,
    lmax: Float[ArrayLike, "*graphs"] | None = None,
    max_nodes: int = MAX_DENSE_NODES,
) -> Inexact[Array, "..."]:
    """Return g(L) f, of shape `(*bank, *f.shape)`.

    Args:
        L: a Hermitian Laplacian, or the random-walk Laplacian of an undirected graph.
        kernel: any elementwise function g of the eigenvalues, or a bank.
        f: signals, nodes first.
        method: `"chebyshev"` takes one product per degree. `"exact"` decomposes L, and has first
            and second derivatives even at repeated eigenvalues. `"lanczos"` fits the polynomial to
            each signal and stores a copy of f per degree. It needs fewer products where a few
            eigenvalues lie far from the rest. Its derivatives are a Chebyshev series' that meets
            `tol`, or NaN.
        order: the degree; by default `cheb_order(kernel, lmax, tol)`. Under `jit` or `vmap`, that
            needs a concrete kernel and a concrete `lmax` or L. Otherwise pass `order` with `tol`.
        tol: the largest error, relative to max|g| times the signal's norm; see `cheb_order`.
        lmax: an upper bound on the spectrum; by default `spectral_bound(L)`. It is checked.
        max_nodes: the largest graph for which `"exact"` forms an n x n array.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1], [1, 2]))
        >>> y = gsp.apply_filter(L, gsp.kernels.heat(1.0), jnp.array([1, 0, 0]))
        >>> [round(value, 4) for value in y.tolist()]
        [0.5256, 0.3167, 0.1577]
    """
    M = as_operator(L, "L")
    f = as_signal(f, M.num_nodes)
    if method == "exact":
        require_exact(M, order, tol, lmax, max_nodes)
        return exact_filter(M, kernel, f)
    if method == "lanczos":
        return lanczos_filter(M, kernel, f, order, tol, lmax, _chebyshev)
    if method != "chebyshev":
        raise ValueError(f'method must be "chebyshev", "exact" or "lanczos", not {method!r}.')
    return _chebyshev(M, prepare(M, kernel, f.dtype, order, tol, lmax), f)


@checked
def _chebyshev(L: Operator, kernel: Sampled, f: Array) -> tuple[Array, list[Fault]]:
    L_scaled, theta, found = expand(L, kernel, "apply_filter")
    return run_bank(L_scaled, chebyshev, theta, f, per_graph=kernel.lmax.ndim > 0), found
