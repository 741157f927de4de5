"""Filtering by the Lanczos method: g(L) f is near |f| V g(T) e_1, for each signal by itself.

The kernel runs between compiled steps, so a new one compiles none of them.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero
from jaxtyping import Array

from gsp_jax.filters import order as orders
from gsp_jax.filters.approximation import grid, rounding_error
from gsp_jax.filters.design import Plan
from gsp_jax.filters.kernel import KernelLike, evaluate
from gsp_jax.filters.prepare import Sampled, prepare, sampled
from gsp_jax.linalg.bounds import bad_lmax, interval_faults, usable
from gsp_jax.linalg.hermitian import hermitian_form
from gsp_jax.linalg.lanczos import LanczosState, inner, lanczos_start, lanczos_step
from gsp_jax.linalg.ritz import Ritz, decompose, error_bound
from gsp_jax.operators import Fault, Operator, checked
from gsp_jax.operators.arguments import as_count, as_tolerance
from gsp_jax.operators.numerics import (
    contract,
    divide_or_zero,
    filter_dtype,
    float_dtype,
    is_traced,
    like_signal,
)

Filter = Callable[[Operator, Sampled, Array], Array]

_CHUNK = 16
# Larger buffers are mapped afresh on every call, and their page faults cost more than a product.
_CHUNK_BYTES = 30 << 20
_STOPS = (16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024)
_MOST_BYTES = 1 << 31
_UNMET = (
    "Lanczos at order {order} may leave an error of {{:.2g}}, above tol={tol:g}. Raise the order or "
    'tol, smooth the kernel, or use method="chebyshev", which stores no basis.'
)


class _Frame(NamedTuple):
    """What relates unit vectors and a spectrum in [0, 1] to the caller's signals and matrix."""

    balance: Array | None
    unit: Array
    norms: Array


def lanczos_filter(
    L: Operator, kernel: KernelLike, f: Array, order: Any, tol: Any, lmax: Any, chebyshev: Filter
) -> Array:
    """Return g(L) f, with the derivatives of `chebyshev`.

    Lanczos' polynomial matches g only where f has energy, so its own derivatives can be far off
    however well its value has converged, and at a breakdown it has none.
    """
    order = None if order is None else as_count(order, "order")
    tol = None if tol is None else as_tolerance(tol)
    coarse = prepare(L, kernel, f.dtype, 0, None, lmax)
    if not is_traced((L, coarse, f)):
        return _filter(L, kernel, coarse, f, order, tol)
    try:
        series = prepare(L, kernel, f.dtype, None, tol, lmax)
    except ValueError:
        if order is None:
            raise
        # No order can be chosen, so one is checked, when and if a derivative is taken.
        plan = Plan(max(2 * order, 32), tol or orders.COARSE_TOL)
        series = _resample(kernel, coarse, plan)
    if order is None:
        order, tol = series.plan.order * 5 // 4 + 7, tol or orders.COARSE_TOL
    held, coarse, x = jax.lax.stop_gradient((L, coarse, f))
    y = _filter(held, lambda points: jax.lax.stop_gradient(evaluate(kernel, points)), coarse, x, order, tol)
    return _with_derivatives(chebyshev, y, (L, series, f))


def _resample(kernel: KernelLike, like: Sampled, plan: Plan) -> Sampled:
    return sampled(kernel, like.lmax, plan, jnp.finfo(like.samples.dtype).dtype, proven=like.proven)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _with_derivatives(function: Filter, y: Array, arguments: Any) -> Array:
    """Return y, with the derivatives of `function(*arguments)`, which runs only if they are taken."""
    return y


@functools.partial(_with_derivatives.defjvp, symbolic_zeros=True)
def _with_derivatives_jvp(function: Filter, primals: Any, tangents: Any) -> tuple[Array, Array]:
    leaves, tree = jax.tree.flatten(primals[1])
    moving = {i: t for i, t in enumerate(jax.tree.leaves(tangents[1])) if not isinstance(t, SymbolicZero)}

    def of_moving(values: dict[int, Array]) -> Array:
        return function(*jax.tree.unflatten(tree, [values.get(i, leaf) for i, leaf in enumerate(leaves)]))

    return _with_derivatives(function, *primals), jax.jvp(
        of_moving, [{i: leaves[i] for i in moving}], [moving]
    )[1]


