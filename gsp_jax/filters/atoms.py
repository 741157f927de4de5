"""A bank's atoms, their norms, and denoising by shrinking the coefficients."""

import functools
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Inexact, Int, PRNGKeyArray, Shaped

from gsp_jax.filters.apply import apply_filter
from gsp_jax.filters.frames import reconstruct
from gsp_jax.filters.kernel import KernelLike
from gsp_jax.operators import Fault, Matrix, as_operator, as_signal, checked
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import as_array, concrete, divide_or_zero, inverse_sqrt, is_traced, per_node
from gsp_jax.spectral.fourier import MAX_DENSE_NODES, require_dense_size


def atoms(
    L: Matrix,
    bank: KernelLike,
    nodes: Int[ArrayLike, "*nodes"] | None = None,
    *,
    max_nodes: int = MAX_DENSE_NODES,
    **options: Any,
) -> Inexact[Array, "..."]:
    """Return each filter's response to an impulse at each node, of shape `(*bank, n, *nodes)`.

    Args:
        L: a Laplacian.
        bank: a bank, or a single kernel.
        nodes: an index, or an array of them. Without it the result is the matrices g(L).
        max_nodes: the largest graph for which to form an n x n array.
        **options: those of `apply_filter`.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1], [1, 2]))
        >>> [round(value, 3) for value in gsp.atoms(L, gsp.kernels.tikhonov(1.0), 0).tolist()]
        [0.625, 0.25, 0.125]
    """
    n = as_operator(L, "L").num_nodes
    index: Any = np.arange(n) if nodes is None else as_indices(nodes, n, "nodes")
    if index.size >= n:
        require_dense_size(n, max_nodes, "atoms", "pass a few nodes, or use apply_filter")
    y = apply_filter(L, bank, _impulses(index, n=n), max_nodes=max_nodes, **options)
    return y if concrete(index) is not None else y * nan_outside(index, n, y.dtype)


def atom_norms(
    L: Matrix,
    bank: KernelLike,
    *,
    key: PRNGKeyArray | None = None,
    num_probes: int = 64,
    max_nodes: int = MAX_DENSE_NODES,
    **options: Any,
) -> Float[Array, "*bank n"]:
    """Return the norm of each row of g(L), which is that coefficient's deviation under unit white noise.

    Args:
        L: a Laplacian. If it is Hermitian, these are the norms of the atoms.
        bank: a bank, or a single kernel.
        key: to estimate the norms matrix-free from random signals. Each then has a relative
            standard error of at most about 1 / sqrt(2 num_probes).
        num_probes: the number of those signals.
        max_nodes: the largest graph for which to form an n x n array, as is done without a key.
        **options: those of `apply_filter`.
    """
    n, count = as_operator(L, "L").num_nodes, as_count(num_probes, "num_probes", 1)
    if key is None:
        require_dense_size(n, max_nodes, "atom_norms", "pass key= for an estimate")
        return _row_norms(atoms(L, bank, max_nodes=max_nodes, **options), 1)
    probes = jax.random.rademacher(key, (n, count), jnp.int8)
    return _row_norms(apply_filter(L, bank, probes, max_nodes=max_nodes, **options), count)


def wavelet_denoise(
    L: Matrix,
    bank: KernelLike,
    f: Shaped[ArrayLike, "n *signals"],
    threshold: Float[ArrayLike, "..."],
    *,
    mode: Literal["soft", "hard"] = "soft",
    keep: int = 1,
    rtol: float | None = None,
    **options: Any,
) -> Inexact[Array, "n *signals"]:
    """Return the signal reconstructed from its coefficients after thresholding them.

    Args:
        L: a Laplacian.
        bank: a frame with one bank axis, whose low-pass filters come first.
        f: signals, nodes first.
        threshold: one number, one for each filter, or one for each filter and node. For white noise
            of deviation sigma, a small multiple of `sigma * atom_norms(L, bank)` suits.
        mode: `"soft"` moves each coefficient towards zero by the threshold. `"hard"` sets the
            smaller ones to zero, and has no gradient for the threshold.
        keep: the number of leading filters whose coefficients stay as they are.
        rtol: see `reconstruct`.
        **options: those that `apply_filter` and `reconstruct` share.

    Examples:
        >>> L, bank = gsp.laplacian(gsp.from_edges([0, 1], [1, 2])), gsp.kernels.itersine(3.0, 4)
        >>> gsp.wavelet_denoise(L, bank, jnp.array([1.9, 2.2, 1.9]), 0.5).round(1).tolist()
        [2.0, 2.0, 2.0]
    """
    if mode not in ("soft", "hard"):
        raise ValueError(f'mode must be "soft" or "hard", not {mode!r}.')
    f, threshold = as_signal(f, as_operator(L, "L").num_nodes), as_array(threshold, "threshold")
    keep, c = as_count(keep, "keep"), apply_filter(L, bank, f, **options)
    if c.ndim != f.ndim + 1 or keep > len(c):
        raise ValueError(
            f"The bank has shape {c.shape[: c.ndim - f.ndim]}, but needs one axis of keep={keep} filters "
            "at least. kernels.stack makes one."
        )
    fits = all(size in (1, full) for size, full in zip(threshold.shape, c.shape, strict=False))
    if not fits or threshold.ndim > c.ndim or jnp.iscomplexobj(threshold):
        raise ValueError(
            f"threshold is {threshold.dtype} of shape {threshold.shape}, but must be real and match the "
            f"first axes of the coefficients, {c.shape}: filters, then nodes."
        )
    return reconstruct(L, bank, _shrink(c, threshold, mode=mode, keep=keep), rtol=rtol, **options)


def as_indices(index: Any, size: int, name: str) -> Any:
    """Return integers in [0, size). Under a trace, `nan_outside` has to finish the check."""
    index = index if isinstance(index, jax.Array) or is_traced(index) else np.asarray(index)
    index = jnp.asarray(index) if isinstance(index, list | tuple) else index
    if index.size and not jnp.issubdtype(index.dtype, jnp.integer):
        raise ValueError(f"{name} must be integer indices, not {index.dtype}. For a mask, use flatnonzero.")
    known = concrete(index)
    if known is not None and (outside := (known < 0) | (known >= size)).any():
        raise ValueError(f"{name} has the index {known[outside].flat[0]}, outside 0 to {size - 1}.")
    return index.astype(np.int32)


def nan_outside(index: Array, size: int, dtype: Any) -> Array:
    """Return one, or NaN if an index is out of range."""
    return jnp.where(((index < 0) | (index >= size)).any(), jnp.nan, 1).astype(dtype)


@functools.partial(jax.jit, static_argnames="n")
def _impulses(index: Array, *, n: int) -> Array:
    return jnp.arange(n).reshape((n,) + (1,) * index.ndim) == index


@jax.jit
def _row_norms(y: Array, count: int) -> Array:
    squares = (y * y.conj()).real.sum(-1) / count
    return squares * inverse_sqrt(squares)


@checked
def _shrink(c: Array, threshold: Array, *, mode: str, keep: int) -> tuple[Array, list[Fault]]:
    size = abs(c)
    limit = per_node(threshold.astype(size.dtype), c)
    small = (size < limit) & per_node(jnp.arange(len(c)) >= keep, c)
    if mode == "soft":
        loss = jnp.where(small | per_node(jnp.arange(len(c)) < keep, c), 0, limit)
        c = c - loss * divide_or_zero(c, size)
    return jnp.where(small, 0, c), [Fault(~(threshold >= 0), "threshold must not be negative or NaN.")]
