"""A proven upper bound on the spectrum, and rescaling by it."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from gsp_jax.linalg.lanczos import lanczos_steps
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, checked, faults
from gsp_jax.operators.numerics import as_array, divide_or_zero, epsilon

_POWER_STEPS = 5
_FLOOR = 1e-6
BAD_LMAX = "lmax is {:g}, but must be finite and not negative."


def spectral_bound(L: Matrix) -> Float[Array, "*graphs"]:
    """Return an upper bound on the eigenvalues of a positive semidefinite matrix.

    It is the smaller of max_i (|L| v)_i / v_i, for a v from a few power steps on |L|, and, if no
    off-diagonal entry is positive, twice the largest diagonal entry. An estimate would not do: at
    2% too low, T_30 reaches thousands. A disjoint union gets one bound per graph.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1], [1, 2]), "normalized")
        >>> round(float(gsp.spectral_bound(L)), 5)
        2.0
    """
    return checked_bound(as_operator(L, "L"))


def rescale(L: Matrix, lmax: Float[ArrayLike, "*graphs"] | None = None) -> Matrix:
    """Return 2 L / lmax - I, which maps a spectrum in [0, lmax] to [-1, 1].

    Args:
        L: a Laplacian.
        lmax: by default `spectral_bound(L)`. A value that you pass is not compared with the
            spectrum. Zero, the bound of a graph with no edges, counts as 1.

    Examples:
        >>> gsp.rescale(gsp.laplacian(np.array([[0, 1], [1, 0]])), 2).tolist()
        [[0.0, -1.0], [-1.0, 0.0]]
    """
    M = as_operator(L, "L")
    return _rescale(M, None if lmax is None else as_lmax(lmax, M.graph_shape))


def as_lmax(lmax: Any, graph_shape: tuple[int, ...] = ()) -> Any:
    """Check that `lmax` is a real scalar, or one for each graph of a union."""
    lmax = as_array(lmax, "lmax")
    if lmax.shape not in ((), graph_shape) or jnp.iscomplexobj(lmax):
        raise ValueError(f"lmax must be one real number, but is {lmax.dtype} of shape {lmax.shape}.")
    return lmax


def bad_lmax(lmax: Array) -> Fault:
    """The fault of an `lmax` that cannot be the end of a spectrum."""
    return Fault(~(jnp.isfinite(lmax) & (lmax >= 0)), BAD_LMAX, lmax.min())


def usable(lmax: Any) -> Any:
    """Replace the bound of an edgeless graph, zero, by one. NumPy arrays stay NumPy's."""
    return lmax + (lmax == 0)


def bound(L: Operator) -> Float[Array, "*graphs"]:
    """Compute `spectral_bound`."""
    diagonal = abs(L.inner_diagonal)
    magnitudes = L.map_links(lambda a, _: _magnitude(a)).with_diagonal(diagonal)

    def power_step(carry: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], None]:
        # The floor keeps v positive on isolated nodes and on components of a much smaller scale.
        v = divide_or_zero(carry[1], L.spread(L.graph_max(carry[1]))) + _FLOOR
        return (v, magnitudes.apply(v)), None

    start = jnp.ones_like(diagonal), magnitudes.row_sums()
    (v, image), _ = jax.lax.scan(power_step, start, length=_POWER_STEPS - 1)
    eps = epsilon(L.dtype)
    collatz = L.graph_max(image / v) * (1 + 64 * eps)
    if jnp.issubdtype(L.dtype, jnp.complexfloating):
        return collatz

    doubled = 2 * L.graph_max(diagonal) * (1 + 4 * eps)
    positive = L.graph_max(L.map_links(lambda a, _: jnp.maximum(a, 0)).row_maxima()) > 0
    # The second bound holds for |L| too, so a larger Rayleigh quotient shows that L is indefinite.
    indefinite = L.graph_sum(v * image) > 1.001 * doubled * L.graph_sum(v * v)
    return jnp.where(positive | indefinite, collatz, jnp.minimum(collatz, doubled))


