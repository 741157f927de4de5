"""Classifying nodes from a few labelled ones."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from gsp_jax.inference.arguments import as_known, stopping
from gsp_jax.inference.tikhonov import as_softness, fill
from gsp_jax.linalg.probes import real_nodes
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import concrete
from gsp_jax.spectral.fourier import as_node_mask


def propagate_labels(
    L: Matrix,
    labels: Int[ArrayLike, " n"],
    known: Bool[ArrayLike, " n"],
    *,
    num_classes: int | None = None,
    gamma: Float[ArrayLike, ""] | None = None,
    node_mask: Bool[ArrayLike, " n"] | None = None,
    tol: float | None = None,
    max_iterations: int | None = None,
) -> Float[Array, "n classes"]:
    """Return a score for each node and class, by inpainting the indicator of each class.

    For a combinatorial or random-walk Laplacian each row is a probability distribution: with no
    `gamma`, that of the first label which a random walk from the node meets. `argmax(1)` classifies.

    Args:
        L: as for `inpaint`.
        labels: classes numbered from 0. Those of unknown nodes are ignored, and may be -1 or NaN.
        known: True for the labelled nodes.
        num_classes: by default one more than the largest known label. Needed for traced labels.
        gamma: if positive, neighbours can outvote a known label.
        node_mask: False for the padding of a dense matrix.
        tol: as for `inpaint`.
        max_iterations: as for `inpaint`.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1, 2], [1, 2, 3]))
        >>> labels = jnp.array([0, -1, -1, 1])
        >>> gsp.propagate_labels(L, labels, labels >= 0).argmax(1).tolist()
        [0, 0, 1, 1]
    """
    M = as_operator(L, "L")
    labels = as_signal(labels, M.num_nodes, "labels")
    if labels.ndim != 1 or jnp.iscomplexobj(labels):
        raise ValueError(
            f"labels must be one class number per node, not {labels.dtype} of shape {labels.shape}. "
            "For scores or one-hot rows, use inpaint."
        )
    known = as_known(known, labels)
    if num_classes is None:
        values, mask = concrete(labels), concrete(known)
        if values is None or mask is None:
            raise ValueError("The labels are traced, so their largest is unknown: pass num_classes=.")
        num_classes = int(values[mask & np.isfinite(values)].max(initial=0)) + 1
        if num_classes > max(M.num_nodes, 2):
            raise ValueError(
                f"The largest label is {num_classes - 1:,} on {M.num_nodes:,} nodes. Number the classes "
                "from 0 with np.unique(labels, return_inverse=True), or pass num_classes=."
            )
    options = {"num_classes": as_count(num_classes, "num_classes", 1), **stopping(tol, max_iterations)}
    return _propagate(M, labels, known, as_softness(gamma), as_node_mask(node_mask, M), **options)


@checked
def _propagate(
    L: Operator,
    labels: Array,
    known: Array,
    gamma: Array | None,
    node_mask: Array | None,
    *,
    num_classes: int,
    tol: float | None,
    max_iterations: int | None,
) -> tuple[Array, list[Fault]]:
    indicators = labels[:, None] == jnp.arange(num_classes)
    invalid = known & L.outward(real_nodes(L, node_mask)) & ~indicators.any(1)
    message = f"A known node has the label {{:g}}, but classes are the integers 0 to {num_classes - 1}."
    scores, found = fill(
        L,
        indicators,
        known,
        gamma,
        node_mask,
        tol=tol,
        max_iterations=max_iterations,
        subject="propagate_labels",
    )
    return scores, [
        Fault(invalid, message, jnp.append(labels, 0)[jnp.append(invalid, True).argmax()]),
        *found,
    ]
