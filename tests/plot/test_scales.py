import matplotlib.pyplot as plt
import numpy as np
import pytest

import gsp_jax as gsp
from tests.support import noise, path


def test_spectrogram_has_sorted_nodes_across_and_eigenvalues_up():
    power = noise(4, 3) ** 2
    ax = gsp.plot.spectrogram(power, [0, 0.25, 7], sort_by=[3, 0, 2, 1], title="$a$_$")
    np.testing.assert_array_equal(ax.images[0].get_array(), power[[1, 3, 2, 0]].T)
    assert [ax.yaxis.get_major_formatter()(row) for row in (-1, 1, 2)] == ["", "0.25", "7"]


@pytest.mark.parametrize("dimensions", [2, 3])
def test_coefficients_get_a_panel_each(dimensions):
    c = noise(2, 4)
    panels = gsp.plot.coefficients(path(4), c, noise(4, dimensions), labels=["$5", "b"], title="$_$")
    assert [panel.get_title() for panel in panels] == ["$5", "b"]
    for panel, row in zip(panels, c, strict=True):
        np.testing.assert_array_equal(np.sort(panel.collections[-1].get_array()), np.sort(row))


def test_bad_arguments():
    with pytest.raises(ValueError, match=r"abs\(S\)"):
        gsp.plot.spectrogram(noise(4, 3))
    with pytest.raises(ValueError, match="eigenvalues has shape"):
        gsp.plot.spectrogram(np.ones((4, 3)), [0, 1])
    with pytest.raises(ValueError, match=r"\(filters, 4\)"):
        gsp.plot.coefficients(path(4), noise(4, 2))
    with pytest.raises(ValueError, match="3 axes for 2"):
        gsp.plot.coefficients(path(4), noise(2, 4), ax=plt.subplots(1, 3)[1])
