"""What a kernel is: any elementwise function of the eigenvalues."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Inexact

from gsp_jax.operators.numerics import filter_dtype, float_dtype

KernelLike: TypeAlias = Callable[[Array], ArrayLike] | Sequence[Callable[[Array], ArrayLike]]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class Kernel:
    """`response(eigenvalues, *parameters)` as a pytree, so it can be an argument of `jit` or `grad`.

    `response` is a pure function of JAX arrays. It gets the eigenvalues along one axis, and returns
    that axis last.
    """

    response: Callable[..., Array] = dataclasses.field(metadata={"static": True})
    parameters: tuple[Any, ...] = ()

    def __call__(self, eigenvalues: Float[ArrayLike, "*shape"]) -> Inexact[Array, "..."]:
        """Return the response, of shape `(*bank, *eigenvalues.shape)`."""
        return _respond(self, jnp.asarray(eigenvalues))

    def __repr__(self) -> str:
        return f"{self.response.__name__.lstrip('_')}({', '.join(map(str, self.parameters))})"


@jax.jit
def _respond(kernel: Kernel, eigenvalues: Array) -> Array:
    points = eigenvalues.astype(float_dtype(eigenvalues.dtype)).ravel()
    parameters = jax.tree.map(
        lambda p: jnp.asarray(p, filter_dtype(points.dtype, points.dtype, jnp.result_type(p))),
        kernel.parameters,
    )
    values = kernel.response(points, *parameters)
    return values.reshape(values.shape[:-1] + eigenvalues.shape)


def evaluate(kernel: KernelLike, points: Float[Array, " n"]) -> Inexact[Array, "*bank n"]:
    """Return a kernel's values as floats. A list of kernels is a bank."""
    if isinstance(kernel, list | tuple) and kernel and all(map(callable, kernel)):
        return jnp.stack([evaluate(member, points) for member in kernel])
    if not callable(kernel):
        raise TypeError(
            f"kernel must be a function of the eigenvalues or a list of them, not {type(kernel).__name__}. "
            "For coefficients, use cheb_filter."
        )
    values = jnp.asarray(kernel(points))
    if values.ndim and values.shape[-1] != len(points):
        raise ValueError(
            f"The kernel maps shape {points.shape} to {values.shape}. It must work elementwise, with "
            "a bank's axes first."
        )
    values = values.astype(float_dtype(values.dtype, points.dtype))
    return values if values.ndim else jnp.full(points.shape, values)
