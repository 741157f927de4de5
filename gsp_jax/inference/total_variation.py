"""Denoising that keeps jumps.

The dual problem asks for a flow z, at most gamma w_ij on each edge, that makes x = f - div z
smallest. Edges that the best flow does not fill join their ends into plateaus, and x on a plateau
is the mean of f less what the full edges carry in. Given the plateaus that formula is exact, and
it is what is returned and differentiated.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Real

from gsp_jax.inference.arguments import as_gamma, bad_gamma, has_gaps, stopping
from gsp_jax.linalg.probes import real_nodes
from gsp_jax.operators import Fault, Matrix, Operator, SparseMatrix, as_operator, as_signal, checked, faults
from gsp_jax.operators.numerics import divide_or_zero, epsilon, float_dtype, like_signal, take
from gsp_jax.spectral.gradient import differences, net_inflow
from gsp_jax.spectral.laplacians import weight_faults

_STEPS_PER_CHECK = 32
_MAX_ITERATIONS = 100_000


def denoise_tv(
    A: Matrix,
    f: Real[ArrayLike, "n *signals"],
    gamma: Float[ArrayLike, ""],
    *,
    tol: float | None = None,
    max_iterations: int | None = None,
) -> Float[Array, "n *signals"]:
    """Return the minimiser of |x - f|^2 / 2 + gamma times the sum over edges of w_ij |x_i - x_j|.

    The result is constant on plateaus of nodes. Derivatives hold the plateaus fixed, which is exact
    except where two are about to merge and there is no derivative.

    Args:
        A: the adjacency matrix of an undirected graph.
        f: real signals, nodes first. Each is denoised by itself.
        gamma: the weight of the total variation, zero or more.
        tol: the largest error, which the duality gap bounds, relative to the norm of f less its
            mean; by default 1e-4 in float32 and 1e-9 in float64.
        max_iterations: of accelerated projected gradients; 100,000 by default.

    Examples:
        >>> x = gsp.denoise_tv(gsp.from_edges([0, 1], [1, 2]), jnp.array([1, 0, 0]), 0.1)
        >>> [round(value, 4) for value in x.tolist()]
        [0.9, 0.05, 0.05]
    """
    M = as_operator(A, "A")
    f = as_signal(f, M.num_nodes)
    if jnp.iscomplexobj(f):
        raise ValueError("f is complex, but denoise_tv needs real values. Pass f.real and f.imag in turn.")
    return _denoise_tv(M, f, as_gamma(gamma), **stopping(tol, max_iterations))


@checked
def _denoise_tv(
    A: Operator, f: Array, gamma: Array, *, tol: float | None, max_iterations: int | None
) -> tuple[Array, list[Fault]]:
    found = [*weight_faults(A, signed=False), faults.asymmetric(A.asymmetric(), "denoise_tv")]
    dtype = float_dtype(A.dtype, f.dtype)
    tol = tol or (1e-4 if epsilon(dtype) > 1e-10 else 1e-9)
    if f.size == 0:
        return f.astype(dtype), found
    real = real_nodes(A, None)
    signals = jnp.where(real[:, None], A.inward(f.astype(dtype).reshape(len(f), -1)), 0)
    found += [bad_gamma(gamma), has_gaps(signals)]
    ends, weights = _edges(A)
    capacity = gamma.astype(dtype) * weights.astype(dtype)
    # Dense padding cannot be told from isolated nodes, so neither counts in a signal's scale.
    linked = _degrees(ends, capacity > 0, len(f)) > 0
    broken = jnp.stack([jnp.any(fault.found) for fault in found]).any()
    limit = jnp.where(broken, 0, min(max_iterations or _MAX_ITERATIONS, 1 << 30))

    def one(signal: Array) -> tuple[Array, Array]:
        total, count = (A.graph_sum(jnp.where(linked, v, 0)) for v in (signal, jnp.ones_like(signal)))
        mean = jax.lax.stop_gradient(A.spread(divide_or_zero(total, count)))
        rest = signal - jnp.where(linked, mean, 0)
        problem = jax.lax.stop_gradient((A, ends, capacity, jnp.where(linked, rest, 0)))
        plateaus, signs, converged = _plateaus(*problem, tol, limit)
        # An edge without capacity carries nothing yet, but would carry it downhill.
        level = _level(ends, capacity, rest, plateaus, signs)
        signs = jnp.where(capacity > 0, signs, jnp.sign(differences(ends, level + (signal - rest))))
        return _level(ends, capacity, rest, plateaus, signs) + jnp.where(linked, mean, 0), converged

    x, converged = jax.lax.map(one, signals.T)
    message = f"denoise_tv did not reach tol={tol:g} in {dtype}. Raise tol or max_iterations, or use float64."
    return like_signal(A.outward(x.T).reshape(f.shape), f), [*found, Fault(~converged, message)]


def _edges(A: Operator) -> tuple[Array, Array]:
    """Return the ends, in A's order, and the weights of the edges. A dense A has every pair."""
    if not isinstance(A, SparseMatrix):
        ends, array = jnp.stack(jnp.triu_indices(A.num_nodes, 1)), A.todense()
        return ends, (array + array.T)[ends[0], ends[1]] / 2
    slots = A.edge_slots()
    ends = A.layout.columns().read(slots[::-1])
    return ends, jnp.where(ends[0] == ends[1], 0, A.weights / (2 if A.directed else 1))


