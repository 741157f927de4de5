"""The lowest eigenpairs of a Hermitian operator, by Chebyshev-filtered subspace iteration.

A block of vectors, somewhat wider than the k that are wanted, goes through rounds of a polynomial
filter and a Rayleigh-Ritz step. Each filter is at most 1 from a cut-off, near the block's highest
Ritz value, to the top of the spectrum, and grows exponentially below. Unlike one Lanczos vector,
a block finds every copy of a repeated eigenvalue.

References:
    Zhou, Saad, Tiago and Chelikowsky, Self-consistent-field calculations using Chebyshev-filtered
    subspace iteration, Journal of Computational Physics, 2006.
"""

import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Inexact, Int32

from gsp_jax.linalg.bounds import usable
from gsp_jax.linalg.lanczos import lanczos_start, lanczos_step
from gsp_jax.linalg.probes import hashed, positions
from gsp_jax.linalg.recurrence import Basis, advance
from gsp_jax.operators import Operator
from gsp_jax.operators.numerics import contract, epsilon, inverse_sqrt, take

_GROUP = 8
_LANCZOS_STEPS = 40
_MAX_ROUNDS = 1000
_PATIENCE = 12
_MAX_DEGREE = 4096
_POLISH_DEGREE = 8
_RESIDUAL_ULPS = 8


class NullSpace(NamedTuple):
    """Orthonormal null vectors with disjoint supports, held as their sum and a label for each node."""

    labels: Int32[Array, " n"]
    entries: Float[Array, " n"]
    dimension: Int32[Array, ""]

    def part(self, x: Inexact[Array, "n m"]) -> Inexact[Array, "n m"]:
        """Project onto the space."""
        weights = self.entries[:, None]
        return weights * take(jnp.zeros_like(x).at[self.labels].add(weights * x), self.labels)


class Space(NamedTuple):
    """Where to look for eigenvectors: on the real nodes, and orthogonal to `null`."""

    real: Bool[Array, " n"]
    null: NullSpace | None = None

    @property
    def dimension(self) -> Int32[Array, ""]:
        """How many eigenvectors there are to find."""
        return self.real.sum(dtype=jnp.int32) - (0 if self.null is None else self.null.dimension)

    def project(self, x: Inexact[Array, "n m"]) -> Inexact[Array, "n m"]:
        """Remove what rounding adds to signals that are zero on the padding."""
        return x if self.null is None else x - self.null.part(x)


class Ritz(NamedTuple):
    """Approximate eigenpairs, ascending, and the norms of their residuals."""

    values: Float[Array, " m"]
    vectors: Inexact[Array, "n m"]
    residuals: Float[Array, " m"]


class _Filter(NamedTuple):
    """A round's cut-off, the top of the spectrum, and a degree for each column."""

    cut: Float[Array, ""]
    top: Float[Array, ""]
    degrees: Float[Array, " m"]

    def rate(self, values: Array) -> Array:
        """Return by how much each degree raises the logarithm of the filter at `values`."""
        return 2 * jnp.arcsinh(jnp.sqrt(jnp.maximum(self.cut - values, 0) / (self.top - self.cut)))


class _Progress(NamedTuple):
    """The worst residual of the round before and of the best round, and what has been done."""

    before: Float[Array, ""]
    best: Float[Array, ""]
    rounds: Array | int = 0
    idle_rounds: Array | int = 0
    searched: Array | bool = False


