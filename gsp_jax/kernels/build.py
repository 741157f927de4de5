"""Making a `Kernel` from a formula and checked parameters.

Constructors only store their arguments. Arithmetic on them would be traced inside `jit`, and hide
from the choice of an order a value that the caller gave as a constant.
"""

import dataclasses
import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from gsp_jax.filters.kernel import Kernel, KernelLike, evaluate
from gsp_jax.operators.numerics import as_array, concrete


class Domain(NamedTuple):
    """The values that a parameter may take, in words and as a test."""

    words: str
    contains: Callable[[Any], Any]


REAL = Domain("real", lambda value: abs(value) < np.inf)
NOT_NEGATIVE = Domain("at least 0", lambda value: value >= 0)
POSITIVE = Domain("above 0", lambda value: value > 0)


class Parameter(NamedTuple):
    """An argument of a constructor. Arrays make a bank unless `scalar` is set."""

    name: str
    value: Any
    domain: Domain = REAL
    scalar: bool = False


@dataclasses.dataclass(frozen=True)
class Response:
    """A formula with its static options. Equal ones share compiled code and chosen orders."""

    formula: Callable[..., Array]
    domains: tuple[Domain | None, ...]
    options: tuple[tuple[str, Any], ...]

    @property
    def __name__(self) -> str:
        return self.formula.__name__

    def __call__(self, x: Array, *arguments: Any) -> Array:
        """Evaluate the formula, or give NaN if a trace has let a parameter out of its domain."""
        pairs = zip(self.domains, arguments, strict=True)
        inside = [domain.contains(value).all() for domain, value in pairs if domain is not None]
        valid = functools.reduce(operator.and_, inside, True)
        values = self.formula(x, *arguments, **dict(self.options))
        return values * jnp.where(valid, 1, jnp.nan).astype(x.dtype)


def build(formula: Callable[..., Array], *parameters: Parameter, **options: Any) -> Kernel:
    """Return the kernel `formula(x, *parameters, **options)`."""
    response = Response(formula, tuple(p.domain for p in parameters), tuple(options.items()))
    return Kernel(response, _checked(parameters))


def derive(
    formula: Callable[..., Array], sources: list[KernelLike], *parameters: Parameter, **options: Any
) -> Callable[[Array], Array]:
    """Return `formula(x, *sources, *parameters, **options)`, as a `Kernel` if the sources are."""
    kernels = [
        derive(_listed, list(source)) if isinstance(source, list | tuple) and source else source
        for source in sources
    ]
    if wrong := [kernel for kernel in kernels if not callable(kernel)]:
        raise TypeError(f"A kernel is a function of the eigenvalues or a list of them, not {wrong[0]!r}.")
    domains = (None,) * len(kernels) + tuple(p.domain for p in parameters)
    response, values = Response(formula, domains, tuple(options.items())), _checked(parameters)
    if all(isinstance(kernel, Kernel) for kernel in kernels):
        return Kernel(response, (*kernels, *values))

    # A plain function may close over traced values, so it must stay out of every cache.
    def derived(eigenvalues: Any) -> Array:
        x = jnp.ravel(jnp.asarray(eigenvalues)) * 1.0
        y = response(x, *kernels, *(jnp.asarray(value, x.dtype) for value in values))
        return y.reshape(y.shape[:-1] + jnp.shape(eigenvalues))

    return derived


def top(lmax: Any) -> Parameter:
    """The end of the interval that a bank covers."""
    return Parameter("lmax", lmax, POSITIVE, scalar=True)


def clamp(x: Array, low: Any, high: Any) -> Array:
    """Clip, keeping the whole slope at both ends, where `jnp.clip` would halve it."""
    return jnp.where(x < low, low, jnp.where(x > high, high, x))


def _listed(x: Array, *kernels: Any) -> Array:
    return evaluate(kernels, x)


def _checked(parameters: tuple[Parameter, ...]) -> tuple[Any, ...]:
    values = tuple(as_array(p.value, p.name) for p in parameters)
    for (name, _, domain, scalar), value in zip(parameters, values, strict=True):
        if scalar and value.shape:
            raise ValueError(f"{name} must be one number, but has shape {value.shape}. Use vmap for several.")
        known = concrete(value)
        if jnp.iscomplexobj(value) or (known is not None and not np.isfinite(known).all()):
            raise ValueError(f"{name} must be real and finite, not {known}.")
        if known is not None and not np.all(domain.contains(known)):
            raise ValueError(f"{name} must be {domain.words}, not {known}.")
    try:
        np.broadcast_shapes(*(value.shape for value in values))
    except ValueError:
        shapes = ", ".join(f"{p.name} {value.shape}" for p, value in zip(parameters, values, strict=True))
        raise ValueError(f"The parameters do not broadcast to one bank: {shapes}.") from None
    return values
