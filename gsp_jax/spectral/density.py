"""How the eigenvalues are spread, without a decomposition: the kernel polynomial method."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from gsp_jax.linalg.bounds import as_lmax, bad_lmax, bound, interval_faults, scaled, usable
from gsp_jax.linalg.hermitian import hermitian_form
from gsp_jax.linalg.moments import chebyshev_moments
from gsp_jax.linalg.probes import real_nodes, trace_probes
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, checked
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import as_array, contract, divide_or_zero
from gsp_jax.spectral.fourier import as_node_mask

_SEARCH_STEPS = 48


class SpectralDensity(NamedTuple):
    """A histogram of the eigenvalues with area one, and the edges of its bins."""

    density: Float[Array, "*graphs bins"]
    edges: Float[Array, "*graphs bins+1"]


def eigenvalue_counts(
    L: Matrix,
    points: Float[ArrayLike, "*points"],
    *,
    order: int = 100,
    num_probes: int = 32,
    lmax: Float[ArrayLike, "*graphs"] | None = None,
    node_mask: Bool[ArrayLike, " n"] | None = None,
) -> Float[Array, "..."]:
    """Estimate how many eigenvalues of L lie below each point.

    The estimate is the trace of a Jackson-damped polynomial step. It never decreases, and goes
    from 0 at zero to the number of nodes at `lmax`. Each eigenvalue is blurred over about
    pi sqrt(lambda (lmax - lambda)) / order, and one at an end over lmax (pi / order)^2. A count c
    has a sampling error of at most about sqrt(2 c / num_probes), and none on a graph with no more
    nodes than probes. A disjoint union gets a leading axis with one result per graph.

    Args:
        L: a Laplacian: Hermitian, or the random-walk one of an undirected graph.
        points: where to count, in any shape.
        order: the degree of the polynomial. It costs order / 2 products.
        num_probes: the number of probe signals. They are fixed, so every call gives the same result.
        lmax: the end of the spectrum; by default `spectral_bound(L)`.
        node_mask: False for the padding of a dense matrix.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1], [1, 2]))  # Eigenvalues 0, 1 and 3.
        >>> [round(count, 2) for count in gsp.eigenvalue_counts(L, [0.5, 2, 4]).tolist()]
        [1.0, 2.0, 3.0]

    References:
        Weisse, Wellein, Alvermann and Fehske, The kernel polynomial method, Reviews of Modern
        Physics, 2006.
    """
    points = as_array(points, "points")
    if jnp.iscomplexobj(points):
        raise ValueError(f"points must be real, not {points.dtype}.")
    arguments, sizes = _prepare(L, lmax, node_mask, order, num_probes)
    return _eigenvalue_counts(*arguments, points, **sizes)


def spectral_density(
    L: Matrix,
    bins: int = 50,
    *,
    order: int | None = None,
    num_probes: int = 32,
    lmax: Float[ArrayLike, "*graphs"] | None = None,
    node_mask: Bool[ArrayLike, " n"] | None = None,
) -> SpectralDensity:
    """Estimate `np.histogram(eigenvalues, bins, (0, lmax), density=True)`.

    It takes differences of `eigenvalue_counts`, and has the same options. `order` is `4 * bins` by
    default, which blurs each eigenvalue over less than half a bin.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1], [1, 2]))
        >>> density, edges = gsp.spectral_density(L, 2, order=100, lmax=4)
        >>> [round(value, 2) for value in density.tolist()], edges.tolist()
        ([0.33, 0.17], [0.0, 2.0, 4.0])
    """
    bins = as_count(bins, "bins", 1)
    arguments, sizes = _prepare(L, lmax, node_mask, 4 * bins if order is None else order, num_probes)
    return _spectral_density(*arguments, bins=bins, **sizes)


def jackson_factors(order: int) -> Float[np.ndarray, " order+1"]:
    """Return the factors that free a Chebyshev series of a given order from Gibbs oscillations."""
    k, angle = np.arange(order + 1), np.pi / (order + 2)
    return ((order + 2 - k) * np.cos(k * angle) + np.sin(k * angle) / np.tan(angle)) / (order + 2)


def _prepare(
    L: Matrix, lmax: Any, node_mask: Any, order: int, num_probes: int
) -> tuple[tuple[Operator, Any, Any], dict[str, Any]]:
    M = as_operator(L, "L")
    if M.num_nodes == 0:
        raise ValueError("L has no nodes, and so no spectrum.")
    arguments = M, None if lmax is None else as_lmax(lmax, M.graph_shape), as_node_mask(node_mask, M)
    return arguments, {"order": as_count(order, "order", 1), "probes": as_count(num_probes, "num_probes", 1)}


@checked
def _eigenvalue_counts(
    L: Operator, lmax: Array | None, mask: Array | None, points: Array, *, order: int, probes: int
) -> tuple[Array, list[Fault]]:
    moments, top, faults = _moments(L, lmax, mask, order, probes)
    counts = _cumulative(moments, points.ravel().astype(top.dtype) / top[..., None])
    faults.append(Fault(jnp.isnan(points), "points includes NaN."))
    return counts.reshape(L.graph_shape + points.shape), faults


@checked
def _spectral_density(
    L: Operator, lmax: Array | None, mask: Array | None, *, bins: int, order: int, probes: int
) -> tuple[SpectralDensity, list[Fault]]:
    moments, top, faults = _moments(L, lmax, mask, order, probes)
    fractions = jnp.broadcast_to(np.linspace(0, 1, bins + 1, dtype=top.dtype), (*top.shape, bins + 1))
    counts = _cumulative(moments, fractions)
    shares = divide_or_zero(jnp.maximum(jnp.diff(counts), 0), counts[..., -1:])
    return SpectralDensity(shares * bins / top[..., None], fractions * top[..., None]), faults


def _moments(
    L: Operator, lmax: Array | None, mask: Array | None, order: int, probes: int
) -> tuple[Float[Array, "order+1 *graphs"], Float[Array, "*graphs"], list[Fault]]:
    """Estimate the trace of each T_k of the rescaled matrix. Return lmax and the faults too."""
    S, _, faults = hermitian_form(L, "A spectral density")
    real = real_nodes(S, mask)
    if mask is not None:
        keep = real.astype(S.inner_diagonal.real.dtype)
        S = S.scale_nodes(keep, keep)
    if lmax is not None:
        faults.append(bad_lmax(lmax))
    faults += interval_faults(S, lmax, min(order, _SEARCH_STEPS), semidefinite=L.known_semidefinite)
    top = bound(S) if lmax is None else jnp.broadcast_to(lmax, S.graph_shape)
    top = usable(top.astype(S.inner_diagonal.real.dtype))
    return chebyshev_moments(scaled(S, top), trace_probes(S, real, probes), order), top, faults


def _cumulative(moments: Array, fractions: Float[Array, "*graphs m"]) -> Float[Array, "*graphs m"]:
    """Integrate the damped density from zero to the given fractions of lmax."""
    inside, total = (fractions > 0) & (fractions < 1), moments[0][..., None]
    angle = 2 * jnp.arcsin(jnp.sqrt(jnp.where(inside, fractions, 0.5)))
    k = np.arange(1, len(moments))
    weights = (2 * (-1) ** k / k * jackson_factors(len(k))[1:]).astype(moments.dtype)
    waves = weights * jnp.sin(angle[..., None] * k.astype(moments.dtype))
    counts = (total * angle + contract("k...,...mk->...m", moments[1:], waves)) / jnp.pi
    return jnp.where(inside, jnp.clip(counts, 0, total), total * (fractions >= 1))
