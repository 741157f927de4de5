import jax
import numpy as np
import pytest

import gsp_jax as gsp
from tests.support import close, noise, path, random_graph


@pytest.mark.parametrize("pad", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_a_filter_of_that_order_is_exact_at_the_seeds(directed, pad):
    A = gsp.as_sparse(random_graph(120, density=0.005, directed=directed))
    M, seeds = gsp.rescale(gsp.laplacian(A, "random_walk" if directed else "normalized")), [70, 3, 70]
    x, theta, W = noise(120, 2), noise(4), noise(4, 2, 2)
    part = gsp.k_hop_subgraph(M.to_scipy() if pad else M, seeds, 3, pad=pad)
    assert len(set(part.nodes)) < 64
    close(
        gsp.cheb_filter(part.matrix, theta, x[part.nodes])[part.seeds], gsp.cheb_filter(M, theta, x)[seeds, :]
    )
    close(gsp.cheb_conv(part.matrix, W, x[part.nodes])[part.seeds], gsp.cheb_conv(M, W, x)[seeds, :])


def test_it_takes_no_more_nodes_than_needed():
    assert gsp.k_hop_subgraph(path(9), [4], 0).nodes.tolist() == [4]
    assert gsp.k_hop_subgraph(np.triu(path(9)), [4], 2).nodes.tolist() == [4, 5, 6]
    assert gsp.k_hop_subgraph(path(3), [0], 10**9).nodes.tolist() == [0, 1, 2]
    assert gsp.k_hop_subgraph(np.zeros((3, 3)), [1], 2, pad=True).matrix.shape == (64, 64)


def test_padding_adds_only_empty_rows():
    A = random_graph(64, density=0.05, directed=True, loops=True)
    for seeds in [np.arange(64), np.arange(0, 64, 2)]:
        M = gsp.k_hop_subgraph(A, seeds, 0, pad=True).matrix
        expected = np.pad(A[seeds][:, seeds], (0, 64 - len(seeds)))
        close(M.to_scipy().toarray(), expected)
        close(gsp.symmetrize(M).todense(), (expected + expected.T) / 2)
        close(jax.grad(lambda f, M=M: (M @ f).sum())(np.ones(64)), expected.sum(0))


def test_padded_minibatches_share_shapes():
    M, rng = gsp.generators.sensor(5000, seed=0).adjacency.to_scipy(), np.random.default_rng(0)
    parts = [gsp.k_hop_subgraph(M, rng.choice(5000, 16), 2, pad=True) for _ in range(20)]
    shapes = {(jax.tree.structure(part), *map(np.shape, jax.tree.leaves(part))) for part in parts}
    assert len(shapes) <= 3


@pytest.mark.parametrize(
    ("seeds", "message"), [([], "empty"), ([3], "from 0 to 2"), (1, "a list of indices")]
)
def test_bad_seeds(seeds, message):
    with pytest.raises(ValueError, match=message):
        gsp.k_hop_subgraph(path(3), seeds, 1)
