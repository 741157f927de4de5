"""Denoising and filling gaps, by the smoothest signal that stays near the measurements."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Inexact, Shaped

from gsp_jax.inference.arguments import (
    as_gamma,
    as_known,
    bad_gamma,
    has_gaps,
    has_known_gaps,
    stopping,
)
from gsp_jax.inference.systems import System, over_columns
from gsp_jax.linalg.hermitian import hermitian_form
from gsp_jax.linalg.probes import real_nodes
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked
from gsp_jax.operators.numerics import epsilon, float_dtype, is_traced, like_signal, per_node
from gsp_jax.spectral.fourier import as_node_mask


def denoise(
    L: Matrix,
    f: Shaped[ArrayLike, "n *signals"],
    gamma: Float[ArrayLike, ""],
    *,
    tol: float | None = None,
    max_iterations: int | None = None,
) -> Inexact[Array, "n *signals"]:
    """Return (I + gamma L)^-1 f, the minimiser of |x - f|^2 + gamma x^H L x.

    Args:
        L: a Hermitian Laplacian, or the random-walk Laplacian of an undirected graph.
        f: signals, nodes first.
        gamma: the weight of smoothness, zero or more.
        tol: the largest norm of the error, relative to each signal's; by default 1e-5 in float32 and
            1e-10 in float64. With a random-walk Laplacian it bounds the error at each node instead,
            relative to the result's norm.
        max_iterations: of conjugate gradients; by default 10 n + 1000.

    Examples:
        >>> x = gsp.denoise(gsp.laplacian(gsp.from_edges([0, 1], [1, 2])), jnp.array([1, 0, 0]), 1)
        >>> [round(value, 4) for value in x.tolist()]
        [0.625, 0.25, 0.125]
    """
    M = as_operator(L, "L")
    return _denoise(M, as_signal(f, M.num_nodes), as_gamma(gamma), **stopping(tol, max_iterations))


def inpaint(
    L: Matrix,
    f: Shaped[ArrayLike, "n *signals"],
    known: Bool[ArrayLike, "n ..."],
    *,
    gamma: Float[ArrayLike, ""] | None = None,
    node_mask: Bool[ArrayLike, " n"] | None = None,
    tol: float | None = None,
    max_iterations: int | None = None,
) -> Inexact[Array, "n *signals"]:
    """Return the x that equals f where it is known and has L x = 0 elsewhere.

    That x minimises x^H L x. With a positive `gamma`, the known values are denoised too: x minimises
    the sum over known nodes of |x_i - f_i|^2, plus gamma x^H L x.

    Args:
        L: a Hermitian Laplacian, or the random-walk Laplacian of an undirected graph.
        f: signals, nodes first. Values in the gaps are ignored, and may be NaN.
        known: True where f was measured, of shape `(n,)` or `f.shape`. Each connected component
            needs a known node.
        gamma: the weight of smoothness. A traced one must be positive.
        node_mask: False for the padding of a dense matrix, where the result is zero.
        tol: the largest error at any node, relative to the largest value solved for; by default
            1e-5 in float32 and 1e-10 in float64.
        max_iterations: of conjugate gradients; by default 10 n + 1000.

    Examples:
        >>> f = jnp.array([0, jnp.nan, 1])
        >>> gsp.inpaint(gsp.laplacian(gsp.from_edges([0, 1], [1, 2])), f, ~jnp.isnan(f)).tolist()
        [0.0, 0.5, 1.0]

    References:
        Zhu, Ghahramani and Lafferty, Semi-supervised learning using Gaussian fields and harmonic
        functions, ICML 2003.
    """
    M = as_operator(L, "L")
    f = as_signal(f, M.num_nodes)
    arguments = as_known(known, f), as_softness(gamma), as_node_mask(node_mask, M)
    return _inpaint(M, f, *arguments, **stopping(tol, max_iterations))


def as_softness(gamma: Any) -> Any:
    """Check `inpaint`'s gamma. None and a plain zero both keep the known values as they are."""
    if gamma is None:
        return None
    gamma = as_gamma(gamma)
    return None if not is_traced(gamma) and gamma.item() == 0 else gamma


def _prepare(L: Operator, f: Array, subject: str) -> tuple[Operator, Array | None, list[Fault]]:
    """Return L in the working dtype, the weights that make its rows Hermitian, and its faults."""
    _, balance, found = hermitian_form(L, subject)
    L = L.astype(float_dtype(L.dtype, f.dtype))
    return L, None if balance is None else balance[:, None].astype(L.inner_diagonal.real.dtype) ** 2, found


