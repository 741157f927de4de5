"""The peers' best forms."""

import logging
import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pygsp
import torch
from jax.experimental.sparse import BCSR

warnings.filterwarnings("ignore", "Sparse")
logging.disable(logging.WARNING)


def torch_csr(M):
    """With 32-bit indices, which MKL runs fastest."""
    parts = M.indptr.astype(np.int32), M.indices.astype(np.int32), M.data
    return torch.sparse_csr_tensor(*map(torch.tensor, parts), M.shape)


def torch_filter(M, theta, x):
    """The Chebyshev recurrence in place, for `x` of one axis or two."""
    update = torch.Tensor.addmv_ if x.ndim == 1 else torch.Tensor.addmm_
    previous, current = x.clone(), M @ x
    y = torch.add(theta[0] * x, current, alpha=theta[1])
    for coefficient in theta[2:]:
        previous, current = current, update(previous, M, current, beta=-1, alpha=2)
        y.add_(current, alpha=coefficient)
    return y


def pygsp_graph(A, lap_type="normalized", lmax=2.0):
    """A graph whose Laplacian and lmax are ready, so that only the filter is timed."""
    G = pygsp.graphs.Graph(A.astype(np.float64), lap_type=lap_type)
    G._lmax = lmax
    return G


def pygsp_filter(G, theta, x):
    return pygsp.filters.approximations.cheby_op(G, np.r_[2 * theta[0], theta[1:]], x)


def _scan_filter(product, theta, x):
    def step(carry, coefficient):
        previous, current, y = carry
        following = 2 * product(current) - previous
        return (current, following, y + coefficient * following), None

    first = product(x)
    return jax.lax.scan(step, (x, first, theta[0] * x + theta[1] * first), theta[2:])[0][2]


@jax.jit
def segment_sum_filter(entries, theta, x):
    rows, columns, values = entries
    return _scan_filter(
        lambda v: jax.ops.segment_sum(values[:, None] * v[columns], rows, len(x), indices_are_sorted=True),
        theta,
        x,
    )


@jax.jit
def bcsr_filter(M, theta, x):
    return _scan_filter(lambda v: M @ v, theta, x)


def jax_forms(M):
    """Return the arguments of `segment_sum_filter` and `bcsr_filter`."""
    entries = M.tocoo()
    return tuple(map(jnp.asarray, (entries.row, entries.col, entries.data))), BCSR.from_scipy_sparse(M)
