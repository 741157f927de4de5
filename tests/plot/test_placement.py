import itertools

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import gsp_jax as gsp


@pytest.mark.parametrize("side", [6, 30])
def test_a_grid_gets_its_shape_back(side):
    A, coordinates = gsp.generators.grid(side)
    found = gsp.plot.layout(A)
    assert np.corrcoef(pdist(found), pdist(coordinates))[0, 1] > 0.98
    assert np.array_equal(found, gsp.plot.layout(A))


@pytest.mark.parametrize("largest", [8, 700])
def test_components_do_not_overlap(largest):
    parts = [nx.path_graph(1), nx.cycle_graph(largest), nx.star_graph(4), nx.path_graph(2), nx.path_graph(5)]
    G = nx.disjoint_union_all([*parts, nx.path_graph(1)])
    found = gsp.plot.layout(G)
    assert pdist(found).min() > 0
    for a, b in itertools.combinations([found[list(nodes)] for nodes in nx.connected_components(G)], 2):
        assert ((a.max(0) < b.min(0)) | (b.max(0) < a.min(0))).any()