def _unsolved(found: Array, subject: str, L: Operator) -> Fault:
    wider = ", or work in float64" if epsilon(L.dtype) > 1e-10 else ""
    return Fault(
        found,
        f"{subject} did not converge: the system is too ill-conditioned for this tol in {L.dtype}, or L is "
        f"not a Laplacian. Raise tol or max_iterations{wider}.",
    )


@checked
def _denoise(
    L: Operator, f: Array, gamma: Array, *, tol: float | None, max_iterations: int | None
) -> tuple[Array, list[Fault]]:
    L, weights, found = _prepare(L, f, "denoise")
    gamma = gamma.astype(L.inner_diagonal.real.dtype)
    found += [bad_gamma(gamma), has_gaps(jnp.where(per_node(L.outward(real_nodes(L, None)), f), f, 0))]
    if f.size == 0:
        return f.astype(L.dtype), found
    system = System(L, gamma, jnp.ones_like(gamma), None, weights)

    def smooth(block: Array) -> tuple[Array, Array]:
        return system.solve_damped(system.rows(block), tol=tol, max_iterations=max_iterations)[:2]

    x, converged = over_columns(L, smooth, f.astype(L.dtype).reshape(len(f), -1))
    return like_signal(x.reshape(f.shape), f), [*found, _unsolved(~converged, "denoise", L)]


def fill(
    L: Operator,
    f: Array,
    known: Array,
    gamma: Array | None,
    node_mask: Array | None,
    *,
    tol: float | None,
    max_iterations: int | None,
    subject: str = "inpaint",
) -> tuple[Array, list[Fault]]:
    """Compute `inpaint` and its faults."""
    L, weights, found = _prepare(L, f, subject)
    if f.size == 0:
        return f.astype(L.dtype), found
    real, dtype = real_nodes(L, node_mask)[:, None], L.inner_diagonal.real.dtype
    known = known.reshape(len(f), -1) & L.outward(real)
    values = jnp.where(known, f.astype(L.dtype).reshape(len(f), -1), 0)
    found.append(has_known_gaps(values))
    if gamma is not None:
        message = "gamma is {:g}, but must be finite and positive. Leave it out to keep the known values."
        found.append(Fault(~(jnp.isfinite(gamma) & (gamma > 0)), message, gamma))

    def analyse(known: Array) -> tuple[System, Array, Array]:
        if gamma is None:
            system = System(L, jnp.ones((), dtype), None, real & ~known, weights)
        else:
            system = System(L, gamma.astype(dtype), known.astype(dtype), real, weights)
        amplification = system.amplification(max_iterations)
        doubtful = ~(amplification * epsilon(dtype) < 1e-3).all()
        return system, amplification, _stranded(L, real & ~known, doubtful)

    shared = analyse(L.inward(known)) if known.shape[1] == 1 else None

    def complete(block: Array, *mask: Array) -> tuple[Array, Any]:
        system, amplification, stranded = shared or analyse(*mask)
        b = system.rows(-L.apply(block) if gamma is None else block)
        x, converged, _ = system.solve_anchored(b, amplification, tol=tol, max_iterations=max_iterations)
        return jnp.where(system.free, x, block), (converged, stranded)

    x, (converged, stranded) = over_columns(L, complete, values, *(() if shared else (known,)))
    message = (
        "Node {:.0f} lies in a connected component with no known node, so nothing fixes its value. "
        "Mark a node there as known, or leave the component out: see connected_components. "
        "For dense padding, pass node_mask=."
    )
    found += [Fault(stranded >= 0, message, stranded.max()), _unsolved(~converged, subject, L)]
    return like_signal(x.reshape(f.shape), f), found


def _stranded(L: Operator, unknown: Array, doubtful: Array) -> Array:
    """Return an unknown node that no path joins to a known one, or -1.

    The search takes a product per hop. Unless the system is `doubtful`, only isolated nodes, which
    the bound on its inverse does not see, can be stranded.
    """
    L = jax.lax.stop_gradient(L)

    def search() -> Array:
        links = L.map_links(lambda a, _: (a != 0).astype(a.real.dtype))

        def spread(carry: tuple[Array, Array]) -> tuple[Array, Array]:
            left = carry[0] & (links.apply((~carry[0]).astype(links.dtype)) == 0)
            return left, (left != carry[0]).any()

        left = jax.lax.while_loop(lambda carry: carry[1], spread, (unknown, doubtful))[0]
        return jnp.where(L.outward(left.any(1)), jnp.arange(L.num_nodes), -1).max()

    doubtful |= (unknown & (L.inner_diagonal == 0)[:, None]).any()
    return jax.lax.cond(doubtful, search, lambda: jnp.array(-1))


_inpaint = checked(fill)
