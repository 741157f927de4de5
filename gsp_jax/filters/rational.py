"""Rational (ARMA) filters."""

import math

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Inexact, Shaped

from gsp_jax.filters.bases import BasisLike, Family, as_family
from gsp_jax.filters.polynomial import as_theta, run_bank
from gsp_jax.linalg.hermitian import hermitian_form
from gsp_jax.linalg.recurrence import clenshaw
from gsp_jax.linalg.solvers import solve
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked
from gsp_jax.operators.arguments import as_tolerance
from gsp_jax.operators.numerics import epsilon, float_dtype, like_signal, per_node


def arma_filter(
    S: Matrix,
    numerator: Shaped[ArrayLike, "*bank p"],
    denominator: Float[ArrayLike, " q"],
    f: Shaped[ArrayLike, "n *signals"],
    *,
    basis: BasisLike = "monomial",
    tol: float | None = None,
) -> Inexact[Array, "..."]:
    """Return b(S) a(S)^-1 f, of shape `(*bank, *f.shape)`, for polynomials b and a.

    It solves by conjugate gradients and differentiates implicitly, so it needs no order, even where
    the coefficients are traced. Each iteration costs one product for each degree of a.

    Args:
        S: a Hermitian matrix, or the random-walk Laplacian of an undirected graph.
        numerator: the coefficients of b, lowest degree first. A bank shares one solve.
        denominator: those of a, which must be positive at the eigenvalues of S.
        f: signals, nodes first.
        basis: that of both polynomials; see `poly_filter`.
        tol: the largest error, relative to max|b / a| times the signal's norm; by default 1e-4 in
            float32 and 1e-10 in float64.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1], [1, 2]))
        >>> y = gsp.arma_filter(L, [1], [1, 1], jnp.array([1, 0, 0]))  # 1 / (1 + lambda)
        >>> [round(value, 4) for value in y.tolist()]
        [0.625, 0.25, 0.125]

    References:
        Liu, Isufi and Leus, Filter design for autoregressive moving average graph filters, 2019.
    """
    M = as_operator(S, "S")
    b, a, f = (
        as_theta(numerator, "numerator"),
        as_theta(denominator, "denominator"),
        as_signal(f, M.num_nodes),
    )
    if a.ndim != 1 or jnp.iscomplexobj(a):
        raise ValueError(
            f"denominator must be one real polynomial, not {a.dtype} of shape {a.shape}. vmap for several."
        )
    default = 1e-4 if epsilon(float_dtype(M.dtype, f.dtype)) > 1e-10 else 1e-10
    return _arma(M, as_family(basis), b, a, f, tol=default if tol is None else as_tolerance(tol))


@checked
def _arma(
    M: Operator, family: Family, b: Array, a: Array, f: Array, *, tol: float
) -> tuple[Array, list[Fault]]:
    M = M.astype(float_dtype(M.dtype, f.dtype))
    S, balance, found = hermitian_form(M, "arma_filter")
    real = jnp.finfo(M.dtype).dtype
    a, b = family.convert(a.astype(real)), family.convert(b.astype(float_dtype(b.dtype, real)))

    def denominator(x: Array) -> Array:
        return clenshaw(S, family.recurrence(len(a) - 1), lambda coefficient: coefficient * x, a)

    x = M.inward(f.astype(M.dtype).reshape(len(f), math.prod(f.shape[1:])))
    scale = 1 if balance is None else per_node(balance, x)
    solution = solve(S, denominator, scale * x, tol=tol)
    # With the numerator last, the error is the filter itself applied to the residual.
    y = run_bank(M, family.recurrence, b, M.outward(solution.x / scale).reshape(f.shape))
    message = (
        f"arma_filter did not reach tol={tol:g}. The denominator must be positive at every eigenvalue. "
        "If it is, raise tol or use float64 (jax_enable_x64)."
    )
    found += [*family.faults(), Fault(~jnp.isfinite(f), "f has NaN or infinite entries.")]
    return like_signal(y, f), [*found, Fault(~solution.converged, message)]
