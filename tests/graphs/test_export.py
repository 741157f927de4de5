import networkx as nx
import numpy as np
import pytest

import gsp_jax as gsp
from tests.support import close, path, random_graph


@pytest.mark.parametrize("directed", [False, True])
def test_round_trips(form, directed):
    A = np.pad(random_graph(5, directed=directed, loops=True), (0, 1))
    G = gsp.to_networkx(form(A), list("fedcba"))
    assert (list(G), G.is_directed()) == (list("fedcba"), directed)
    close(nx.to_numpy_array(G), A, 1e-6)
    close(gsp.as_sparse(G).todense(), A)
    arcs = gsp.to_edges(form(A))
    assert len(arcs.senders) == np.count_nonzero(A)
    close(gsp.from_edges(*arcs, num_nodes=6, directed=directed).todense(), A)


@pytest.mark.parametrize("nodes", [["a", "b"], ["a", "b", "a"]])
def test_labels_must_be_one_for_each_node(nodes):
    with pytest.raises(ValueError, match="a different label for each"):
        gsp.to_networkx(path(3), nodes)
