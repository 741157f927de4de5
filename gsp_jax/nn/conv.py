"""ChebNet's and GCN's layers."""

from typing import Any

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Inexact

from gsp_jax.filters.convolution import Features, cheb_conv, gcn_conv
from gsp_jax.nn.base import KernelLayer, glorot
from gsp_jax.operators import Matrix
from gsp_jax.operators.arguments import as_count
from gsp_jax.spectral.laplacians import Kind, require_kind, scaled_laplacian


class ChebConv(KernelLayer):
    """The sum over k = 0..order of T_k(2 L / lmax - I) x W_k, plus a bias.

    Args:
        in_features: channels in.
        out_features: channels out.
        order: the degree, or number of hops. PyG's `K` is `order + 1`.
        kind: the Laplacian. lmax is 2 for those that are normalised, else each graph's
            `spectral_bound`. Only the magnetic kinds, whose output is complex, take a directed graph.
        use_bias: whether to add a bias.
        dtype: the dtype to cast the features to; by default they stay as they are.
        param_dtype: the dtype of the parameters.
        kernel_init: initialises `kernel`, of shape `(order + 1, in_features, out_features)`.
        bias_init: initialises `bias`.
        rngs: the source of the initial values.

    Examples:
        >>> layer = gsp.nn.ChebConv(8, 2, order=3, rngs=nnx.Rngs(0))
        >>> layer(gsp.from_edges([0, 1], [1, 2]), jnp.ones((3, 8))).shape
        (3, 2)
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        order: int,
        *,
        kind: Kind = "normalized",
        use_bias: bool = True,
        dtype: Any = None,
        param_dtype: Any = jnp.float32,
        kernel_init: nnx.Initializer = glorot,
        bias_init: nnx.Initializer = nnx.initializers.zeros,
        rngs: nnx.Rngs,
    ) -> None:
        require_kind(kind)
        self.order, self.kind = as_count(order, "order"), kind
        super().__init__(
            (self.order + 1,),
            in_features,
            out_features,
            use_bias=use_bias,
            dtype=dtype,
            param_dtype=param_dtype,
            kernel_init=kernel_init,
            bias_init=bias_init,
            rngs=rngs,
        )

    def __call__(self, A: Matrix, x: Features) -> Inexact[Array, "n ... out_features"]:
        """Filter dense or sparse features `x` on the graph with adjacency `A`."""
        L_scaled = scaled_laplacian(A, self.kind, "ChebConv")
        return self._add_bias(cheb_conv(L_scaled, self.kernel[...], self._cast(x)))


class GCNConv(KernelLayer):
    """(D + I)^-1/2 (A + I) (D + I)^-1/2 x W, plus a bias.

    On a directed graph, features move from senders to receivers and D holds the in-degrees. The
    arguments are those of `ChebConv`; `kernel` has shape `(in_features, out_features)`.

    Examples:
        >>> layer = gsp.nn.GCNConv(8, 2, rngs=nnx.Rngs(0))
        >>> layer(gsp.from_edges([0, 1], [1, 2]), jnp.ones((3, 8))).shape
        (3, 2)
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        *,
        use_bias: bool = True,
        dtype: Any = None,
        param_dtype: Any = jnp.float32,
        kernel_init: nnx.Initializer = glorot,
        bias_init: nnx.Initializer = nnx.initializers.zeros,
        rngs: nnx.Rngs,
    ) -> None:
        super().__init__(
            (),
            in_features,
            out_features,
            use_bias=use_bias,
            dtype=dtype,
            param_dtype=param_dtype,
            kernel_init=kernel_init,
            bias_init=bias_init,
            rngs=rngs,
        )

    def __call__(self, A: Matrix, x: Features) -> Inexact[Array, "n ... out_features"]:
        """Filter dense or sparse features `x` on the graph with adjacency `A`."""
        return self._add_bias(gcn_conv(A, self.kernel[...], self._cast(x)))
