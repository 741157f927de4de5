"""New kernels from given ones. From `Kernel`s they make a `Kernel`, and otherwise a plain function."""

from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from gsp_jax.filters.kernel import KernelLike, evaluate
from gsp_jax.kernels.build import POSITIVE, Parameter, derive

# A sum of squares may pass its bound by this share, which covers rounding and `frame_bounds`' grid.
_SLACK = 1e-5


def stack(*kernels: KernelLike) -> Callable[[Array], Array]:
    """Return one bank with the filters of all the given kernels and banks, along one axis.

    Examples:
        >>> gsp.kernels.stack(gsp.kernels.heat(1.0), gsp.kernels.meyer(2.0, 3))(jnp.zeros(7)).shape
        (5, 7)
    """
    if not kernels:
        raise ValueError("stack needs at least one kernel.")
    return derive(_stack, list(kernels))


def select(bank: KernelLike, index: int | slice | Sequence[int]) -> Callable[[Array], Array]:
    """Return the filters at an index, a slice or a list of indices of a bank's first axis."""
    shape = evaluate(bank, jnp.zeros(1)).shape[:-1]
    if not shape:
        raise ValueError("select needs a bank, but this is a single kernel.")
    try:
        chosen = np.arange(shape[0])[index if isinstance(index, slice) else np.asarray(index)]
    except (IndexError, TypeError) as error:
        raise ValueError(
            f"index is {index!r}, but the bank has {shape[0]} filters along its first axis. "
            f"Use integers from {-shape[0]} to {shape[0] - 1}."
        ) from error
    return derive(_select, [bank], index=tuple(chosen.ravel().tolist()), shape=chosen.shape)


def shifted(kernel: KernelLike, centers: Float[ArrayLike, "*centers"]) -> Callable[[Array], Array]:
    """Return the bank g(lambda - c), with the axes of `centers` after the kernel's own.

    Shifting a window to each eigenvalue gives a Gabor bank.
    """
    return derive(_shifted, [kernel], Parameter("centers", centers))


def energy(bank: KernelLike) -> Callable[[Array], Array]:
    """Return the kernel G, the sum of |g|^2 over a bank. Synthesis after analysis is G(L)."""
    return derive(_energy, [bank])


def dual(bank: KernelLike) -> Callable[[Array], Array]:
    """Return the canonical dual g / G, with which `synthesize` undoes the bank. It is NaN where G is 0."""
    return derive(_dual, [bank])


def complement(bank: KernelLike, bound: Float[ArrayLike, ""]) -> Callable[[Array], Array]:
    """Return the kernel sqrt(bound - G), which makes a bank tight when stacked on it.

    It is NaN where G is above `bound`, which must therefore be `frame_bounds(...).upper` at least.
    """
    return derive(_complement, [bank], Parameter("bound", bound, POSITIVE, scalar=True))


def _stack(x: Array, *kernels: Any) -> Array:
    values = [evaluate(kernel, x) for kernel in kernels]
    return jnp.concatenate([y.reshape(int(np.prod(y.shape[:-1])), len(x)) for y in values])


def _select(x: Array, bank: Any, *, index: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    return evaluate(bank, x)[np.array(index, int).reshape(shape)]


def _shifted(x: Array, kernel: Any, centers: Array) -> Array:
    points = x - centers[..., None]
    values = evaluate(kernel, points.ravel())
    return values.reshape(values.shape[:-1] + points.shape)


def _energy(x: Array, bank: Any) -> Array:
    values = evaluate(bank, x)
    return (values * values.conj()).real.sum(range(values.ndim - 1))


def _dual(x: Array, bank: Any) -> Array:
    return evaluate(bank, x) / _energy(x, bank)


def _complement(x: Array, bank: Any, bound: Array) -> Array:
    rest = bound - _energy(x, bank)
    touches = (rest <= 0) & (rest >= -_SLACK * bound)
    return jnp.where(touches, 0, jnp.sqrt(jnp.where(touches, 1, rest)))
