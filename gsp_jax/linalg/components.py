"""Connected components under a trace."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int32

from gsp_jax.operators import Operator
from gsp_jax.operators.numerics import take

_MAX_NODES = 1 << 24


def component_roots(M: Operator) -> Int32[Array, " n"]:
    """Return for each node the highest node of its component. A zero entry is no link.

    Trees hook on to their highest neighbours and halve their depth, so a long path takes few rounds.
    """
    if M.num_nodes > _MAX_NODES:
        raise ValueError(f"Components are found for up to {_MAX_NODES:,} nodes, not {M.num_nodes:,}.")
    # Node numbers pass through the operator as floats, which is the reason for the limit.
    links = jax.lax.stop_gradient(M).map_links(
        lambda a, b: ((a != 0) | (b != 0)).astype(jnp.float32), hermitian=True
    )

    def merge(carry: Any) -> Any:
        parents = carry[0]
        above = take(parents, parents)
        seen = links.scale_nodes(jnp.ones(M.num_nodes, jnp.float32), above.astype(jnp.float32))
        highest = jnp.maximum(seen.row_maxima().astype(jnp.int32), above)
        merged = highest.at[parents].max(highest)
        return merged, (merged != parents).any()

    return jax.lax.while_loop(
        lambda carry: carry[1], merge, (jnp.arange(M.num_nodes, dtype=jnp.int32), True)
    )[0]
