import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from matplotlib.quiver import Quiver

import gsp_jax as gsp
from tests.support import noise, path

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def dots(ax):
    return ax.collections[-1]


def segments(ax):
    return np.vstack([line.vertices for line in ax.collections[-2].get_paths()]).reshape(-1, 3, 2)[:, :2]


def test_nodes_and_edges_are_where_they_belong(form):
    ax = plt.subplot()
    assert gsp.plot.signal(form(path(4)), [3, 1, 2, 0], SQUARE, ax=ax) is ax
    assert dots(ax).get_offsets().tolist() == SQUARE.tolist()
    assert dots(ax).get_array().tolist() == [3, 1, 2, 0]
    assert segments(ax).tolist() == SQUARE[[[0, 1], [1, 2], [2, 3]]].tolist()
    assert dots(ax).colorbar is not None


@pytest.mark.parametrize(
    ("f", "options", "cmap", "limits"),
    [
        ([-1, 0, 1, 4], {}, "coolwarm", (-4, 4)),
        ([-1, 0, 1, 4], {"vmax": 2}, "coolwarm", (-2, 2)),
        ([0, 0, 1, 4], {"vmin": -5, "vmax": 5}, "coolwarm", (-5, 5)),
        ([-1, 0, 1, 4], {"cmap": "PiYG"}, "PiYG", (-4, 4)),
        ([-1e-6, 0, 1, 4], {}, "viridis", (-1e-6, 4)),
        ([1, 1 + 1e-7, 1, 1], {}, "viridis", (0.9, 1.1)),
        ([True, False, True, True], {}, "viridis", (0, 1)),
        ([np.nan, np.inf, 1, 2], {"vmin": 0}, "viridis", (0, 2)),
    ],
)
def test_colour_scale(f, options, cmap, limits):
    drawn = dots(gsp.plot.signal(path(4), f, SQUARE, **options))
    assert drawn.get_cmap().name == cmap
    assert drawn.get_clim() == pytest.approx(limits, rel=1e-5)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_missing_values_are_black(dimensions):
    ax = gsp.plot.signal(path(4), [np.nan, 0, 1, 2], noise(4, dimensions))
    ax.figure.canvas.draw()
    assert (ax.name == "3d") == (dimensions == 3)
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[..., :3]
    assert (pixels[:, : int(dots(ax).colorbar.ax.bbox.x0) - 5] == 0).all(2).sum() > 100


def test_dicts_follow_the_labels():
    G = nx.Graph([(1, 0)])
    drawn = dots(gsp.plot.signal(G, {0: 5, 1: 7}, {0: (0, 0), 1: (1, 2)}))
    assert (drawn.get_array().tolist(), drawn.get_offsets().tolist()) == ([7, 5], [[1, 2], [0, 0]])
    with pytest.raises(ValueError, match="no node 1"):
        gsp.plot.signal(G, {0: 5})


def test_an_impulse_is_on_top_of_a_crowd():
    A, coordinates = gsp.generators.grid(40)
    drawn = dots(gsp.plot.signal(A, np.arange(1600) == 0, coordinates))
    assert (drawn.get_array()[-1], drawn.get_offsets()[-1].tolist()) == (1, [0, 39])


def test_text_stays_text():
    text = r"$5 to \nonsense$_"
    ax = gsp.plot.signal(path(2), [0, 1], title=text, label=text, nodes=[text, 7])
    assert (ax.get_title(), dots(ax).colorbar.ax.get_ylabel(), ax.texts[0].get_text().strip()) == (text,) * 3


def test_arrows_point_from_sender_to_receiver():
    ax = gsp.plot.graph(np.array([[0, 0], [1, 1]]), [[0, 0], [1, 0]])
    (arrows,) = (artist for artist in ax.collections if isinstance(artist, Quiver))
    assert (arrows.X.tolist(), np.sign(arrows.U).tolist()) == ([1], [-1])


@pytest.mark.parametrize("n", [0, 1, 3])
def test_graphs_without_edges(n):
    assert len(dots(gsp.plot.signal(nx.empty_graph(n), np.zeros(n))).get_offsets()) == n


def test_a_hairball_is_sampled():
    A, coordinates = gsp.generators.erdos_renyi(400, 0.5, seed=0)
    assert 3000 < len(segments(gsp.plot.graph(A, coordinates))) < 10_000


@pytest.mark.parametrize(
    ("f", "options", "message"),
    [
        (np.ones(3), {}, "3 rows"),
        (np.ones((4, 2)), {}, "one column"),
        (np.ones(4) * 1j, {}, r"abs\(f\)"),
        (np.ones(4), {"coordinates": SQUARE.T}, r"needs \(4, 2\)"),
        (np.ones(4), {"coordinates": SQUARE * np.nan}, "is nan"),
        (np.ones(4), {"nodes": "abc"}, "3 labels"),
    ],
)
def test_bad_input_leaves_no_figure(f, options, message):
    with pytest.raises(ValueError, match=message):
        gsp.plot.signal(path(4), f, **options)
    assert not plt.get_fignums()


def test_flat_axes_refuse_three_dimensions():
    with pytest.raises(ValueError, match="projection"):
        gsp.plot.graph(path(4), noise(4, 3), ax=plt.subplot())
