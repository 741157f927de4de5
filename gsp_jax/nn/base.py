"""What the layers have in common."""

from typing import Any

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array

from gsp_jax.operators.arguments import as_count


def glorot(key: Array, shape: tuple[int, ...], dtype: Any = jnp.float32) -> Array:
    """Draw each matrix of a stack from Glorot's uniform distribution."""
    return nnx.initializers.glorot_uniform(batch_axis=tuple(range(len(shape) - 2)))(key, shape, dtype)


class KernelLayer(nnx.Module):
    """A layer with a `kernel` of shape `(*stack, in_features, out_features)` and a `bias`."""

    def __init__(
        self,
        stack: tuple[int, ...],
        in_features: int,
        out_features: int,
        *,
        use_bias: bool,
        dtype: Any,
        param_dtype: Any,
        kernel_init: nnx.Initializer,
        bias_init: nnx.Initializer,
        rngs: nnx.Rngs,
    ) -> None:
        self.in_features = as_count(in_features, "in_features", 1)
        self.out_features = as_count(out_features, "out_features", 1)
        self.dtype = dtype
        shape = (*stack, self.in_features, self.out_features)
        self.kernel = nnx.Param(kernel_init(rngs.params(), shape, param_dtype))
        self.bias = nnx.Param(bias_init(rngs.params(), shape[-1:], param_dtype)) if use_bias else None

    def _cast(self, x: Any) -> Any:
        return x if self.dtype is None else x.astype(self.dtype)

    def _add_bias(self, y: Array) -> Array:
        return y if self.bias is None else y + self.bias[...].astype(y.dtype)
