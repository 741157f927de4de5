import jax
import pytest

import gsp_jax as gsp
from tests.support import close, noise, random_graph, scrambled

pytestmark = pytest.mark.usefixtures("x64")


@pytest.mark.parametrize("kind", ["combinatorial", "normalized"])
@pytest.mark.parametrize("directed", [False, True])
def test_the_adjoint_pair_factors_the_laplacian_as_in_pygsp(kind, directed):
    W = random_graph(8, directed=directed, loops=True)
    A, f = scrambled(W), noise(8, 2)
    flow = noise(len(A.weights), 2, seed=1)
    slopes, sources = gsp.edge_gradient(A, f, kind), gsp.divergence(A, flow, kind)
    close((slopes * flow).sum(0), (f * sources).sum(0))
    close(gsp.divergence(A, slopes, kind), gsp.laplacian((W + W.T) / 2, kind) @ f)

    G = pytest.importorskip("pygsp").graphs.Graph(W, lap_type=kind)
    G.compute_differential_operator()
    close((slopes, sources), (G.grad(f), G.div(flow)))


def test_a_dense_graph_has_the_edges_of_its_sparse_form():
    W, f = random_graph(8), noise(8)
    close(gsp.edge_gradient(W, f), gsp.edge_gradient(scrambled(W), f))
    change = jax.grad(lambda W: (gsp.edge_gradient(W, f) ** 2).sum())(W)
    close(change, (W > 0) * (f - f[:, None]) ** 2 / 2)
    with pytest.raises(ValueError, match="as_sparse"):
        jax.jit(gsp.edge_gradient)(W, f)


def test_refusals():
    W = random_graph(8)
    with pytest.raises(ValueError, match="negative weight"):
        gsp.edge_gradient(-W, noise(8))
    with pytest.raises(ValueError, match="in the order of"):
        gsp.divergence(W, noise(3))
    with pytest.raises(ValueError, match="kind must be"):
        gsp.edge_gradient(W, noise(8), "signed")
