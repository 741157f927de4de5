"""The families of polynomials in which a filter's coefficients can be given.

Each is defined on [-1, 1]. All but the powers filter through a change to Chebyshev coefficients,
so they cost the same, are as stable, and differentiate their own parameters without a product.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Literal, TypeAlias, get_args

import jax
import jax.numpy as jnp
import numpy as np
import scipy.special
from jaxtyping import Array, ArrayLike, Float, Inexact

from gsp_jax.linalg.recurrence import Basis, chebyshev, forward, monomial
from gsp_jax.operators import Fault, Operator
from gsp_jax.operators.dense import DenseOperator
from gsp_jax.operators.numerics import as_array, contract


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class Jacobi:
    """The Jacobi polynomials, orthogonal under the weight (1 - x)^a (1 + x)^b, as a `basis=`.

    They are scaled as in SciPy. `a` and `b` must exceed -1, and are differentiable. The default
    gives the Legendre polynomials.

    Examples:
        >>> float(gsp.poly_response([0, 0, 1], 1.0, basis=gsp.Jacobi(2, 0)).round(4))
        6.0

    References:
        Wang and Zhang, How powerful are spectral graph neural networks, ICML 2022.
    """

    a: Float[ArrayLike, ""] = 0.0
    b: Float[ArrayLike, ""] = 0.0


Name: TypeAlias = Literal["monomial", "chebyshev", "interpolation", "bernstein"]
BasisLike: TypeAlias = Name | Jacobi


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class Family:
    """A checked `basis=` argument, as a pytree. Its methods belong in compiled cores."""

    name: str = dataclasses.field(metadata={"static": True})
    exponents: tuple[Any, ...] = ()

    def faults(self) -> list[Fault]:
        """Return what may be wrong with the parameters."""
        message = "The Jacobi parameters must be finite and above -1, but one is {:g}."
        return [Fault(~(jnp.isfinite(p) & (p > -1)), message, p) for p in self.exponents]

    def recurrence(self, order: int) -> Basis:
        """Return the recurrence that filters run on."""
        return monomial(order) if self.name == "monomial" else chebyshev(order)

    def convert(self, theta: Inexact[Array, "*bank terms"]) -> Inexact[Array, "*bank terms"]:
        """Return the same polynomials' coefficients for `recurrence`."""
        if self.name in ("monomial", "chebyshev"):
            return theta
        change = self._in_chebyshev(theta.shape[-1] - 1, theta.real.dtype)
        return contract("...j,jk->...k", theta, change)

    def terms(
        self, M: Operator, x: Array, order: int, finish: Callable[[Array], Array] = lambda term: term
    ) -> Inexact[Array, "terms n ..."]:
        """Stack a linear `finish` of each P_k(M) x, for an x in the operator's order and dtype."""
        real = x.real.dtype
        basis = _jacobi(order, real, *self.exponents) if self.name == "jacobi" else self.recurrence(order)
        _, stack = forward(M, basis, x, lambda _, term, __: (None, finish(term)), None, None)
        if self.name in ("interpolation", "bernstein"):
            return contract("jk,k...->j...", self._in_chebyshev(order, real), stack)
        return stack

    def _in_chebyshev(self, order: int, dtype: np.dtype) -> Float[Array, "terms terms"]:
        """Return each polynomial's Chebyshev coefficients as a row."""
        if self.name != "jacobi":
            return jnp.asarray(_by_interpolation(self.name, order), dtype)
        # x T_k = (T_(k+1) + T_|k-1|) / 2, so the recurrence can run on coefficients.
        times_x = (np.eye(order + 1, k=1) + np.eye(order + 1, k=-1)) / 2
        times_x[:, 0] *= 2
        one = jnp.zeros(order + 1, dtype).at[0].set(1)
        return self.terms(DenseOperator(jnp.asarray(times_x, dtype)), one, order)


def as_family(basis: Any) -> Family:
    """Check a `basis=` argument."""
    if isinstance(basis, Jacobi):
        exponents = as_array(basis.a, "a"), as_array(basis.b, "b")
        if any(p.shape != () or jnp.iscomplexobj(p) for p in exponents):
            raise ValueError(f"Jacobi takes two real numbers, not {basis.a!r} and {basis.b!r}.")
        return Family("jacobi", exponents)
    if not (isinstance(basis, str) and basis in get_args(Name)):
        names = ", ".join(f'"{name}"' for name in get_args(Name))
        raise ValueError(f"basis must be {names} or Jacobi(a, b), not {basis!r}.")
    return Family(basis)


def _jacobi(order: int, dtype: np.dtype, a: Array, b: Array) -> Basis:
    a, b = a.astype(dtype), b.astype(dtype)
    # The general step divides by zero at degree 1 if a + b is 0 or -1.
    k = jnp.arange(2, order + 1, dtype=dtype)
    m = 2 * k + a + b
    scale = 2 * k * (k + a + b) * (m - 2)
    first = (a + b + 2) / 2, (a - b) / 2, jnp.zeros_like(a)
    later = (m - 1) * m * (m - 2), (m - 1) * (a - b) * (a + b), 2 * (k + a - 1) * (k + b - 1) * m
    return Basis(*(jnp.append(one, rest / scale)[:order] for one, rest in zip(first, later, strict=True)))


@functools.lru_cache(maxsize=32)
def _by_interpolation(name: str, order: int) -> np.ndarray:
    """Interpolate a family in float64 at the zeros of T_(order + 1), taken in ascending order."""
    k = np.arange(order + 1)
    angles = np.pi * (k[::-1] + 0.5) / (order + 1)
    cardinal = np.cos(angles[:, None] * k) * np.where(k == 0, 1, 2) / (order + 1)
    if name == "interpolation":
        return cardinal
    # In logarithms, since the binomial coefficients overflow.
    log_binomial = -np.log(order + 1) - scipy.special.betaln(k + 1, order - k + 1)
    powers = np.outer(k, np.log(np.cos(angles / 2))) + np.outer(order - k, np.log(np.sin(angles / 2)))
    return np.exp(log_binomial[:, None] + 2 * powers) @ cardinal
