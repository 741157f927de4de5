"""The matrices that have a real spectrum."""

import math

from jaxtyping import Array, Float

from gsp_jax.operators import Fault, Operator, faults
from gsp_jax.operators.base import ROUNDING_ULPS


def hermitian_form(L: Operator, subject: str) -> tuple[Operator, Float[Array, " n"] | None, list[Fault]]:
    """Return a Hermitian S = diag(b) L diag(1/b), the vector b or None for ones, and the faults.

    Such a form is found for a Hermitian L and for the random-walk Laplacian of an undirected graph.
    b is held constant under differentiation, so S has the eigenvalues of L to every order.
    """
    balance = L.balance()
    if balance is None:
        S, ulps = L, float(ROUNDING_ULPS)
    else:
        # Rounding in b builds up along paths.
        S, ulps = L.scale_nodes(balance, 1 / balance), ROUNDING_ULPS + 4 * math.sqrt(L.num_nodes)
    return S, balance, [faults.nonfinite(L), faults.asymmetric(S.asymmetric(ulps), subject)]
