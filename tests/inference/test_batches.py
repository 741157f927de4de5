import jax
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


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_graph_s_result_does_not_depend_on_its_batch(name):
    estimate = jax.jit(ESTIMATORS[name])
    alone = [estimate(A, f, None) for A, f in zip(GRAPHS, SIGNALS, strict=True)]

    union = gsp.disjoint_union([gsp.as_sparse(A) for A in GRAPHS])[0]
    x = estimate(union, np.pad(np.concatenate(SIGNALS), (0, union.shape[0] - 15)), None)
    close([x[:9], x[9:15]], alone, 2e-5)

    stack, mask = gsp.pad_batch(GRAPHS, dense=True)
    x = jax.vmap(estimate)(stack, np.stack([np.pad(f, (0, mask.shape[1] - len(f))) for f in SIGNALS]), mask)
    close([x[0, :9], x[1, :6]], alone, 2e-5)