def scaled(L: Operator, lmax: Float[Array, "*graphs"]) -> Operator:
    """Compute `rescale`."""
    lmax = jnp.broadcast_to(lmax.astype(L.inner_diagonal.real.dtype), L.graph_shape)
    stretched = L.scale_graphs(2 / usable(lmax))
    return stretched.with_diagonal(stretched.inner_diagonal - 1)


def interval_faults(S: Operator, lmax: Array | None, order: int, *, semidefinite: bool) -> list[Fault]:
    """Look for eigenvalues of a Hermitian S outside [0, lmax], where a polynomial would diverge.

    The search runs only if neither `semidefinite`, diagonal dominance nor the bound settles the
    matter. It takes as many Lanczos steps as the polynomial has terms, so it finds what such a
    polynomial could amplify. `lmax=None` stands for the bound itself.
    """
    if semidefinite and lmax is None:
        return []
    S = jax.lax.stop_gradient(S)
    proven = bound(S)
    top = proven if lmax is None else jnp.broadcast_to(jax.lax.stop_gradient(lmax), S.graph_shape)
    top = top.astype(proven.dtype)
    # Ritz values drift with rounding, the more so once a small graph's space is used up.
    steps = max(min(order, 2 * S.num_nodes), 48)
    slack = top * max((32 + 2 * steps**0.5) * epsilon(S.dtype), min(1e-4, 0.1 / (order + 1) ** 2))
    doubtful = top + slack < proven
    if not semidefinite:
        deficit = S.map_links(lambda a, _: abs(a)).row_sums() - S.inner_diagonal.real
        doubtful |= S.graph_max(jnp.maximum(deficit, 0)) > slack

    # A Ritz value leaves the interval when a pivot of one of two shifted tridiagonals turns negative.
    unit = usable(proven)
    sign = jnp.array([1, -1], top.dtype).reshape((2,) + (1,) * top.ndim)
    shift = jnp.stack([slack, top + slack]) / unit + epsilon(S.dtype)
    start, step = lanczos_steps(S.scale_graphs(1 / unit))

    def advance(carry: Any) -> Any:
        count, state, pivots, outside = carry
        previous_beta = state.beta
        state = step(state)
        pivots = shift + sign * state.alpha - previous_beta**2 / pivots
        return count + 1, state, jnp.where(pivots > 0, pivots, 1), outside | (pivots <= 0)

    def unsettled(carry: Any) -> Array:
        return doubtful.any() & (carry[0] < steps) & ~carry[3].any()

    carry = 0, start, jnp.ones_like(shift), jnp.zeros(shift.shape, bool)
    below, above = jax.lax.while_loop(unsettled, advance, carry)[3] & doubtful
    negative = (
        "L has a negative eigenvalue, but kernels are approximated on [0, lmax]. Pass a Laplacian, "
        'not an adjacency or a rescaled matrix, or use method="exact".'
    )
    low = "lmax = {:g} is below the largest eigenvalue of L. Leave it out, or use spectral_bound(L)."
    return [Fault(below, negative), Fault(above, low, top.min())]


def _magnitude(a: Array) -> Array:
    # A Laplacian's zero entries turn negative when a weight grows, which fixes the slope at zero.
    return abs(a) if jnp.iscomplexobj(a) else jnp.where(a > 0, a, -a)


@checked
def checked_bound(L: Operator) -> tuple[Array, list[Fault]]:
    """Compute `spectral_bound` for an operator."""
    return bound(L), [faults.nonfinite(L)]


@checked
def _rescale(L: Operator, lmax: Array | None) -> tuple[Operator, list[Fault]]:
    if lmax is None:
        return scaled(L, bound(L)), [faults.nonfinite(L)]
    return scaled(L, lmax), [faults.nonfinite(L), bad_lmax(lmax)]
