import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gsp_jax as gsp
from tests.support import close, noise, path, random_graph

GRAPHS = [1e-3 * path(9), random_graph(6)]
SIGNALS = [1e-6 * noise(9), 1e3 * noise(6)]
ESTIMATORS = {
    "denoise": lambda A, f, _: gsp.denoise(gsp.laplacian(A), f, 50.0),
    "inpaint": lambda A, f, mask: gsp.inpaint(gsp.laplacian(A), f, f > 0, node_mask=mask),
    "denoise_tv": lambda A, f, _: gsp.denoise_tv(A, f, 5e-4),
}


def stacked(signals, n):
    return np.stack([np.pad(f, (0, n - len(f))) for f in signals])


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_graph_s_result_does_not_depend_on_its_batch(name):
    estimate = jax.jit(ESTIMATORS[name])
    alone = [estimate(A, f, None) for A, f in zip(GRAPHS, SIGNALS, strict=True)]

    union = gsp.disjoint_union([gsp.as_sparse(A) for A in GRAPHS])[0]
    x = estimate(union, np.pad(np.concatenate(SIGNALS), (0, union.shape[0] - 15)), None)
    close([x[:9], x[9:15]], alone, 2e-5)

    stack, mask = gsp.pad_batch(GRAPHS, dense=True)
    x = jax.vmap(estimate)(stack, stacked(SIGNALS, mask.shape[1]), mask)
    close([x[0, :9], x[1, :6]], alone, 2e-5)


def test_labels_do_not_depend_on_the_batch():
    @jax.jit
    def scores(A, labels, mask):
        return gsp.propagate_labels(gsp.laplacian(A), labels, labels >= 0, num_classes=2, node_mask=mask)

    labels = [np.array([0, -1, -1, 1, -1, -1, -1, 0, -1]), np.array([-1, 1, -1, -1, 0, -1])]
    alone = [scores(A, y, None) for A, y in zip(GRAPHS, labels, strict=True)]

    union = gsp.disjoint_union([gsp.as_sparse(A) for A in GRAPHS])[0]
    x = scores(union, np.pad(np.concatenate(labels), (0, union.shape[0] - 15)), None)
    close([x[:9], x[9:15]], alone, 2e-5)

    stack, mask = gsp.pad_batch(GRAPHS, dense=True)
    x = jax.vmap(scores)(stack, stacked(labels, mask.shape[1]), mask)
    close([x[0, :9], x[1, :6]], alone, 2e-5)


def test_sampling_and_recovery_do_not_depend_on_the_batch():
    bands = [np.linalg.qr(noise(9, 3))[0], np.linalg.qr(noise(6, 2))[0]]

    @jax.jit
    def sample(U, f):
        nodes = gsp.sampling_set(U, 4)
        return nodes, gsp.recover_bandlimited(U, f, jnp.zeros(len(f), bool).at[nodes].set(True))

    nodes, x = jax.vmap(sample)(np.stack([bands[0], np.pad(bands[1], [(0, 3), (0, 1)])]), stacked(SIGNALS, 9))
    for i, (U, f) in enumerate(zip(bands, SIGNALS, strict=True)):
        chosen, recovered = sample(U, f)
        assert nodes[i].tolist() == chosen.tolist()
        close(x[i, : len(f)], recovered)


@pytest.mark.parametrize("kind", ["combinatorial", "normalized"])
def test_gradient_and_divergence_do_not_depend_on_the_batch(kind):
    @jax.jit
    def derivatives(A, f):
        flow = gsp.edge_gradient(A, f, kind)
        return flow, gsp.divergence(A, flow, kind)

    graphs = [gsp.as_sparse(A) for A in GRAPHS]
    alone = [derivatives(A, f) for A, f in zip(graphs, SIGNALS, strict=True)]
    first, second = (len(flow) for flow, _ in alone)

    union = gsp.disjoint_union(graphs)[0]
    flow, x = derivatives(union, np.pad(np.concatenate(SIGNALS), (0, union.shape[0] - 15)))
    close([(flow[:first], x[:9]), (flow[first : first + second], x[9:15])], alone)

    stack, mask = gsp.pad_batch(graphs)
    flow, x = jax.vmap(derivatives)(stack, stacked(SIGNALS, mask.shape[1]))
    close([(flow[0, :first], x[0, :9]), (flow[1, :second], x[1, :6])], alone)
