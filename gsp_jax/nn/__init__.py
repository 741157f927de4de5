"""Flax NNX layers. Each is called `layer(A, x)` with the raw adjacency matrix."""

from gsp_jax.nn.conv import ChebConv, GCNConv
from gsp_jax.nn.dropout import Dropout

__all__ = ["ChebConv", "Dropout", "GCNConv"]
