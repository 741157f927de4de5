"""The linear systems of quadratic regularisation, solved with a bound on the error."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from gsp_jax.linalg.differences import exact_row_sums, link_differences
from gsp_jax.linalg.solvers import ErrorControl, Solution, max_norm, solve, two_norm
from gsp_jax.operators import Operator
from gsp_jax.operators.numerics import divide_or_zero, epsilon

_SLACK = 0.3


class System(NamedTuple):
    """The matrix diag(fidelity) + gamma L, on the `free` nodes. Arrays are in L's order.

    Attributes:
        L: a Laplacian.
        gamma: its weight.
        fidelity: one number, or an array that broadcasts to `(n, columns)`; None for zero.
        free: a mask of the unknowns, likewise; None for everywhere. Vectors are zero elsewhere.
        weights: `(n, 1)` factors for the rows that make the matrix Hermitian; None for ones.
    """

    L: Operator
    gamma: Float[Array, ""]
    fidelity: Float[Array, "..."] | None
    free: Any
    weights: Float[Array, "n 1"] | None

    def rows(self, y: Array) -> Array:
        """Weigh the rows of a product or a right-hand side, and drop those that are not free."""
        y = y if self.weights is None else self.weights * y
        return y if self.free is None else jnp.where(self.free, y, 0)

    def diagonal(self) -> Array:
        """Return the diagonal, as one column or one for each signal."""
        own = self.gamma * self.L.inner_diagonal.real[:, None]
        return self.rows(own if self.fidelity is None else own + self.fidelity)

    def solve(self, b: Array, bound: Any, norm: Any, floor: float = 0.0, **options: Any) -> Solution:
        """Solve for a `b` that went through `rows`. The other arguments are `ErrorControl`'s."""
        L, fixed = self.L, jax.lax.stop_gradient(self)
        scale = divide_or_zero(1, fixed.diagonal())
        excess = fixed.gamma * exact_row_sums(fixed.L)[:, None]
        excess = excess if fixed.fidelity is None else excess + fixed.fidelity

        def matvec(x: Array) -> Array:
            return self.rows(L.apply(x, self.gamma, None if self.fidelity is None else self.fidelity * x))

        def precise(x: Array) -> Array:
            return fixed.rows(excess * x + fixed.gamma * link_differences(fixed.L, x))

        control = ErrorControl(precise, bound, norm, floor)
        return solve(L, matvec, b, precondition=lambda r: scale * r, control=control, **options)

    def solve_damped(self, b: Array, **options: Any) -> Solution:
        """Solve where the fidelity is one throughout, so the error is at most the residual's norm.

        That holds for the error's norm if L is Hermitian, and at each node if it is a random-walk one.
        """
        weights = 1 if self.weights is None else self.weights
        relative = 1 / weights

        def bound(r: Array, *_: Array) -> Array:
            return two_norm(self.L, r * relative)

        floor = 1.0 if self.weights is None else 0.0
        return self.solve(b, bound, lambda x: two_norm(self.L, x), floor, **options)

    def amplification(self, max_iterations: int | None) -> Array:
        """Bound |A^-1 r| / |r / diagonal| in the maximum norm; NaN if A is singular or nearly so.

        With minus the magnitudes of its links, A becomes a matrix C for which |A^-1| <= C^-1 entry by
        entry. So a v with C v >= (1 - slack) diagonal gives the bound, max v / (1 - slack). For
        D - A, v is the time that a random walk takes to reach a measurement.
        """
        system = jax.lax.stop_gradient(self)
        L = system.L.map_links(lambda a, _: -abs(a)).with_diagonal(system.L.inner_diagonal.real)
        system = system._replace(L=L)
        diagonal = system.diagonal()

        def bound(r: Array, v: Array, b: Array) -> Array:
            # b / diagonal is the same at every free node, and a true v is no smaller.
            size, least = max_norm(L, v), max_norm(L, divide_or_zero(b, diagonal))
            hopeless = size * epsilon(L.dtype) > 64 * least
            return jnp.where(hopeless, jnp.nan, jnp.maximum(size, least) * max_norm(L, divide_or_zero(r, b)))

        v = system.solve(
            diagonal, bound, lambda v: max_norm(L, v), tol=_SLACK, max_iterations=max_iterations
        ).x
        # The argument needs C to be definite, which a v with no negative entry proves.
        failed = max_norm(L, (~(v >= 0) | (diagonal < 0)).astype(v.dtype)) > 0
        return jnp.where(failed, jnp.nan, max_norm(L, v) / (1 - _SLACK))

    def solve_anchored(self, b: Array, amplification: Array, **options: Any) -> Solution:
        """Solve where only some nodes are measured, to `tol` at every node."""
        scale = divide_or_zero(1, jax.lax.stop_gradient(self).diagonal())

        def bound(r: Array, *_: Array) -> Array:
            return amplification * max_norm(self.L, scale * r)

        return self.solve(b, bound, lambda x: max_norm(self.L, x), **options)


def over_columns(M: Operator, function: Callable[..., Any], *signals: Array) -> tuple[Array, Any]:
    """Run `function(*blocks) -> (block, flags)` on columns in blocks of the operator's best width.

    Signals are `(n, columns)`, in the caller's order. Returns the joined result and stacked flags.
    """
    n, columns = signals[0].shape
    width = M.column_block(columns)

    def run(blocks: Any) -> tuple[Array, Any]:
        result, flags = function(*map(M.inward, blocks))
        return M.outward(result), flags

    # Copies of the last column fill the last block, so that it has no fault of its own.
    padded = [jnp.pad(x, [(0, 0), (0, -columns % width)], "edge") for x in signals]
    if width >= columns:
        result, flags = run(padded)
    else:
        result, flags = jax.lax.map(run, [x.reshape(n, -1, width).swapaxes(0, 1) for x in padded])
        result = result.swapaxes(0, 1).reshape(n, -1)
    return result[:, :columns], flags
