import numpy as np
import pytest
from scipy.spatial import ConvexHull, Delaunay

import gsp_jax as gsp
from tests.support import close, noise

pytestmark = pytest.mark.usefixtures("x64")


def weights(*args, **options):
    return gsp.mesh_graph(*args, **options).to_scipy().toarray()


def finite_elements(points, faces):
    """Return minus the off-diagonal part of the stiffness matrix, from the hat functions' gradients."""
    K = np.zeros((len(points),) * 2)
    for face in faces:
        sides = points[face[1:]] - points[face[0]]
        gram, D = sides @ sides.T, np.array([[-1, 1, 0], [-1, 0, 1]])
        K[np.ix_(face, face)] += np.sqrt(np.linalg.det(gram)) / 2 * D.T @ np.linalg.solve(gram, D)
    return np.diag(np.diag(K)) - K


def sphere(n):
    points = noise(n, 3)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points, ConvexHull(points).simplices


def test_raw_weights_are_the_finite_element_ones():
    points, faces = sphere(30)
    points *= [5, 1, 1]
    expected = finite_elements(points, faces)
    assert expected.min() < 0
    close(weights(points, faces, delaunay=False), expected)


def test_flips_in_the_plane_reach_the_delaunay_triangulation():
    rim = np.linspace(0, 2 * np.pi, 12, endpoint=False) + 0.05 * noise(12)
    points = np.r_[3 * np.c_[np.cos(rim), np.sin(rim)], np.random.default_rng(0).uniform(-1, 1, (60, 2))]
    stretched = Delaunay(points * [1, 30]).simplices
    assert finite_elements(points, stretched).min() < -1
    expected = finite_elements(points, Delaunay(points).simplices)
    assert expected.min() >= 0
    close(weights(points, stretched), expected, 1e-8)


def test_a_sphere_has_the_energy_of_the_smooth_one():
    points, faces = sphere(1500)
    L = gsp.laplacian(gsp.mesh_graph(points * 1e-4, faces))
    close(gsp.smoothness(L, points), np.full(3, 8 * np.pi / 3), 1e-2)


def test_an_obtuse_boundary_gives_positive_weights():
    # The long side of the doubled triangle flips to a loop, and leaves the cotangents of its base.
    A = weights([[-2, 0], [2, 0], [0, 1]], [[0, 1, 2]])
    close(A, np.array([[0, 0, 1], [0, 0, 1], [1, 1, 0]]) / 4)


@pytest.mark.parametrize("seed", range(5))
def test_triangle_soup_gives_a_connected_graph_with_positive_weights(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(3, size=(12, 3)) if seed % 2 else rng.normal(size=(12, 3))
    A = weights(points, rng.integers(12, size=(80, 3)))
    assert A.min() == 0
    assert not gsp.connected_components(A).any()


@pytest.mark.parametrize(
    ("faces", "message"),
    [([[1, 2, 3]], "from 0 to 2"), ([[0, 1, 2, 0]], "triangles"), ([[0.0, 1, 2]], "indices")],
)
def test_bad_faces(faces, message):
    with pytest.raises(ValueError, match=message):
        gsp.mesh_graph(np.eye(3), faces)


def test_no_faces():
    assert not weights(np.eye(3), np.zeros((0, 3), int)).any()
