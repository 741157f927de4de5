"""Vertex-frequency analysis: translation, modulation and the windowed graph Fourier transform.

n is the number of real nodes. With a padded dense matrix, pass `node_mask` to say which they are.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Inexact, Int, Shaped

from gsp_jax.filters.apply import apply_filter
from gsp_jax.filters.atoms import as_indices, atoms, nan_outside
from gsp_jax.filters.kernel import KernelLike
from gsp_jax.filters.order import COARSE_TOL
from gsp_jax.linalg.probes import real_nodes
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked
from gsp_jax.operators.numerics import as_array, contract, divide_or_zero, epsilon, float_dtype, per_node
from gsp_jax.spectral.fourier import MAX_DENSE_NODES, as_node_mask, require_dense_size
from gsp_jax.spectral.transform import as_basis

Mask = Bool[ArrayLike, " n"] | None


def translate(
    L: Matrix, window: KernelLike, nodes: Int[ArrayLike, "*nodes"], *, node_mask: Mask = None, **options: Any
) -> Inexact[Array, "..."]:
    """Return T_i g = sqrt(n) g(L) delta_i, the window moved to each node i, as `(n, *nodes)`.

    It is `atoms` times sqrt(n), and has the same options.

    References:
        Shuman, Ricaud and Vandergheynst, Vertex-frequency analysis on graphs, 2016.
    """
    _, real = _one_graph(L, node_mask)
    y = atoms(L, window, nodes, **options)
    return y * jnp.sqrt(real.sum().astype(y.real.dtype))


def modulate(
    U: Inexact[ArrayLike, "n k"],
    f: Shaped[ArrayLike, "n *signals"],
    frequencies: Int[ArrayLike, "*frequencies"],
    *,
    node_mask: Mask = None,
) -> Inexact[Array, "..."]:
    """Return M_k f = sqrt(n) u_k f for each index k into U's columns, as `(n, *frequencies, *signals)`.

    Examples:
        >>> _, U = gsp.fourier_basis(gsp.laplacian(gsp.from_edges([0], [1])))
        >>> gsp.modulate(U, jnp.array([2, 3]), 1).round(4).tolist()
        [2.0, -3.0]
    """
    U = as_basis(U)
    mask = jnp.ones(len(U), bool) if node_mask is None else as_signal(node_mask, len(U), "node_mask")
    if (mask.shape, mask.dtype) != ((len(U),), bool):
        raise ValueError(f"node_mask is {mask.dtype} {mask.shape}, but needs a boolean for each row of U.")
    return _modulate(U, as_signal(f, len(U)), as_indices(frequencies, U.shape[1], "frequencies"), mask)


def windowed_gft(
    L: Matrix,
    U: Inexact[ArrayLike, "n k"],
    window: KernelLike,
    f: Shaped[ArrayLike, "n *signals"],
    *,
    node_mask: Mask = None,
    **options: Any,
) -> Inexact[Array, "n k *signals"]:
    """Return S[i, k] = <f, M_k T_i g>, how much of frequency k the signal has around node i.

    As a matrix it is n g(L) diag(f) conj(U), which is computed by filtering k signals.

    Args:
        L: a Laplacian.
        U: its eigenvectors, all or some. The columns of S follow them.
        window: a real low-pass kernel g, such as `kernels.heat(t)`.
        f: signals, nodes first.
        node_mask: False for the padding of a dense matrix.
        **options: those of `apply_filter`.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1], [1, 2]))
        >>> U, window = gsp.fourier_basis(L).eigenvectors, gsp.kernels.heat(1.0)
        >>> S = gsp.windowed_gft(L, U, window, jnp.array([1, 2, 3]))
        >>> [round(value, 3) for value in gsp.inverse_windowed_gft(L, U, window, S).tolist()]
        [1.0, 2.0, 3.0]

    References:
        Shuman, Ricaud and Vandergheynst, Vertex-frequency analysis on graphs, 2016.
    """
    M, real = _one_graph(L, node_mask)
    U, f = as_signal(as_basis(U), M.num_nodes, "U"), as_signal(f, M.num_nodes)
    return apply_filter(L, window, _demodulate(U, f, real), **options)


def spectrogram(
    L: Matrix,
    U: Inexact[ArrayLike, "n k"],
    window: KernelLike,
    f: Shaped[ArrayLike, "n *signals"],
    **options: Any,
) -> Float[Array, "n k *signals"]:
    """Return the squared magnitude of `windowed_gft`, whose arguments it takes."""
    S = windowed_gft(L, U, window, f, **options)
    return (S * S.conj()).real


def inverse_windowed_gft(
    L: Matrix,
    U: Inexact[ArrayLike, "n n"],
    window: KernelLike,
    S: Shaped[ArrayLike, "n n *signals"],
    *,
    node_mask: Mask = None,
    max_nodes: int = MAX_DENSE_NODES,
    **options: Any,
) -> Inexact[Array, "n *signals"]:
    """Return the signal whose `windowed_gft`, with the same arguments, is nearest to S.

    It needs the whole basis, and one window that reaches every node. A window with g(0) != 0 does.
    """
    M, real = _one_graph(L, node_mask)
    U, S = as_signal(as_basis(U), M.num_nodes, "U"), as_array(S, "S")
    if S.shape[:2] != U.shape:
        raise ValueError(f"S has shape {S.shape}, but must start with U's, {U.shape}.")
    require_dense_size(M.num_nodes, max_nodes, "inverse_windowed_gft", "reconstruct inverts a bank")
    windows = atoms(L, window, max_nodes=max_nodes, **options)
    if windows.ndim != 2:
        raise ValueError(f"window must be one kernel, not a bank of shape {windows.shape[:-2]}.")
    return _invert(U, windows, S, real)


def _one_graph(L: Matrix, node_mask: Mask) -> tuple[Operator, Array]:
    M = as_operator(L, "L")
    if M.graph_shape:
        raise ValueError("Vertex-frequency analysis would mix the graphs of a union. Use pad_batch and vmap.")
    return M, M.outward(real_nodes(M, as_node_mask(node_mask, M)))


def _outer(waves: Array, f: Array, real: Array) -> Array:
    """Multiply each wave by each signal, node by node."""
    dtype = float_dtype(waves.dtype, f.dtype)
    f = jnp.where(per_node(real, f), f, 0).astype(dtype)
    return jax.vmap(lambda u, x: u.reshape(u.shape + (1,) * x.ndim) * x)(waves.astype(dtype), f)


@jax.jit
def _modulate(U: Array, f: Array, index: Array, real: Array) -> Array:
    y = _outer(U[:, index], f, real)
    return y * jnp.sqrt(real.sum().astype(y.real.dtype)) * nan_outside(index, U.shape[1], y.dtype)


@jax.jit
def _demodulate(U: Array, f: Array, real: Array) -> Array:
    y = _outer(U.conj(), f, real)
    return y * real.sum().astype(y.dtype)


@checked
def _invert(U: Array, windows: Array, S: Array, real: Array) -> tuple[Array, list[Fault]]:
    dtype = float_dtype(U.dtype, windows.dtype, S.dtype)
    windows = jnp.where(real[:, None] & real, windows, 0).astype(dtype)
    S = jnp.where(per_node(real, S), S, 0).astype(dtype)
    adjoint = contract("vk,vk...->v...", U.astype(dtype), contract("iv,ik...->vk...", windows.conj(), S))
    energy = (windows * windows.conj()).real.sum(0)
    rough = epsilon(float_dtype(U.dtype)) ** 0.5
    # A window's error is relative to the strongest, and must not pass for the window itself.
    weak = energy <= (2 * COARSE_TOL) ** 2 * energy.max(initial=0)
    found = [
        Fault(
            real & ~(abs((abs(U) ** 2).sum(1) - 1) < rough),
            "U is not a whole orthonormal basis, which the inverse needs. Use fourier_basis(L) without k.",
        ),
        Fault(real & weak, "The window vanishes at some node, whose value is lost. Use a low-pass window."),
    ]
    return divide_or_zero(adjoint, per_node(energy * real.sum().astype(energy.dtype), adjoint)), found
