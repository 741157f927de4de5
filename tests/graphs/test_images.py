import numpy as np
import pytest
from scipy.spatial.distance import cdist

import gsp_jax as gsp
from tests.support import close


@pytest.mark.parametrize(("diagonal", "metric"), [(False, "cityblock"), (True, "chebyshev")])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_image_weights_without_wrapping_bytes(channels, diagonal, metric):
    image = np.random.default_rng(0).integers(256, size=(3, 4, *channels), dtype=np.uint8)
    places, colors = np.argwhere(np.ones((3, 4))), image.reshape(12, -1)
    expected = (cdist(places, places, metric) == 1) * np.exp(-0.5 * (cdist(colors, colors) / 90) ** 2)
    close(gsp.image_graph(image, sigma=90, diagonal=diagonal).to_scipy().toarray(), expected)


def test_a_flat_image_gives_the_grid():
    close(gsp.image_graph(np.ones((3, 4))).todense(), gsp.generators.grid(3, 4).adjacency.todense())


def test_patches_link_the_same_place_in_a_repeated_pattern():
    image = np.tile(np.random.default_rng(0).random((6, 6)), (1, 2))
    A = gsp.patch_graph(image, 1).to_scipy()
    assert all(A[12 * row + column, 12 * row + column + 6] == 1 for row in range(6) for column in range(1, 5))


def test_bad_input():
    with pytest.raises(ValueError, match="height, width"):
        gsp.image_graph(np.ones(5))
    with pytest.raises(ValueError, match="odd"):
        gsp.patch_graph(np.ones((4, 4)), 2, size=2)
