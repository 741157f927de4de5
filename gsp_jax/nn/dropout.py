"""Dropout for sparse features."""

from typing import Any

from flax import nnx

from gsp_jax.operators import SparseMatrix


class Dropout(nnx.Dropout):
    """Flax's dropout, which also takes a `SparseMatrix` and then drops its `weights`.

    An undirected matrix loses (i, j) and (j, i) together, so on an adjacency this drops edges.

    Examples:
        >>> x = gsp.as_sparse(np.ones((3, 8)))
        >>> gsp.nn.Dropout(0.5, rngs=nnx.Rngs(0))(x).shape
        (3, 8)
    """

    def __call__(self, inputs: Any, **options: Any) -> Any:
        """Return `inputs` with entries dropped, in the same form."""
        if not isinstance(inputs, SparseMatrix):
            return super().__call__(inputs, **options)
        weights = inputs.weights
        kept = super().__call__(weights, **options)
        return inputs if kept is weights else inputs.with_weights(kept)
