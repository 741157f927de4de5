"""Polynomial filters with given coefficients."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Inexact, Shaped

from gsp_jax.filters.bases import BasisLike, Family, as_family
from gsp_jax.filters.channels import run_channels
from gsp_jax.filters.expansion import Polynomials, analyse
from gsp_jax.linalg.recurrence import Basis
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked, faults
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.dense import DenseOperator
from gsp_jax.operators.numerics import as_array, contract, filter_dtype, float_dtype, like_signal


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
    return _filter(M, Family("chebyshev"), as_theta(theta), as_signal(f, M.num_nodes))


def poly_filter(
    S: Matrix,
    theta: Shaped[ArrayLike, "*bank terms"],
    f: Shaped[ArrayLike, "n *signals"],
    *,
    basis: BasisLike = "monomial",
    per_channel: bool = False,
) -> Inexact[Array, "..."]:
    """Return the sum over k = 0..K of theta_k P_k(S) f, with K products. By default P_k(S) is S^k.

    Args:
        S: any shift, directed or not. The bases other than the powers suit a spectrum in [-1, 1];
            see `rescale`.
        theta: K + 1 coefficients. Leading axes are a bank.
        f: signals, nodes first.
        basis: `"monomial"`; `"chebyshev"`; `"interpolation"`, where theta holds the response at
            the zeros of T_(K+1), ascending; `"bernstein"`, where P_k(x) is
            C(K, k) ((1 + x) / 2)^k ((1 - x) / 2)^(K - k); or `Jacobi(a, b)`.
        per_channel: whether theta is `(channels, K + 1)`, one filter for each entry of f's last axis.

    Returns:
        An array of shape `(*bank, *f.shape)`, or of f's own shape if `per_channel`.

    Examples:
        >>> S = gsp.from_edges([0, 1], [1, 2], directed=True)
        >>> gsp.poly_filter(S, jnp.array([1, 2, 3]), jnp.array([0, 0, 1])).tolist()
        [3.0, 2.0, 1.0]

    References:
        Sandryhaila and Moura, Discrete signal processing on graphs, 2013. He, Wei, Huang and Xu,
        BernNet, NeurIPS 2021. He, Wei and Wen, Convolutional neural networks on graphs with
        Chebyshev approximation, revisited, NeurIPS 2022.
    """
    M = as_operator(S, "S")
    family, theta, f = as_family(basis), as_theta(theta), as_signal(f, M.num_nodes)
    if per_channel and (f.ndim < 2 or theta.shape[:-1] != f.shape[-1:]):
        raise ValueError(
            "per_channel needs theta of shape (channels, order + 1) and f of shape (nodes, ..., "
            f"channels), not {theta.shape} and {f.shape}."
        )
    return _filter(M, family, theta, f, per_channel=bool(per_channel))


def poly_basis(
    S: Matrix, f: Shaped[ArrayLike, "n *signals"], order: int, *, basis: BasisLike = "monomial"
) -> Inexact[Array, "terms n *signals"]:
    """Return the stack of P_k(S) f for k = 0..order, which `poly_filter` weighs by theta.

    Examples:
        >>> gsp.poly_basis(np.zeros((1, 1)), jnp.full(1, 4.0), 2, basis="bernstein").round(4).tolist()
        [[1.0], [2.0], [1.0]]
    """
    M = as_operator(S, "S")
    return _basis(M, as_family(basis), as_signal(f, M.num_nodes), order=as_count(order, "order"))


def poly_response(
    theta: Shaped[ArrayLike, "*bank terms"], x: Shaped[ArrayLike, "*points"], *, basis: BasisLike = "monomial"
) -> Inexact[Array, "..."]:
    """Return the sum of theta_k P_k(x), of shape `(*bank, *x.shape)`.

    It is what `poly_filter` does to an eigenvector of S with eigenvalue x. If S is
    `rescale(L, lmax)`, the Laplacian's eigenvalue lambda lies at x = 2 lambda / lmax - 1.

    Examples:
        >>> gsp.poly_response([1, 0, 2], [-1, 0, 3]).tolist()
        [3.0, 1.0, 19.0]
    """
    return _response(as_family(basis), as_theta(theta), as_array(x, "x"))


def cheb_basis(
    L_scaled: Matrix, f: Shaped[ArrayLike, "n *signals"], order: int
) -> Inexact[Array, "terms n *signals"]:
    """Return the stack of T_k(L_scaled) f for k = 0..order.

    Examples:
        >>> gsp.cheb_basis(np.array([[0.5]]), jnp.ones(1), 2).tolist()
        [[1.0], [0.5], [-0.5]]
    """
    M = as_operator(L_scaled, "L_scaled")
    return _basis(M, Family("chebyshev"), as_signal(f, M.num_nodes), order=as_count(order, "order"))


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


def as_theta(theta: Any, name: str = "theta") -> Any:
    """Check an array of coefficients."""
    if callable(theta):
        raise TypeError(f"{name} must be coefficients. For a kernel, use apply_filter or cheb_coefficients.")
    theta = as_array(theta, name)
    if theta.ndim == 0 or theta.shape[-1] == 0:
        raise ValueError(
            f"{name} has shape {theta.shape}, but its last axis must hold order + 1 coefficients."
        )
    return theta


@checked
def _filter(
    M: Operator, family: Family, theta: Array, f: Array, *, per_channel: bool = False
) -> tuple[Array, list[Fault]]:
    dtype = filter_dtype(M.dtype, f.dtype, theta.dtype)
    theta, found = family.convert(theta.astype(dtype)), [faults.nonfinite(M), *family.faults()]
    if not per_channel:
        return run_bank(M, family.recurrence, theta, f), found
    y = run_channels(M.astype(dtype), family.recurrence(theta.shape[-1] - 1), theta, f.astype(dtype))
    return like_signal(y, f), found


@checked
def _basis(M: Operator, family: Family, f: Array, *, order: int) -> tuple[Array, list[Fault]]:
    M = M.astype(float_dtype(M.dtype, f.dtype))
    stack = family.terms(M, M.inward(jnp.asarray(f, M.dtype)), order, M.outward)
    return like_signal(stack, f), [faults.nonfinite(M), *family.faults()]


@checked
def _response(family: Family, theta: Array, x: Array) -> tuple[Array, list[Fault]]:
    dtype = float_dtype(theta.dtype, x.dtype)

    def terms(point: Array) -> Array:
        return family.terms(DenseOperator(point[None, None]), jnp.ones(1, dtype), theta.shape[-1] - 1)[:, 0]

    values = contract("...k,pk->...p", theta.astype(dtype), jax.vmap(terms)(x.astype(dtype).ravel()))
    return values.reshape(theta.shape[:-1] + x.shape), family.faults()
