"""The sparse product and the renumbering of signals, with transposes that need no scatter."""

import functools
import math
import os

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int32

from gsp_jax.operators.layout import Entries, Layout
from gsp_jax.operators.numerics import take
from gsp_jax.operators.primitive import Multilinear

LANES = 8
_UNROLL_LIMIT = 400
_THREADED_ROWS = 4096
_CACHE_BYTES = 12 << 20


def column_block(layout: Layout, columns: int, itemsize: int) -> int:
    """Choose how many columns a recurrence should carry at a time.

    A CPU wants whole vectors of columns, and few enough that the signal stays in its cache.
    """
    if jax.default_backend() != "cpu" or columns <= 1:
        return columns
    fitting = _CACHE_BYTES // (3 * max(layout.num_nodes, 1) * itemsize)
    if columns <= 3 and fitting < 8 * LANES and (layout.local or columns == 2):
        return columns
    # Where even one vector of columns overflows the cache, whole cache lines use memory best.
    widest = 3 * LANES if fitting < LANES // 2 else max(fitting * 5 // 4, LANES)
    widths = range(LANES, min(widest, columns + LANES) + 1, LANES)
    # Reading the matrix once more costs about as much as one more vector.
    return min(widths, key=lambda width: math.ceil(columns / width) * (width + LANES))


def missing_rows(n: int) -> int:
    """Return how many rows to add for a CPU's threads to get equal shares, which XLA compiles better."""
    threaded = jax.default_backend() == "cpu" and n > _THREADED_ROWS
    return -n % (os.cpu_count() or 1) if threaded else 0


def _gather_sum(index: Int32[Array, "width m"], weight: Array, x: Array, spent: int) -> Array:
    """Return the sum over the width of `weight * x[index]`; `spent` operations are fused to it."""
    width, columns = len(index), x.shape[1]
    # On a CPU, LLVM unrolls the loop over columns into scalar code unless its body times its length
    # passes a limit; above that it uses vectors, which are three times faster. Multiplying by a
    # one and adding a zero that the compiler cannot see through makes up the difference.
    on_vectors = jax.default_backend() == "cpu" and columns >= LANES
    ballast = max(0, (_UNROLL_LIMIT // columns - 3 * width - spent + 1) // 2) if on_vectors else 0
    zero = jnp.minimum(index[0, 0], 0).astype(x.dtype) if ballast else 0
    terms = []
    for place in range(width):
        neighbour = take(x, _in_range(index[place], x))
        for _ in range((ballast + place) // width):
            neighbour = neighbour * (1 + zero) + zero
        terms.append(weight[place][:, None] * neighbour)
    return functools.reduce(jnp.add, terms)


def _in_range(index: Int32[Array, " m"], x: Array) -> Int32[Array, " m"]:
    """Return `index` unchanged, in a form that spares a gather its two signed clamps.

    The limit is always len(x) - 1. It is made to depend on x so that it stays in the gather's loop.
    """
    sign_bit = jnp.uint32(1 << 31)
    limit = jnp.minimum((x[0, 0] == 0).astype(jnp.uint32) | sign_bit, len(x) - 1)
    return jnp.minimum(index.astype(jnp.uint32), limit).astype(jnp.int32)


def plain_product(
    layout: Layout,
    sides: tuple[Entries, Entries],
    scale: Array,
    x: Array,
    addend: Array | None = None,
) -> Array:
    """Return `scale * M x + addend`, where `sides` holds the entries of M and of its transpose."""
    entries, shape = sides[0], x.shape
    if x.size == 0:
        return x
    x = x.reshape(len(x), -1)
    y = entries.diagonal[:, None] * x
    if layout.head.size:
        y += _gather_sum(layout.head, entries.head, x, spent=6 if addend is None else 12)
    y = scale * y if addend is None else scale * y + addend.reshape(x.shape)
    if layout.tail.size:
        y = layout.add_chunks(
            y, lambda part: scale * _gather_sum(layout.tail[:, part], entries.tail[:, part], x, spent=2)
        )
    return y.reshape(shape)


def _entry_cotangent(layout: Layout, y: Array, scale: Array, x: Array) -> tuple[Entries, Entries]:
    def dots(left: Array, index: Array) -> Array:
        if index.size == 0:
            return jnp.zeros(index.shape, x.dtype)
        return scale * (left * take(x, index)).sum(range(2, x.ndim + 1))

    diagonal = scale * (y * x).sum(range(1, x.ndim))
    entries = Entries(diagonal, dots(y, layout.head), dots(take(y, layout.tail_rows), layout.tail))
    return entries, jax.tree.map(jnp.zeros_like, entries)


def _fold_signals(
    batched: tuple[bool, ...],
    layout: Layout,
    sides: tuple[Entries, Entries],
    scale: Array,
    x: Array,
    addend: Array | None = None,
) -> Array | None:
    if batched != (False, False, True):
        return None
    addend = None if addend is None else jnp.moveaxis(addend, 0, 1)
    return jnp.moveaxis(product(layout, sides, scale, jnp.moveaxis(x, 0, 1), addend=addend), 1, 0)


product: Multilinear = Multilinear(
    plain_product,
    transposes=(
        _entry_cotangent,
        lambda layout, sides, y, x: (y * product(layout, sides, jnp.ones((), x.dtype), x)).sum(),
        lambda layout, sides, scale, y: product(layout, sides[::-1], scale, y),
    ),
    fold=_fold_signals,
    fuses_addend=True,
)

_permutation: Multilinear = Multilinear(
    lambda orders, x: take(x, orders[0]),
    transposes=(lambda orders, y: _permutation(orders[::-1], y),),
    fold=lambda _, orders, x: jnp.moveaxis(_permutation(orders, jnp.moveaxis(x, 0, 1)), 1, 0),
)


def permute(x: Array, order: Int32[Array, " n"] | None, inverse: Int32[Array, " n"] | None) -> Array:
    """Return `x[order]`, or `x` itself if there is no order."""
    return x if order is None else _permutation((order, inverse), x)
