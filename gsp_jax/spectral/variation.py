"""How much a signal varies over a graph."""

import jax
from jaxtyping import Array, ArrayLike, Float, Shaped

from gsp_jax.linalg.differences import exact_row_sums
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked, faults
from gsp_jax.operators.numerics import divide_or_zero, float_dtype, per_node


def smoothness(L: Matrix, f: Shaped[ArrayLike, "n *signals"]) -> Float[Array, "..."]:
    """Return the Laplacian quadratic form f^H L f of each signal.

    For L = D - A it is the sum over edges of w_ij |f_i - f_j|^2. A disjoint union gets a leading
    axis with one value per graph.

    Examples:
        >>> float(gsp.smoothness(gsp.laplacian(np.array([[0, 1], [1, 0]])), jnp.array([0.0, 3.0])))
        9.0
    """
    M = as_operator(L, "L")
    return _smoothness(M, as_signal(f, M.num_nodes))


@checked
def _smoothness(L: Operator, f: Array) -> tuple[Array, list[Fault]]:
    L = L.astype(float_dtype(L.dtype, f.dtype))
    x = L.inward(f.astype(L.dtype))
    # A large mean would drown the differences in rounding, so it goes through exact row sums.
    weights = per_node(abs(L.inner_diagonal), x)
    mean = jax.lax.stop_gradient(L.spread(divide_or_zero(L.graph_sum(weights * x), L.graph_sum(weights))))
    rest = x - mean
    rows, columns = (per_node(exact_row_sums(M), x) for M in (L, L.T))
    terms = rest.conj() * (L.apply(rest) + rows * mean) + mean.conj() * (columns * rest + rows * mean)
    return L.graph_sum(terms.real), [faults.nonfinite(L)]