def _filter(
    L: Operator, kernel: KernelLike, coarse: Sampled, f: Array, order: int | None, tol: float | None
) -> Array:
    """Take `order + 1` steps, or else as many as the error bound asks for."""
    limit = tol or (orders.COARSE_TOL if order is None else None)
    response = _resample(kernel, coarse, Plan(order or _STOPS[-1], limit))
    if f.size == 0:
        dtype = filter_dtype(L.dtype, f.dtype, response.samples.dtype)
        return jnp.zeros(response.samples.shape[: -1 - response.lmax.ndim] + f.shape, dtype)
    frame, state = _start(L, response, f)
    if order is None:
        stops = [s for s in _STOPS if s <= max(4 * _CHUNK, _MOST_BYTES // state.current.nbytes)]
        chunk = next((c for c in (_CHUNK, 8, 4) if c * state.current.nbytes < _CHUNK_BYTES), _CHUNK)
    else:
        stops, chunk = [order + 1], order + 1
    chunks: list[list[Array]] = []
    good_since = math.inf
    for steps in stops:
        while len(chunks) * chunk < steps:
            state, *found = _extend(L, frame, state, steps=chunk)
            chunks.append(found)
        # Padding T to a power of two lets the checks of a growing run share compiled code.
        size = steps if order is not None else max(32, 1 << (steps - 1).bit_length())
        entries: list[Any] = [part for _, part in chunks]
        entries += [np.zeros(entries[0].shape, entries[0].dtype)] * (size // chunk - len(chunks))
        ritz, points = _decompose(entries, frame, steps)
        weights, error = _weigh(ritz, evaluate(kernel, points), response, frame, size=chunk)
        if order is None:
            good_since = min(good_since, steps) if error <= orders.COARSE_TOL else math.inf
            if not error > (tol or orders.FINE_TOL) or (tol is None and steps >= 2 * good_since):
                break
    total: Any = None
    for (vectors, _), part in zip(chunks, weights, strict=False):
        total = _accumulate(L, vectors, part, total)
    bank = response.samples.shape[: -1 - response.lmax.ndim]
    return _finish(L, frame, total, f, error, bank=bank, order=steps - 1, tol=limit)


@checked
def _start(L: Operator, kernel: Sampled, f: Array) -> tuple[tuple[_Frame, LanczosState], list[Fault]]:
    S, balance, found = hermitian_form(L, "apply_filter")
    found += [bad_lmax(kernel.lmax), Fault(~jnp.isfinite(kernel.samples), orders.NOT_FINITE)]
    claimed = None if kernel.proven else kernel.lmax
    found += interval_faults(S, claimed, kernel.plan.order, semidefinite=L.known_semidefinite)
    dtype = float_dtype(L.dtype, f.dtype)
    real = jnp.finfo(dtype).dtype
    if (tol := kernel.plan.unchecked_tol) is not None:
        rounding = rounding_error(kernel.samples, real)
        found.append(Fault(rounding > tol, orders.ROUNDING.format(dtype=real, tol=tol), rounding))

    x = L.inward(f.astype(dtype).reshape(len(f), -1))
    x = x if balance is None else balance[:, None] * x
    # Dividing by the peak first keeps the squares within range.
    peaks = jax.vmap(L.graph_max, 1, -1)(abs(x))
    x = divide_or_zero(x, L.spread(peaks))
    norms = peaks * jnp.sqrt(inner(L, x, x).real)
    width = L.column_block(x.shape[1])
    state = lanczos_start(L, jnp.pad(x, [(0, 0), (0, -x.shape[1] % width)]))
    unit = jnp.broadcast_to(usable(kernel.lmax).astype(real), L.graph_shape)
    return (_Frame(balance, unit, norms), state), found


@functools.partial(jax.jit, static_argnames="steps")
def _extend(
    L: Operator, frame: _Frame, state: LanczosState, *, steps: int
) -> tuple[LanczosState, Array, Array]:
    """Return the new state, the basis vectors, and their alphas and betas as `(steps, 2, ...)`."""
    S = L if frame.balance is None else L.scale_nodes(frame.balance, 1 / frame.balance)
    S, columns = S.astype(state.current.dtype).scale_graphs(1 / frame.unit), frame.norms.shape[-1]

    def step(state: LanczosState, _: None) -> tuple[LanczosState, tuple[Array, Array]]:
        after = lanczos_step(S, state)
        return after, (state.current[:, :columns], jnp.stack([after.alpha, after.beta])[..., :columns])

    state, (vectors, entries) = jax.lax.scan(step, state, length=steps, unroll=2)
    return state, vectors, entries


@jax.jit
def _decompose(entries: list[Array], frame: _Frame, steps: Array) -> tuple[Ritz, Array]:
    """Return the pairs as `(graphs, columns, ...)`, and their values on L's scale along one axis."""
    joined = jnp.concatenate(entries)
    alphas, betas = jnp.moveaxis(joined.reshape(len(joined), 2, frame.unit.size, -1), 0, -1)
    ritz = jax.vmap(jax.vmap(lambda a, b: decompose(a, b, steps)))(alphas, betas)
    return ritz, (ritz.values * frame.unit.reshape(-1, 1, 1)).ravel()


@functools.partial(jax.jit, static_argnames="size")
def _weigh(
    ritz: Ritz, values: Array, kernel: Sampled, frame: _Frame, *, size: int
) -> tuple[list[Array], Array]:
    """Return the weights of the basis vectors, `size` at a time, and the largest relative error."""
    graphs, columns, steps = ritz.values.shape
    values = values.reshape(-1, graphs, columns, steps)
    weights = contract("gcki,bgci->kbgc", ritz.vectors, values).reshape(steps, -1, *frame.norms.shape)
    parts = jnp.split(weights * frame.norms, steps // size)
    if kernel.plan.unchecked_tol is None:
        return parts, jnp.zeros(())

    samples = kernel.samples.reshape(len(values), -1, kernel.samples.shape[-1])
    points = grid(samples.shape[-1] - 1).astype(ritz.values.dtype)

    def error(index: Array) -> Array:
        graph, column = divmod(index, columns)
        on_grid = samples[:, graph % samples.shape[1]]
        peaks = abs(on_grid).max(1, keepdims=True)
        pairs = jax.tree.map(lambda part: part[graph, column], ritz)
        at_ritz = divide_or_zero(values[:, graph, column], peaks)
        return error_bound(pairs, at_ritz, jnp.asarray(points), divide_or_zero(on_grid, peaks))

    # A signal with a NaN gives NaN, and must not hide the others' errors.
    errors = jax.lax.map(error, jnp.arange(graphs * columns))
    return parts, jnp.where(jnp.isnan(frame.norms).reshape(-1, 1), 0, errors).max(initial=0)


@jax.jit
def _accumulate(L: Operator, vectors: Array, weights: Array, total: Array | None) -> Array:
    def add(total: Array, term: tuple[Array, Array]) -> tuple[Array, None]:
        return total + jax.vmap(L.spread)(term[1]) * term[0], None

    if total is None:
        total = jnp.zeros((weights.shape[1], *vectors.shape[1:]), jnp.result_type(vectors, weights))
    return jax.lax.scan(add, total, (vectors, weights), unroll=_CHUNK)[0]


@checked
def _finish(
    L: Operator,
    frame: _Frame,
    total: Array,
    f: Array,
    error: Array,
    *,
    bank: tuple[int, ...],
    order: int,
    tol: float | None,
) -> tuple[Array, list[Fault]]:
    total = total if frame.balance is None else total / frame.balance[:, None]
    y = jax.vmap(L.outward)(total).astype(filter_dtype(L.dtype, f.dtype, total.dtype))
    found = [] if tol is None else [Fault(~(error <= tol), _UNMET.format(order=order, tol=tol), error)]
    return like_signal(y.reshape(bank + f.shape), f), found
