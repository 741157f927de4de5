"""Laplacians and other normalisations of an adjacency matrix."""

from typing import Literal, get_args

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from gsp_jax.linalg.bounds import bound, scaled
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, checked, faults
from gsp_jax.operators.numerics import as_array, divide_or_zero, inverse_sqrt

Kind = Literal[
    "combinatorial",
    "normalized",
    "random_walk",
    "signed",
    "signed_normalized",
    "magnetic",
    "magnetic_combinatorial",
]
_NORMALIZED = ("normalized", "signed_normalized", "magnetic")


def laplacian(A: Matrix, kind: Kind = "combinatorial", *, q: Float[ArrayLike, ""] | None = None) -> Matrix:
    """Return a Laplacian of the graph with adjacency A, in the same form as A.

    D holds the row sums of A. A loop counts once, and an isolated node has a zero row.

    | kind | formula |
    |---|---|
    | `"combinatorial"` | D - A |
    | `"normalized"` | D^-1/2 (D - A) D^-1/2 |
    | `"random_walk"` | D^-1 (D - A) |
    | `"signed"`, `"signed_normalized"` | the first two, with D the row sums of abs(A) |
    | `"magnetic_combinatorial"`, `"magnetic"` | the first two for (A + A^T) / 2, with phases |

    The phases multiply the entries by exp(2 pi i q (A - A^T)).

    Args:
        A: the adjacency matrix. Only the signed kinds take negative weights.
        kind: which Laplacian. The magnetic ones are Hermitian for a directed graph.
        q: the charge of a magnetic Laplacian; 0.25 by default.

    Examples:
        >>> gsp.laplacian(np.array([[0, 3], [3, 0]])).tolist()
        [[3.0, -3.0], [-3.0, 3.0]]

    References:
        Zhang et al., MagNet: a neural network for directed graphs, NeurIPS 2021.
    """
    require_kind(kind)
    if q is not None and not kind.startswith("magnetic"):
        raise ValueError(f"q belongs to the magnetic Laplacians, not to kind={kind!r}.")
    charge = None if q is None else as_array(q, "q")
    if charge is not None and charge.shape != ():
        raise ValueError(f"q must be one number, but has shape {charge.shape}. Use vmap for several.")
    return _laplacian(as_operator(A, "A"), charge, kind=kind)


def gcn_adjacency(A: Matrix) -> Matrix:
    """Return (D + I)^-1/2 (A + I) (D + I)^-1/2, where D holds the row sums of A.

    Examples:
        >>> bool(jnp.allclose(gsp.gcn_adjacency(np.array([[0, 1], [1, 0]])), 0.5))
        True

    References:
        Kipf and Welling, Semi-supervised classification with graph convolutional networks,
        ICLR 2017.
    """
    return _gcn_adjacency(as_operator(A, "A"))


def scaled_laplacian(A: Matrix, kind: Kind, subject: str) -> Matrix:
    """Return a layer's operator: the Laplacian with its spectrum moved into [-1, 1]."""
    return _scaled_laplacian(as_operator(A, "A"), kind=kind, subject=subject)


def require_kind(kind: str) -> None:
    """Refuse a name that is not a kind of Laplacian."""
    if kind not in get_args(Kind):
        raise ValueError(f"kind must be one of {', '.join(get_args(Kind))}, not {kind!r}.")


def build_laplacian(A: Operator, q: Array | None = None, *, kind: Kind) -> tuple[Operator, list[Fault]]:
    """Compute `laplacian` and its faults."""
    found = weight_faults(A, signed=kind.startswith("signed"))
    loops = A.inner_diagonal
    if kind.startswith("magnetic"):
        charge = jnp.asarray(0.25 if q is None else q, A.dtype)
        found.append(Fault(~jnp.isfinite(charge), "q is {:g}, but must be finite.", charge))
        sizes = A.map_links(lambda a, b: (a + b) / 2, hermitian=True)
        links = A.map_links(
            lambda a, b: -(a + b) / 2 * jnp.exp(2j * jnp.pi * charge * (a - b)), hermitian=True
        )
    else:
        sizes = A.map_links(lambda a, _: abs(a) if kind.startswith("signed") else a)
        links = A.map_links(lambda a, _: -a)

    # Loops cancel in D - A. Leaving them out of both keeps a heavy one from rounding the rest away.
    linked = sizes.row_sums()
    loop_sizes = abs(loops) if kind.startswith("signed") else loops
    degrees, diagonal = linked + loop_sizes, linked + (loop_sizes - loops)
    found.append(Fault(jnp.isinf(degrees), f"A degree overflows {A.dtype}. Scale the weights down."))
    if kind == "random_walk":
        links = links.scale_nodes(divide_or_zero(1, degrees), jnp.ones_like(degrees))
        walk = links.with_diagonal(divide_or_zero(diagonal, degrees))
        return walk.as_laplacian(degrees), found
    if kind in _NORMALIZED:
        sink = (
            "The graph is directed and a node has arcs in but none out, so D^-1/2 is undefined. "
            'Use symmetrize(A), or kind="magnetic" or "random_walk".'
        )
        if sizes.may_be_directed:
            found.append(Fault((degrees == 0) & (sizes.T.row_sums() > 0), sink))
        scale = inverse_sqrt(degrees)
        links, diagonal = links.scale_nodes(scale, scale), divide_or_zero(diagonal, degrees)
    return links.with_diagonal(diagonal).as_laplacian(), found


def build_gcn_adjacency(A: Operator) -> tuple[Operator, list[Fault]]:
    """Compute `gcn_adjacency` and its faults."""
    found = weight_faults(A, signed=False)
    looped = A.with_diagonal(A.inner_diagonal + 1)
    scale = inverse_sqrt(looped.row_sums())
    return looped.scale_nodes(scale, scale), found


def weight_faults(A: Operator, *, signed: bool) -> list[Fault]:
    """Return the faults of an adjacency matrix's weights."""
    if jnp.issubdtype(A.dtype, jnp.complexfloating):
        raise ValueError('A has complex weights. Keep them real; kind="magnetic" adds the phases.')
    if signed:
        return [faults.nonfinite(A)]
    lowest = A.most_negative()
    message = 'A has a negative weight, {:g}. Use the Laplacian of kind="signed", or abs(A).'
    return [faults.nonfinite(A), Fault(lowest < 0, message, lowest)]


@checked
def _scaled_laplacian(A: Operator, *, kind: Kind, subject: str) -> tuple[Operator, list[Fault]]:
    L, found = build_laplacian(A, kind=kind)
    if not kind.startswith("magnetic"):
        found.insert(0, faults.asymmetric(A.asymmetric(), subject))
    return scaled(L, jnp.array(2) if kind in (*_NORMALIZED, "random_walk") else bound(L)), found


_laplacian = checked(build_laplacian)
_gcn_adjacency = checked(build_gcn_adjacency)