def _degrees(ends: Array, present: Array, num_nodes: int) -> Array:
    return jnp.zeros(num_nodes, jnp.int32).at[ends].add(present.astype(jnp.int32))


def _level(ends: Array, capacity: Array, f: Array, plateaus: Array, signs: Array) -> Array:
    """Return x, given each node's plateau and the direction of the full flow between plateaus."""
    x = f - net_inflow(ends, capacity * signs, len(f))
    sizes = take(jnp.zeros(len(f), jnp.int32).at[plateaus].add(1), plateaus).astype(f.dtype)

    def mean(values: Array) -> Array:
        return take(jnp.zeros_like(values).at[plateaus].add(values), plateaus) / sizes

    # A second pass removes the rounding of the first one's long sums.
    rough = mean(x)
    return rough + mean(x - rough)


def _components(ends: Array, joined: Array, num_nodes: int) -> Array:
    """Label each node with the lowest one that joined edges link it to, by hooking and jumping."""

    def jump(labels: Array) -> Array:
        return take(labels, labels)

    def merge(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        roots = take(carry[0], ends)
        low, high = jnp.minimum(*roots), jnp.maximum(*roots)
        hooked = carry[0].at[high].min(jnp.where(joined, low, high))
        labels = jax.lax.while_loop(lambda labels: (jump(labels) != labels).any(), jump, hooked)
        return labels, (labels != carry[0]).any()

    start = jnp.arange(num_nodes, dtype=jnp.int32), jnp.array(True)
    return jax.lax.while_loop(lambda carry: carry[1], merge, start)[0]


def _plateaus(
    A: Operator, ends: Array, capacity: Array, f: Array, tol: float, limit: Array
) -> tuple[Array, Array, Array]:
    """Run FISTA on the dual, for an f of mean zero. Return plateaus, signs and convergence."""
    n = len(f)

    def per_edge(per_graph: Array) -> Array:
        return take(A.spread(per_graph), ends[0]) if A.graph_shape else per_graph

    def edge_sum(values: Array) -> Array:
        return A.graph_sum(jnp.zeros_like(f).at[ends[0]].add(values)) if A.graph_shape else values.sum()

    unit = A.graph_max(abs(f))
    f = divide_or_zero(f, A.spread(unit))
    capacity = jnp.where(per_edge(unit) > 0, divide_or_zero(capacity, per_edge(unit)), capacity)
    rate = divide_or_zero(1, take(_degrees(ends, capacity > 0, n), ends).sum(0).astype(f.dtype))
    allowed = tol**2 * A.graph_sum(f * f)

    def run(carry: Any) -> Any:
        # Flows are held as offsets from a base, since late steps are below the rounding of a large flow.
        iterations, (base, old, ahead, age), _, _, converged = carry
        rest, low, high = f - net_inflow(ends, base, n), -capacity - base, capacity - base

        def step(_: int, state: Any) -> Any:
            flow, _, ahead, age = state
            moved = jnp.clip(ahead + rate * differences(ends, rest - net_inflow(ends, ahead, n)), low, high)
            return moved, ahead, moved + per_edge(age / (age + 3)) * (moved - flow), age + 1

        flow, probed, ahead, age = jax.lax.fori_loop(0, _STEPS_PER_CHECK, step, (old, ahead, ahead, age))
        uphill = edge_sum(divide_or_zero((probed - flow) * (ahead - flow), rate)) > 0
        flow = jnp.where(per_edge(converged), old, flow)
        ahead = jnp.where(per_edge(uphill), flow, ahead)
        total = base + flow
        shift = jnp.where(per_edge(converged), 0, total - base)
        free = (low < flow) & (flow < high) & (abs(total) < capacity)
        state = base + shift, flow - shift, ahead - shift, jnp.where(uphill, 0, age)

        plateaus = _components(ends, free, n)
        signs = jnp.where(differences(ends, plateaus) == 0, 0, jnp.sign(total))
        x = _level(ends, capacity, f, plateaus, signs)
        # The duality gap as a sum of terms that are not negative, so that nothing cancels. A jump
        # against its flow counts unless it is only rounding.
        against = -signs * differences(ends, x)
        against = edge_sum(jnp.where(against > 8 * epsilon(f.dtype), 2 * capacity * against, 0))
        gap = A.graph_sum((x - rest + net_inflow(ends, flow, n)) ** 2) / 2 + against
        return iterations + _STEPS_PER_CHECK, state, plateaus, signs, 2 * gap <= allowed

    zero, never = jnp.zeros_like(capacity), jnp.zeros(A.graph_shape, bool)
    start = 0, (zero, zero, zero, never.astype(f.dtype)), jnp.arange(n, dtype=jnp.int32), zero, never
    return jax.lax.while_loop(lambda carry: (carry[0] < limit) & ~carry[4].all(), run, start)[2:]
