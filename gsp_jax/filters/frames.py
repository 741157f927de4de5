"""From a bank's coefficients back to a signal, and the bounds that say whether that can work."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Inexact, Shaped

from gsp_jax.filters.approximation import grid, grid_size, on_grid, series
from gsp_jax.filters.exact import Decomposed, decompose, require_exact
from gsp_jax.filters.expansion import analyse, synthesise
from gsp_jax.filters.kernel import KernelLike, evaluate
from gsp_jax.filters.order import NOT_FINITE
from gsp_jax.filters.polynomial import bank_operands, run_bank
from gsp_jax.filters.prepare import Sampled, expand, prepare
from gsp_jax.linalg.bounds import as_lmax, bad_lmax
from gsp_jax.linalg.recurrence import chebyshev
from gsp_jax.linalg.solvers import LinearMap, default_tolerance, solve
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, checked
from gsp_jax.operators.arguments import as_tolerance
from gsp_jax.operators.numerics import as_array, contract, divide_or_zero, epsilon, float_dtype, like_signal
from gsp_jax.spectral.fourier import MAX_DENSE_NODES

_BOUNDS_GRID = 1 << 14
# Below this ratio of its bounds, a bank counts as no frame in any precision.
_SINGULAR = 1e-10


class FrameBounds(NamedTuple):
    """A and B with A |f|^2 <= the sum over a bank of |g(L) f|^2 <= B |f|^2."""

    lower: Float[Array, ""]
    upper: Float[Array, ""]


class _Frame(NamedTuple):
    """A bank W on a graph: the map W^H and, on demand, the map W^H W and its bounds for each graph."""

    adjoint: LinearMap
    gram: Callable[[], LinearMap]
    bounds: Callable[[], FrameBounds]


def frame_bounds(
    bank: KernelLike,
    lmax: Float[ArrayLike, ""] | None = None,
    *,
    eigenvalues: Float[ArrayLike, " k"] | None = None,
) -> FrameBounds:
    """Return the least and the greatest value of the sum of |g|^2 over a bank.

    The bank is a frame if the lower bound is above zero, and tight if the two are equal.

    Args:
        bank: a bank, or a single kernel.
        lmax: to search [0, lmax] on a fine grid, which covers every graph with that spectral bound.
        eigenvalues: in place of `lmax`, for the best bounds on one graph.

    Examples:
        >>> [round(float(bound), 4) for bound in gsp.frame_bounds(gsp.kernels.half_cosine(2.0, 5), 2.0)]
        [1.125, 1.125]
    """
    if (lmax is None) == (eigenvalues is None):
        raise ValueError("Pass either lmax or eigenvalues=.")
    if lmax is not None:
        lmax = as_lmax(lmax)
        points = lmax * jnp.asarray(grid(_BOUNDS_GRID), float_dtype(lmax.dtype))
        return _frame_bounds(evaluate(bank, points), lmax)
    points = as_array(eigenvalues, "eigenvalues")
    if points.ndim != 1 or points.size == 0 or jnp.iscomplexobj(points):
        raise ValueError(f"eigenvalues must be a list of real numbers, not {points.dtype} {points.shape}.")
    return _frame_bounds(evaluate(bank, jnp.asarray(points, float_dtype(points.dtype))), None)


def synthesize(
    L: Matrix,
    bank: KernelLike,
    c: Shaped[ArrayLike, "..."],
    *,
    method: Literal["chebyshev", "exact"] = "chebyshev",
    order: int | None = None,
    tol: float | None = None,
    lmax: Float[ArrayLike, "*graphs"] | None = None,
    max_nodes: int = MAX_DENSE_NODES,
) -> Inexact[Array, "n *signals"]:
    """Return the sum over a bank of g_j(L)^H c_j, the adjoint of `apply_filter` with the same options.

    It takes one product per degree for the whole bank. It inverts a tight bank with bound 1 to
    about `tol`; `reconstruct` inverts any frame, and more accurately.

    Args:
        L: a Laplacian, as in `apply_filter`.
        bank: a bank, or a single kernel.
        c: coefficients of shape `(*bank, n, *signals)`.
        method: `"chebyshev"` or `"exact"`.
        order: see `apply_filter`.
        tol: see `apply_filter`.
        lmax: see `apply_filter`.
        max_nodes: see `apply_filter`.

    Examples:
        >>> L, bank = gsp.laplacian(gsp.from_edges([0, 1], [1, 2])), gsp.kernels.itersine(3.0, 4)
        >>> c = gsp.apply_filter(L, bank, jnp.array([1, 2, 3]))
        >>> gsp.synthesize(L, bank, c).round(1).tolist()
        [1.0, 2.0, 3.0]
    """
    return _synthesize(*_arguments(L, bank, c, method, order, tol, lmax, max_nodes))


def reconstruct(
    L: Matrix,
    bank: KernelLike,
    c: Shaped[ArrayLike, "..."],
    *,
    rtol: float | None = None,
    method: Literal["chebyshev", "exact"] = "chebyshev",
    order: int | None = None,
    tol: float | None = None,
    lmax: Float[ArrayLike, "*graphs"] | None = None,
    max_nodes: int = MAX_DENSE_NODES,
) -> Inexact[Array, "n *signals"]:
    """Return the signal x for which `apply_filter(L, bank, x)` is nearest to c in least squares.

    Conjugate gradients invert the very polynomials that `apply_filter` uses with the same options,
    so their truncation error does not reach the result. A bank that is no frame is an error.

    Args:
        L: a Laplacian, as in `apply_filter`.
        bank: a frame on [0, lmax]; for `method="exact"`, on the eigenvalues.
        c: coefficients of shape `(*bank, n, *signals)`.
        rtol: the largest relative error of each signal; by default 1e-4 in float32 and 1e-9 in
            float64. For a random-walk Laplacian it bounds the normal equations' residual instead.
        method: `"chebyshev"` or `"exact"`.
        order: see `apply_filter`.
        tol: see `apply_filter`.
        lmax: see `apply_filter`.
        max_nodes: see `apply_filter`.

    Examples:
        >>> L, bank = gsp.laplacian(gsp.from_edges([0, 1], [1, 2])), gsp.kernels.mexican_hat(3.0, 4)
        >>> c = gsp.apply_filter(L, bank, jnp.array([1, 2, 3]))
        >>> [round(value, 3) for value in gsp.reconstruct(L, bank, c).tolist()]
        [1.0, 2.0, 3.0]
    """
    rtol = None if rtol is None else as_tolerance(rtol)
    return _reconstruct(*_arguments(L, bank, c, method, order, tol, lmax, max_nodes), rtol=rtol)


def _arguments(
    L: Matrix, bank: KernelLike, c: Any, method: str, order: Any, tol: Any, lmax: Any, max_nodes: int
) -> tuple[Operator, Sampled | Decomposed, Array]:
    M, c = as_operator(L, "L"), as_array(c, "c")
    prepared: Sampled | Decomposed
    if method == "chebyshev":
        prepared = prepare(M, bank, c.dtype, order, tol, lmax)
    elif method == "exact":
        require_exact(M, order, tol, lmax, max_nodes)
        prepared = decompose(M, bank)
    else:
        raise ValueError(f'method must be "chebyshev" or "exact", not {method!r}.')
    leading = (*_bank_shape(prepared), M.num_nodes)
    if c.shape[: len(leading)] != leading:
        raise ValueError(
            f"c has shape {c.shape}, but must start with {leading}: the bank's axes, then the nodes, "
            "as apply_filter returns them."
        )
    return M, prepared, c


def _bank_shape(bank: Sampled | Decomposed) -> tuple[int, ...]:
    if isinstance(bank, Decomposed):
        return bank.table.shape[1:-1]
    return bank.samples.shape[: -1 - bank.lmax.ndim]


def _flat(c: Array, shape: tuple[int, ...]) -> Array:
    return c.reshape(math.prod(shape), *c.shape[len(shape) :])


def _bounds(values: Inexact[Array, "m *graphs points"], *, joined: bool) -> FrameBounds:
    """With `joined`, search the lines between neighbouring points too, where a bank may cross zero."""
    energy = (abs(values) ** 2).sum(0)
    upper = energy.max(-1, initial=0)
    if joined:
        start, step = values[..., :-1], jnp.diff(values)
        nearest = divide_or_zero(-(start.conj() * step).real.sum(0), (abs(step) ** 2).sum(0))
        between = (abs(start + jax.lax.stop_gradient(nearest).clip(0, 1) * step) ** 2).sum(0)
        # A chord always cuts a corner, so only a deep dip counts.
        dips = between < jnp.minimum(energy[..., :-1], energy[..., 1:]) / 4
        energy = jnp.concatenate([energy, jnp.where(dips, between, jnp.inf)], -1)
    return FrameBounds(energy.min(-1, initial=jnp.inf), upper)


def _frame(L: Operator, bank: Sampled | Decomposed, dtype: Any, subject: str) -> tuple[_Frame, list[Fault]]:
    """Its coefficients have one bank axis."""
    shape = _bank_shape(bank)
    if isinstance(bank, Decomposed):
        flat = bank._replace(table=jax.vmap(lambda row: _flat(row, shape))(bank.table))
        return _exact_frame(flat), bank.faults()
    L_scaled, theta, found = expand(L, bank, subject)
    P, weights = bank_operands(L_scaled, chebyshev, theta, dtype, per_graph=bank.lmax.ndim > 0)

    def adjoint(c: Array) -> Array:
        return synthesise(P.T, weights, c.astype(weights.dtype).conj()).conj()

    def bounds() -> FrameBounds:
        # The polynomials are what is inverted, but their ripple must not pass for a kernel's support.
        first, second = (
            _bounds(_flat(values, shape), joined=True)
            for values in (on_grid(theta, grid_size(bank.plan.order, 4096)), bank.samples)
        )
        return FrameBounds(jnp.minimum(first.lower, second.lower), first.upper)

    def gram() -> LinearMap:
        if L.balance() is not None:
            return lambda x: adjoint(analyse(P, weights, x))
        # For a Hermitian L it is one polynomial of twice the degree, which is cheaper than a bank.
        degree = 2 * bank.plan.order
        values = _flat(on_grid(theta, grid_size(degree)), shape)
        squares = series((values * values.conj()).real.sum(0), degree)
        return lambda x: run_bank(L_scaled, chebyshev, squares, x, per_graph=bank.lmax.ndim > 0)

    return _Frame(adjoint, gram, bounds), found


def _exact_frame(bank: Decomposed) -> _Frame:
    def adjoint(c: Array) -> Array:
        each = jax.vmap(lambda table, y: bank._replace(table=table).H.analyse(y), (1, 0))
        return each(bank.table, c).sum(0)

    def gram() -> LinearMap:
        if len(bank.table) == 1:
            return lambda x: adjoint(bank.analyse(x))
        # L may be differentiated, and a solver's transpose would lose `matrix_function`'s own rule.
        matrix = adjoint(bank.analyse(jnp.eye(len(bank.S), dtype=bank.S.dtype)))
        return lambda x: contract("ij,j...->i...", matrix, x)

    return _Frame(adjoint, gram, lambda: _bounds(bank.table[0], joined=False))


@checked
def _frame_bounds(values: Array, lmax: Array | None) -> tuple[FrameBounds, list[Fault]]:
    bounds = _bounds(_flat(values, values.shape[:-1]), joined=lmax is not None)
    return bounds, [*([] if lmax is None else [bad_lmax(lmax)]), Fault(~jnp.isfinite(values), NOT_FINITE)]


@checked
def _synthesize(L: Operator, bank: Sampled | Decomposed, c: Array) -> tuple[Array, list[Fault]]:
    frame, found = _frame(L, bank, c.dtype, "synthesize")
    return like_signal(frame.adjoint(_flat(c, _bank_shape(bank))), c), found


@checked
def _reconstruct(
    L: Operator, bank: Sampled | Decomposed, c: Array, *, rtol: float | None
) -> tuple[Array, list[Fault]]:
    frame, found = _frame(L, bank, c.dtype, "reconstruct")
    b = L.inward(frame.adjoint(_flat(c, _bank_shape(bank))))
    rtol = 10 * default_tolerance(b.dtype) if rtol is None else rtol
    lower, upper = jax.lax.stop_gradient(frame.bounds())
    ratio = jnp.where(jnp.isinf(lower), 1, divide_or_zero(lower, upper))
    singular, rounding = ratio < _SINGULAR, 4 * epsilon(b.dtype) / ratio
    # The relative error is at most the relative residual times B / A. A refusal need not iterate.
    goal: Any = jnp.where(rounding > rtol, 1, rtol * ratio)
    gram, goal = frame.gram(), goal.reshape(goal.shape + (1,) * (b.ndim - 1))
    x, converged, _ = solve(L, lambda x: L.inward(gram(L.outward(x))), b, tol=goal)
    advice = (
        "Add the missing band (kernels.complement), or pass the lmax that the bank was made for."
        if isinstance(bank, Sampled)
        else "Add the missing band (kernels.complement)."
    )
    found += [
        Fault(singular, "The bank is no frame: all its filters vanish somewhere on the spectrum. " + advice),
        Fault(
            rounding > rtol,
            f"The bank is nearly no frame: its bounds differ by a factor of {{:.2g}}, too much for "
            f"rtol={rtol:g} in {b.dtype}. {advice} Or raise rtol, or use float64 (jax_enable_x64).",
            1 / ratio.min(),
        ),
        Fault(~jnp.isfinite(c), "c has NaN or infinite values."),
        Fault(~converged, f"reconstruct did not reach rtol={rtol:g}. Raise it, or use float64."),
    ]
    return like_signal(L.outward(x), c), found