def block_size(k: int) -> int:
    """Return how many vectors to iterate. The spare ones open a gap above the k-th eigenvalue."""
    return _GROUP * math.ceil((k + max(k // 2, _GROUP)) / _GROUP)


def lowest_ritz_pairs(
    S: Operator, space: Space, k: int, tol: float, *, semidefinite: bool
) -> tuple[Ritz, Array, Array]:
    """Iterate until the k lowest pairs have residuals below tol max|value| plus rounding.

    Args:
        S: a Hermitian matrix of norm up to 1, with zero rows and columns for padding.
        space: where to look. Pairs beyond its dimension have zero vectors.
        k: how many pairs must converge.
        tol: the relative tolerance.
        semidefinite: whether S is known to have no negative eigenvalue.

    Returns:
        More than k pairs, the residual that was asked of the first k, and the norm of S.
    """
    width = S.column_block(block_size(k))
    columns = jnp.arange(width * math.ceil(block_size(k) / width))
    live = columns < space.dimension
    wanted = live & (columns < k)
    noise = hashed(positions(S, space.real)[:, None] * len(columns) + columns).astype(S.dtype)
    noise = space.project(jnp.where(space.real[:, None] & live, noise, 0))
    low, first_cut, high = _survey(S, noise[:, 0], 2 * len(columns) / space.dimension)
    low = low if space.null is None else jnp.minimum(low, 0)
    norm = usable(jnp.maximum(-low, high))
    eps, margin = epsilon(S.dtype), norm / 32
    # The logarithm of the most that a filter may favour one vector over another. Past it, rounding
    # in the first would wipe out the second.
    headroom = -0.75 * math.log(eps)

    def target(ritz: Ritz) -> Array:
        return tol * abs(ritz.values).max(initial=0, where=wanted) + _RESIDUAL_ULPS * eps * norm

    def worst(ritz: Ritz) -> Array:
        return ritz.residuals.max(initial=0, where=wanted)

    def edges(ritz: Ritz) -> tuple[Array, Array]:
        return ritz.values.max(initial=low, where=wanted), ritz.values.max(initial=low, where=live)

    def may_hide(ritz: Ritz) -> Array:
        """Tell whether the block lies in one eigenspace, so large that a lower pair could go unseen.

        That pair's share of the start, about n^-1/2, may add too little to the residuals.
        """
        (kth, highest), goal = edges(ritz), target(ritz)
        within_reach = goal * _MAX_DEGREE**2 > norm
        room_below = kth > 3 * goal if semidefinite else True
        return (highest - kth <= 2 * goal) & (space.dimension > len(columns)) & within_reach & room_below

    def plan(ritz: Ritz, last: _Filter, worst_before: Array) -> tuple[_Filter, Array]:
        (kth, highest), goal = edges(ritz), target(ritz)
        searching = worst(ritz) <= goal
        # A repeated eigenvalue that fills the block leaves no sign of the next one. The last
        # cut-off then stays for as long as it keeps half its promise.
        gap, old_gap = highest - kth, jnp.maximum(last.cut - kth, 0)
        kept = jnp.log(worst_before / worst(ritz)) >= last.rate(kth) * last.degrees[k - 1] / 2
        gap = jnp.where(gap > old_gap / 32, gap, jnp.where(kept, old_gap, old_gap / 32))
        cut = kth + jnp.where(searching, goal / 4, jnp.maximum(gap, goal))
        new = _Filter(cut, jnp.maximum(last.top, cut + margin), last.degrees)

        settled = jnp.where(searching, ritz.values < kth - 3 * goal, ritz.residuals <= goal)
        done = jnp.cumprod(wanted & settled).sum()
        lowest = jnp.maximum(ritz.values[done] - ritz.residuals[done], low)
        lowest = jnp.where((done > 0) | (space.null is not None), lowest, jnp.minimum(low, lowest))
        limit = jnp.clip(headroom / new.rate(lowest), 2, _MAX_DEGREE)
        needed = jnp.log(jnp.maximum(8 * ritz.residuals / goal, 1)) / new.rate(ritz.values)
        contrast = new.rate(kth - 3 * goal) - new.rate(kth)
        needed = jnp.where(searching, jnp.log(space.dimension).astype(norm.dtype) / 2 / contrast, needed)
        needed = jnp.where(wanted & (columns >= done), jnp.minimum(needed, limit), 0)
        degrees = jnp.where(columns >= k - 1, needed.max(), needed)
        swamping = (columns < done) & (new.rate(ritz.values) * needed.max() > headroom)
        return new._replace(degrees=degrees), swamping.sum()

    def refine(carry: Any) -> Any:
        ritz, last, progress = carry
        first = progress.rounds == 0
        new, locked = jax.tree.map(
            functools.partial(jnp.where, first), (last, 0), plan(ritz, last, progress.before)
        )
        stride = headroom / new.rate(jnp.minimum(low, ritz.values[0]))
        block = _filter_block(S, space, ritz.vectors, new, locked, stride, width)
        better = _rayleigh_ritz(S, space, block, live, 4 * norm)
        searching = ~first & (worst(ritz) <= target(ritz))
        gained = searching | (worst(better) < 0.9 * progress.best)
        progress = _Progress(
            before=worst(ritz),
            best=jnp.where(gained, worst(better), progress.best),
            rounds=progress.rounds + 1,
            idle_rounds=jnp.where(gained, 0, progress.idle_rounds + 1),
            searched=progress.searched | searching,
        )
        return better, new, progress

    def unfinished(carry: Any) -> Array:
        ritz, _, progress = carry
        hopeful = (progress.rounds < _MAX_ROUNDS) & (progress.idle_rounds < _PATIENCE)
        open_question = (worst(ritz) > target(ritz)) | (may_hide(ritz) & ~progress.searched)
        return (progress.rounds == 0) | (hopeful & open_question)

    ones = jnp.ones(len(columns), norm.dtype)
    opening = _Filter(first_cut, high + margin, ones)
    # A block that spans the whole space needs no filter.
    degree = jnp.minimum(headroom / opening.rate(low), 2 * _LANCZOS_STEPS) * (space.dimension > len(columns))
    start = Ritz(low * ones, noise, norm * ones)
    carry = start, opening._replace(degrees=degree * ones), _Progress(norm, 4 * norm)
    ritz = jax.lax.while_loop(unfinished, refine, carry)[0]
    return ritz, target(ritz), norm


def _survey(S: Operator, noise: Array, share: Array) -> tuple[Array, Array, Array]:
    """Estimate the lowest eigenvalue, a point above a given share of them, and the highest."""

    def record(state: Any, _: None) -> Any:
        state = lanczos_step(S, state)
        return state, (state.alpha, state.beta)

    alphas, betas = jax.lax.scan(record, lanczos_start(S, noise), length=_LANCZOS_STEPS)[1]
    nodes, V = jnp.linalg.eigh(jnp.diag(alphas) + jnp.diag(betas[:-1], -1), symmetrize_input=False)
    # The weights of a Gauss rule before one of its nodes sum to no more than the measure below it.
    enough = (jnp.cumsum(V[0] ** 2) < share).sum() + 1
    return nodes[0], nodes[jnp.minimum(enough, _LANCZOS_STEPS - 1)], nodes[-1]


def _filter_block(
    S: Operator, space: Space, X: Array, design: _Filter, locked: Array, stride: Array, width: int
) -> Array:
    """Filter each group of `width` columns to the highest degree that one of them needs.

    The first `locked` columns stay as they are, and are projected out every `stride` degrees.
    """

    def deflate(x: Array) -> Array:
        def against(group: Array, x: Array) -> Array:
            U = jax.lax.dynamic_slice_in_dim(X, group * _GROUP, _GROUP, axis=1)
            chosen = group * _GROUP + jnp.arange(_GROUP) < locked
            return x - contract("ni,ij->nj", U, chosen[:, None] * _gram(U, x))

        return space.project(jax.lax.fori_loop(0, -(-locked // _GROUP), against, x))

    def polynomial(x: Array, cut: Array, degree: Array) -> Array:
        centre, radius = (design.top + cut) / 2, (design.top - cut) / 2
        M = S.with_diagonal(S.inner_diagonal - centre)
        turns, leg = jnp.ceil(degree / 2).astype(int), jnp.clip(stride / 2, 1, _MAX_DEGREE).astype(int)

        def turn(index: Array, pair: Any) -> Any:
            # Two steps a turn let the two vectors trade places without a copy.
            for later in (jnp.minimum(2 * index, 1), jnp.minimum(2 * index + 1, 1)):
                pair = advance(M, Basis((1 + later) / radius, None, later), pair, None)
            return pair

        def tidy(pair: Any) -> Any:
            current, previous = jax.lax.map(deflate, jnp.stack(pair))
            scale = inverse_sqrt(_squares(current))
            return current * scale, previous * scale

        def run(carry: Any) -> Any:
            index, pair = carry
            pair = jax.lax.cond(index > 0, tidy, lambda pair: pair, pair)
            return index + leg, jax.lax.fori_loop(index, jnp.minimum(index + leg, turns), turn, pair)

        pair = jax.lax.while_loop(lambda carry: carry[0] < turns, run, (0, (x, jnp.zeros_like(x))))[1]
        return pair[0]

    def filter_group(group: Array, Y: Array) -> Array:
        degree = jax.lax.dynamic_slice_in_dim(design.degrees, group * width, width).max()
        x = jax.lax.dynamic_slice_in_dim(X, group * width, width, axis=1)
        # A long recurrence piles up rounding at high frequencies, which a short one removes.
        cuts = jnp.stack([design.cut, design.cut + (design.top - design.cut) / 16])
        degrees = jnp.stack([degree, jnp.where(degree > 8 * _POLISH_DEGREE, _POLISH_DEGREE, 0)])
        y = jax.lax.fori_loop(0, 2, lambda i, y: deflate(polynomial(y, cuts[i], degrees[i])), x)
        y = jnp.where(group * width + jnp.arange(width) < locked, x, y)
        return jax.lax.dynamic_update_slice_in_dim(Y, y, group * width, axis=1)

    return jax.lax.fori_loop(0, X.shape[1] // width, filter_group, X)


def _rayleigh_ritz(S: Operator, space: Space, X: Array, live: Array, beyond: Array) -> Ritz:
    """Return the best pairs within the span of the live columns. The others are `beyond` and zero."""
    eps, dead = epsilon(S.dtype), jnp.diag(~live)

    def whitening(X: Array) -> tuple[Array, Array]:
        """Return W that makes X W orthonormal, and whether X is sound enough for that to be exact."""
        gram = _gram(X, X) + dead
        scale = inverse_sqrt(gram.diagonal().real)
        sizes, V = jnp.linalg.eigh(scale[:, None] * gram * scale)
        root = contract("ik,k,jk->ij", V, jnp.maximum(sizes, eps * sizes[-1]) ** -0.5, V.conj())
        return scale[:, None] * root * live, sizes[0] > 0.25

    def whiten(carry: Any) -> Any:
        count, X, W, _ = carry
        X = jax.lax.cond(count == 0, lambda: X, lambda: space.project(contract("ni,ij->nj", X, W)))
        return count + 1, X, *whitening(X)

    start = 0, X, dead.astype(X.dtype), False
    _, X, W, sound = jax.lax.while_loop(lambda carry: (carry[0] < 6) & ~carry[3], whiten, start)
    image = S.apply(X)
    values, V = jnp.linalg.eigh(contract("ki,kl,lj->ij", W.conj(), _gram(X, image), W) + beyond * dead)
    X, image = (contract("ni,ij->nj", Y, contract("ik,kj->ij", W, V) * live) for Y in (X, image))
    residuals = jnp.sqrt(_squares(image - values * X))
    # Columns that are not independent must not pass for converged.
    return Ritz(values, X, residuals + ~sound)


def _gram(X: Array, Y: Array) -> Array:
    return contract("ni,nj->ij", X.conj(), Y)


def _squares(X: Array) -> Array:
    return (X.conj() * X).real.sum(0)
