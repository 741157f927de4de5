"""Banks whose bands follow a graph's spectrum."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from gsp_jax.filters.kernel import KernelLike, evaluate
from gsp_jax.kernels.build import Domain, Parameter, clamp, derive
from gsp_jax.linalg.bounds import spectral_bound, usable
from gsp_jax.operators import Matrix, as_operator
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import as_array, divide_or_zero
from gsp_jax.spectral.density import eigenvalue_counts

_RISING = Domain("strictly increasing", lambda value: value[1:] > value[:-1])
_NOT_FALLING = Domain("in ascending order", lambda value: value[1:] >= value[:-1])


def warped(
    bank: KernelLike, knots: Float[ArrayLike, " k"], values: Float[ArrayLike, " k"]
) -> Callable[[Array], Array]:
    """Return the bank g(w(lambda)), for the monotone cubic w that takes `values` at `knots`.

    w is constant outside the knots. Warping keeps a tight bank tight.

    Examples:
        >>> bank = gsp.kernels.warped(gsp.kernels.itersine(1.0, 3), [0, 1, 8], [0, 0.5, 1])
        >>> bank(1.0).round(4).tolist()
        [0.0, 1.0, 0.0]
    """
    knots, values = as_array(knots, "knots"), as_array(values, "values")
    if knots.ndim != 1 or knots.shape != values.shape or len(knots) < 2:
        raise ValueError(
            f"knots {knots.shape} and values {values.shape} must be lists of one length, 2 at least."
        )
    return derive(
        _warped, [bank], Parameter("knots", knots, _RISING), Parameter("values", values, _NOT_FALLING)
    )


def adapted(
    L: Matrix,
    bank: KernelLike,
    *,
    num_knots: int = 16,
    node_mask: Bool[ArrayLike, " n"] | None = None,
) -> Callable[[Array], Array]:
    """Return a bank warped by the distribution of L's eigenvalues, which it estimates matrix-free.

    An evenly spaced bank then has about as many eigenvalues in each band.

    Args:
        L: a Laplacian. For a disjoint union, the one result follows all its eigenvalues together.
        bank: a bank on [0, 1], such as `itersine(1, 6)`.
        num_knots: the number of evenly spaced points at which the eigenvalues are counted. More
            follow the spectrum closer, and need a higher order to filter with.
        node_mask: False for the padding of a dense matrix.

    References:
        Shuman, Wiesmeyr, Holighaus and Vandergheynst, Spectrum-adapted tight graph wavelet and
        vertex-frequency frames, 2015.
    """
    M, size = as_operator(L, "L"), as_count(num_knots, "num_knots", 2)
    lmax = usable(spectral_bound(L).max())
    knots = lmax * np.linspace(0, 1, size, dtype=jnp.finfo(M.dtype).dtype)
    counts = eigenvalue_counts(L, knots, order=max(100, 6 * size), node_mask=node_mask)
    counts = counts.reshape(-1, size).sum(0)
    # Where there are no eigenvalues, rounding could let the counts fall.
    return warped(bank, knots, jax.lax.cummax(divide_or_zero(counts, counts[-1])))


def _warped(x: Array, bank: Any, knots: Array, values: Array) -> Array:
    widths = jnp.diff(knots)
    secants = jnp.diff(values) / widths
    # A weighted harmonic mean of the secants on both sides keeps the cubic monotone.
    before, after = 2 * widths[1:] + widths[:-1], widths[1:] + 2 * widths[:-1]
    product = (before + after) * secants[:-1] * secants[1:]
    inner = divide_or_zero(product, before * secants[1:] + after * secants[:-1])
    slopes = jnp.concatenate([secants[:1], inner, secants[-1:]])

    i = (x[:, None] >= knots[1:-1]).sum(1)
    t = clamp((x - knots[i]) / widths[i], 0, 1)
    bend = (1 - t) * (slopes[i] - secants[i]) - t * (slopes[i + 1] - secants[i])
    return evaluate(bank, values[i] + widths[i] * t * (secants[i] + (1 - t) * bend))
