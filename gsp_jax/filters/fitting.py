"""Identifying a polynomial filter from its inputs and outputs."""

import jax
import jax.numpy as jnp
from jax.scipy.linalg import solve_triangular
from jaxtyping import Array, ArrayLike, Bool, Float, Inexact, Shaped

from gsp_jax.filters.bases import BasisLike, Family, as_family
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked, faults
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import as_array, contract, divide_or_zero, epsilon, float_dtype, per_node

_BLOCK = 4096


def fit_filter(
    S: Matrix,
    x: Shaped[ArrayLike, "n *signals"],
    y: Shaped[ArrayLike, "n *signals"],
    order: int,
    *,
    basis: BasisLike = "monomial",
    known: Bool[ArrayLike, "n ..."] | None = None,
    ridge: Float[ArrayLike, ""] = 0.0,
) -> Inexact[Array, " terms"]:
    """Return the theta that minimises |poly_filter(S, theta, x, basis=basis) - y|^2 + ridge |theta|^2.

    It takes `order` products and stores `order + 1` copies of x. Signals that do not determine
    theta to about three digits are an error.

    Args:
        S: any shift, directed or not.
        x: the inputs. All of them share one filter.
        y: the outputs.
        order: the degree.
        basis: see `poly_filter`. Above a degree of about 5, use `"chebyshev"` on a matrix whose
            spectrum fills [-1, 1], such as `rescale(L, max_eigenvalue(L))`.
        known: where y was observed, for each node or each entry. Elsewhere y may be NaN. It also
            masks the padding of a dense matrix.
        ridge: the weight of the penalty.

    Examples:
        >>> S, x = gsp.from_edges([0, 1], [1, 2], directed=True), jnp.array([0, 0, 1])
        >>> [round(value, 4) for value in gsp.fit_filter(S, x, jnp.array([3, 2, 1]), 2).tolist()]
        [1.0, 2.0, 3.0]
    """
    M = as_operator(S, "S")
    if M.graph_shape:
        raise ValueError("One fit to a union would mix its graphs. Use pad_batch and vmap.")
    x, y, ridge = as_signal(x, M.num_nodes, "x"), as_signal(y, M.num_nodes, "y"), as_array(ridge, "ridge")
    if x.shape != y.shape:
        raise ValueError(f"x and y must have one shape, not {x.shape} and {y.shape}.")
    if ridge.shape != () or jnp.iscomplexobj(ridge):
        raise ValueError(f"ridge must be one real number, not {ridge.dtype} of shape {ridge.shape}.")
    if known is not None:
        known = as_signal(known, M.num_nodes, "known")
        if known.dtype != bool or known.shape not in (y.shape[:1], y.shape):
            raise ValueError(
                f"known must be a mask of shape {y.shape[:1]} or {y.shape}, not {known.dtype} {known.shape}."
            )
    return _fit(M, as_family(basis), x, y, known, ridge, order=as_count(order, "order"))


@checked
def _fit(
    M: Operator, family: Family, x: Array, y: Array, known: Array | None, ridge: Array, *, order: int
) -> tuple[Array, list[Fault]]:
    M = M.astype(float_dtype(M.dtype, x.dtype, y.dtype))
    x, y = M.inward(x.astype(M.dtype)), M.inward(y.astype(M.dtype))
    terms = family.terms(M, x, order)
    for mask in (M.real_nodes, None if known is None else M.inward(known)):
        if mask is not None:
            terms, y = jnp.where(per_node(mask, y), terms, 0), jnp.where(per_node(mask, y), y, 0)
    theta, determined = _least_squares(
        terms.reshape(order + 1, y.size), y.ravel(), ridge.astype(y.real.dtype)
    )
    undetermined = (
        f"In {M.dtype}, these signals determine only {{:.0f}} of the {order + 1} coefficients. Lower the "
        'order, use basis="chebyshev" on rescale(L, max_eigenvalue(L)), add signals, or pass a ridge= '
        "of about 1e-6 times the sum of x's squares."
    )
    return theta, [
        faults.nonfinite(M),
        *family.faults(),
        Fault(
            ~(jnp.isfinite(ridge) & (ridge >= 0)),
            "ridge is {:g}, but must be finite and not negative.",
            ridge,
        ),
        Fault(
            ~(jnp.isfinite(x) & jnp.isfinite(y)), "x or y has NaN or infinite entries. Mask y's with known=."
        ),
        Fault(determined <= order, undetermined, determined),
    ]


def _least_squares(
    terms: Inexact[Array, "k m"], y: Inexact[Array, " m"], ridge: Array
) -> tuple[Array, Array]:
    """Return the solution and the numerical rank.

    A QR factor, held constant, makes the normal equations well conditioned. Derivatives then pass
    through those alone, and hold at ridge = 0 too.
    """
    # Blocks of equations that fit the cache are several times faster to factor than all at once.
    size = min(_BLOCK, max(len(y), 1))
    extra, identity = -len(y) % size, jnp.eye(len(terms), dtype=terms.dtype)
    blocks = jnp.pad(terms, [(0, 0), (0, extra)]).reshape(len(terms), -1, size).swapaxes(0, 1)
    held, root = jax.lax.stop_gradient((blocks, jnp.sqrt(ridge)))
    factors = jax.lax.map(lambda block: jnp.linalg.qr(block.T, mode="r"), held)
    R = jnp.linalg.qr(jnp.concatenate([factors.reshape(-1, len(terms)), root * identity]), mode="r")
    singular = jnp.linalg.svd(divide_or_zero(R, abs(R).max(0)), compute_uv=False)
    rank = (singular > 1e3 * epsilon(R.dtype) * singular[0]).sum()
    inverse = solve_triangular(R, identity)

    def normal_equations(part: tuple[Array, Array]) -> tuple[Array, Array]:
        Q = contract("kj,km->jm", inverse, part[0])
        return contract("im,jm->ij", Q.conj(), Q), contract("jm,m->j", Q.conj(), part[1])

    grams, sides = jax.lax.map(normal_equations, (blocks, jnp.pad(y, (0, extra)).reshape(-1, size)))
    gram = grams.sum(0) + contract("ki,kj->ij", ridge * inverse.conj(), inverse)
    return contract("kj,j->k", inverse, jnp.linalg.solve(gram, sides.sum(0))), rank
