"""The cotangent weights of a triangle mesh.

Side s of a face runs from its corner s to its corner s + 1, and is numbered 3 * face + s.
"""

import numpy as np
from jaxtyping import ArrayLike, Float, Int, Real

from gsp_jax.graphs.neighbors import as_points, undirected
from gsp_jax.graphs.structure import as_nodes
from gsp_jax.operators import SparseMatrix

# Weights this small are the rounding of zero, as opposite two right angles.
_NEGLIGIBLE = 1e-9
# No two sides together may exceed the third by less than this share of the mean side.
_THINNEST = 1e-6


def mesh_graph(
    vertices: Real[ArrayLike, "n dim"], faces: Int[ArrayLike, "faces 3"], *, delaunay: bool = True
) -> SparseMatrix:
    """Weigh each edge of a triangle mesh by half the sum of the cotangents of its opposite angles.

    `laplacian(A)` is then the stiffness matrix: f^T L f is the integral of |grad f|^2.

    Obtuse triangles would give negative weights. So edges are first flipped within the surface,
    whose shape and vertices stay as they are, until none is negative. A mesh that has no negative
    weight is left alone. Boundaries, edges of three or more faces and flat triangles are allowed.

    Args:
        vertices: one row of coordinates per vertex.
        faces: three vertex indices per triangle, counted from 0, in either orientation.
        delaunay: False keeps the mesh's own edges and any negative weights. D - A is then still
            semidefinite, but `laplacian` refuses A and its `"signed"` kind is another operator:
            use `as_sparse(scipy.sparse.csgraph.laplacian(A.to_scipy()))`.

    Examples:
        >>> A = gsp.mesh_graph([[0, 0], [1, 0], [0, 1]], [[0, 1, 2]])
        >>> A.edges.tolist(), A.weights.tolist()
        ([[0, 0], [1, 2]], [0.5, 0.5])

    References:
        Sharp and Crane, A Laplacian for nonmanifold triangle meshes, 2020.
    """
    points, corners = as_points(vertices, "vertices"), np.asarray(faces)
    if corners.ndim != 2 or corners.shape[1] != 3:
        raise ValueError(
            f"faces must be (faces, 3), but has shape {corners.shape}. Split polygons into triangles, "
            "and transpose PyG's data.face."
        )
    corners = as_nodes(corners.ravel(), len(points), "faces").reshape(-1, 3)
    corners = corners[(corners != np.roll(corners, 1, 1)).all(1)]
    if delaunay:
        # Giving each face a back closes the surface, so that every edge can be flipped.
        corners = np.vstack([corners, corners[:, ::-1]])
    lengths = np.linalg.norm(points[corners] - points[np.roll(corners, -1, 1)], axis=2)
    if lengths.size:
        if not lengths.any():
            raise ValueError("All vertices of the faces are at one point, so they have no angles.")
        slack = (lengths.sum(1) - 2 * lengths.max(1)).min()
        lengths = lengths / lengths.mean() + max(0, _THINNEST - slack / lengths.mean())

    starts, lengths = corners.ravel(), lengths.ravel()
    sides = np.arange(len(starts))
    if delaunay:
        twins = _glue(starts, len(points))
        _flip_to_delaunay(starts, lengths, twins)
        sides = sides[sides < twins]
        weights = (_cotangents(lengths, sides) + _cotangents(lengths, twins[sides])) / 4
    else:
        weights = _cotangents(lengths, sides) / 2
    first, second = starts[sides], starts[_turn(sides, 1)]
    keep = (first != second) & (abs(weights) > _NEGLIGIBLE)
    return undirected(first[keep], second[keep], weights[keep], len(points))


def _turn(sides: np.ndarray, steps: int) -> np.ndarray:
    """Return the sides that come `steps` later in the same faces."""
    return sides - sides % 3 + (sides + steps) % 3


def _cotangents(lengths: np.ndarray, sides: np.ndarray) -> Float[np.ndarray, " sides"]:
    """Return the cotangent of the angle opposite each side, by the cosine rule and Heron's formula."""
    a, b, c = (lengths[_turn(sides, steps)] for steps in range(3))
    return (b * b + c * c - a * a) / np.sqrt((a + b + c) * (b + c - a) * (a + c - b) * (a + b - c))


def _glue(starts: np.ndarray, n: int) -> Int[np.ndarray, " sides"]:
    """Pair each side with one that runs the other way, on the next face round the same edge."""
    sides = np.arange(len(starts))
    ends = starts[_turn(sides, 1)]
    edge = np.minimum(starts, ends) * n + np.maximum(starts, ends)
    # Taking each face's front and back together puts the faces in one order for both directions.
    sides = sides.reshape(2, -1, 3).swapaxes(0, 1).ravel()
    up, down = (part[np.argsort(edge[part], kind="stable")] for part in _split(sides, (starts < ends)[sides]))
    first, counts = np.unique(edge[up], return_index=True, return_counts=True)[1:]
    following = np.arange(1, len(up) + 1)
    following[first + counts - 1] = first
    twins = np.empty_like(sides)
    twins[up], twins[down[following]] = down[following], up
    return twins


def _flip_to_delaunay(starts: np.ndarray, lengths: np.ndarray, twins: np.ndarray) -> None:
    """Flip edges of negative weight, in place, in rounds of flips that share no face."""
    rng = np.random.default_rng(0)
    moved, owner = np.arange(len(starts)), np.zeros(len(starts) // 3, int)
    suspects = np.flatnonzero(moved < twins)
    while True:
        bad = suspects[_cotangents(lengths, suspects) + _cotangents(lengths, twins[suspects]) < -_NEGLIGIBLE]
        if not len(bad):
            return
        # Each face goes to the last edge that claims it, so that edge, at least, gets both of its own.
        bad = rng.permutation(bad)
        faces = np.stack([bad, twins[bad]], 1) // 3
        owner[faces.ravel()] = bad.repeat(2)
        ab, waiting = _split(bad, (owner[faces] == bad[:, None]).all(1))

        # Faces abc and bad become dca and cdb.
        ba = twins[ab]
        bc, ca, ad, db = _turn(ab, 1), _turn(ab, 2), _turn(ba, 1), _turn(ba, 2)
        at_a = np.arctan2(1, _cotangents(lengths, bc)) + np.arctan2(1, _cotangents(lengths, db))
        left, right = lengths[ca], lengths[ad]
        lengths[ab] = lengths[ba] = np.hypot(left - right, 2 * np.sqrt(left * right) * np.sin(at_a / 2))
        starts[ab], starts[ba] = starts[db], starts[ca]
        old, new = np.r_[ca, ad, db, bc], np.r_[bc, ca, ad, db]
        starts[new], lengths[new], moved[old] = starts[old], lengths[old], new
        partners = moved[twins[old]]
        twins[new], twins[partners] = partners, new
        suspects = np.r_[moved[waiting], new]
        suspects = np.unique(np.minimum(suspects, twins[suspects]))
        moved[old] = old


def _split(values: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return values[mask], values[~mask]
