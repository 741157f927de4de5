import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import gsp_jax as gsp
from tests.support import noise

CLOUDS = {
    "random": noise(40, 3),
    "lattice": np.argwhere(np.ones((6, 6))).astype(np.uint8),
    "copies": np.random.default_rng(0).permutation(np.repeat(noise(6, 2), [1, 2, 3, 4, 10, 20], axis=0)),
    "all tied": np.eye(12),
    "many dimensions": noise(40, 30),
    "many tied dimensions": 1.0 * (noise(40, 30) > 1),
    "far clusters in many dimensions": noise(40, 30) + 1e9 * (np.arange(40) % 2)[:, None],
    "one place": np.ones((9, 2)),
}


def distances(points):
    return cdist(points, points) + np.diag(np.full(len(points), np.inf))


@pytest.mark.parametrize("mutual", [False, True])
@pytest.mark.parametrize("k", [1, 3, 8])
@pytest.mark.parametrize("cloud", CLOUDS)
def test_knn_agrees_with_a_stable_sort(cloud, k, mutual):
    D = distances(CLOUDS[cloud])
    chosen = np.argsort(np.argsort(D, kind="stable"), kind="stable") < k
    linked = chosen & chosen.T if mutual else chosen | chosen.T
    sigma = D[chosen & (D > 0)].mean() if D[chosen].any() else 1
    A = gsp.knn_graph(CLOUDS[cloud], k, mutual=mutual)
    assert not A.directed
    np.testing.assert_allclose(A.to_scipy().toarray(), linked * np.exp(-0.5 * (D / sigma) ** 2), rtol=1e-6)


@pytest.mark.parametrize("cloud", CLOUDS)
def test_radius_includes_the_rim(cloud):
    D = distances(CLOUDS[cloud])
    A = gsp.radius_graph(CLOUDS[cloud], 1, sigma=2)
    np.testing.assert_allclose(A.to_scipy().toarray(), (D <= 1) * np.exp(-(D**2) / 8), rtol=1e-6)


def test_units_do_not_matter_and_infinite_sigma_gives_ones():
    points = CLOUDS["random"]
    np.testing.assert_allclose(
        gsp.knn_graph(points * 1e-9, 3).weights, gsp.knn_graph(points, 3).weights, 1e-6
    )
    assert set(gsp.knn_graph(points, 3, sigma=np.inf).weights.tolist()) == {1}


def test_an_outlier_stays_linked():
    A = gsp.knn_graph(np.r_[noise(200, 2), [[1e6, 0]]], 8)
    L = gsp.laplacian(A, "normalized").todense()
    assert L[-1, -1] == 1
    assert np.isfinite(L).all()


def test_many_copies_keep_the_edge_count_linear():
    assert gsp.knn_graph(np.zeros((20_000, 2)), 2).to_scipy().nnz == 2 * (2 * 20_000 - 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gsp.knn_graph(noise(3, 2), 3), "only 3 points"),
        (lambda: gsp.knn_graph(noise(3, 2), 0), "at least 1"),
        (lambda: gsp.knn_graph(noise(3), 1), r"points\[:, None\]"),
        (lambda: gsp.knn_graph([[0, 1], [np.nan, 2]], 1), r"points\[1, 0\] is nan"),
        (lambda: gsp.knn_graph(noise(3, 2) * 1e200, 1), "overflow"),
        (lambda: gsp.knn_graph(noise(3, 2) * 1j, 1), "real numbers"),
        (lambda: gsp.knn_graph(noise(3, 2), 1, sigma=0), "sigma must be a positive"),
        (lambda: gsp.radius_graph(noise(3, 2), -1), "radius must be a positive"),
        (lambda: gsp.radius_graph(noise(50_000, 2), 100), "lower the radius"),
        (lambda: jax.jit(lambda x: gsp.knn_graph(x, 1))(noise(3, 2)), "outside jit"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
