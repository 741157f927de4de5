"""Polynomial filters with given coefficients."""

import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Inexact, Shaped

from gsp_jax.filters.expansion import Polynomials, analyse
from gsp_jax.linalg.recurrence import Basis, chebyshev, forward, monomial
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked, faults
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import as_array, filter_dtype, float_dtype, like_signal


def cheb_filter(
    L_scaled: Matrix, theta: Shaped[ArrayLike, "*bank terms"], f: Shaped[ArrayLike, "n *signals"]
) -> Inexact[Array, "..."]:
    """Return the sum over k = 0..K of theta_k T_k(L_scaled) f, with K products.

    Args:
        L_scaled: any square matrix. T_k is bounded only for a spectrum in [-1, 1]; see `rescale`.
        theta: K + 1 coefficients, of which theta_0 has full weight. Leading axes are a bank.
        f: signals, nodes first.

    Returns:
        An array of shape `(*bank, *f.shape)`.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0], [1]))
        >>> gsp.cheb_filter(gsp.rescale(L, 2), jnp.array([1.0, 0.5]), jnp.array([1, 0])).tolist()
        [1.0, -0.5]

    References:
        Hammond, Vandergheynst and Gribonval, Wavelets on graphs via spectral graph theory, 2011.
    """
    M = as_operator(L_scaled, "L_scaled")
    return _filter(M, _as_theta(theta), as_signal(f, M.num_nodes), basis=chebyshev)


def poly_filter(
    S: Matrix, theta: Shaped[ArrayLike, "*bank terms"], f: Shaped[ArrayLike, "n *signals"]
) -> Inexact[Array, "..."]:
    """Return the sum over k = 0..K of theta_k S^k f, for any shift S, directed or not.

    Shapes are those of `cheb_filter`, which is far better conditioned at high orders.

    Examples:
        >>> S = gsp.from_edges([0, 1], [1, 2], directed=True)
        >>> gsp.poly_filter(S, jnp.array([1, 2, 3]), jnp.array([0, 0, 1])).tolist()
        [3.0, 2.0, 1.0]

    References:
        Sandryhaila and Moura, Discrete signal processing on graphs, 2013.
    """
    M = as_operator(S, "S")
    return _filter(M, _as_theta(theta), as_signal(f, M.num_nodes), basis=monomial)


def cheb_basis(
    L_scaled: Matrix, f: Shaped[ArrayLike, "n *signals"], order: int
) -> Inexact[Array, "terms n *signals"]:
    """Return the stack of T_k(L_scaled) f for k = 0..order.

    Examples:
        >>> gsp.cheb_basis(np.array([[0.5]]), jnp.ones(1), 2).tolist()
        [[1.0], [0.5], [-0.5]]
    """
    M = as_operator(L_scaled, "L_scaled")
    return _cheb_basis(M, as_signal(f, M.num_nodes), order=as_count(order, "order"))


def run_bank(
    M: Operator, basis: Callable[[int], Basis], theta: Array, f: Array, *, per_graph: bool = False
) -> Array:
    """Filter with `theta` of shape `(*bank, terms)`, or `(*bank, graphs, terms)` if `per_graph`."""
    P, flat = bank_operands(M, basis, theta, f.dtype, per_graph=per_graph)
    bank = theta.shape[: -2 if per_graph else -1]
    return like_signal(analyse(P, flat, f.astype(flat.dtype)).reshape(bank + f.shape), f)


def bank_operands(
    M: Operator, basis: Callable[[int], Basis], theta: Array, signal_dtype: Any, *, per_graph: bool
) -> tuple[Polynomials, Array]:
    """Turn `run_bank`'s arguments into those of `analyse` and `synthesise`, in the filter's dtype."""
    dtype = filter_dtype(M.dtype, signal_dtype, theta.dtype)
    split = -2 if per_graph else -1
    theta = jnp.moveaxis(theta.reshape(math.prod(theta.shape[:split]), *theta.shape[split:]), -1, 0)
    return Polynomials(M.astype(dtype), basis(len(theta) - 1), () if per_graph else None), theta.astype(dtype)


def _as_theta(theta: Any) -> Any:
    if callable(theta):
        raise TypeError("theta must be coefficients. For a kernel, use apply_filter or cheb_coefficients.")
    theta = as_array(theta, "theta")
    if theta.ndim == 0 or theta.shape[-1] == 0:
        raise ValueError(
            f"theta has shape {theta.shape}, but its last axis must hold order + 1 coefficients."
        )
    return theta


@checked
def _filter(
    M: Operator, theta: Array, f: Array, *, basis: Callable[[int], Basis]
) -> tuple[Array, list[Fault]]:
    return run_bank(M, basis, theta, f), [faults.nonfinite(M)]


@checked
def _cheb_basis(M: Operator, f: Array, *, order: int) -> tuple[Array, list[Fault]]:
    M = M.astype(float_dtype(M.dtype, f.dtype))
    x = M.inward(jnp.asarray(f, M.dtype))
    _, stack = forward(M, chebyshev(order), x, lambda _, term, __: (None, M.outward(term)), None, None)
    return like_signal(stack, f), [faults.nonfinite(M)]
