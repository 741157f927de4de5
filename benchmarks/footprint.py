"""The time and memory of `as_sparse`, and the memory of a filter's gradient."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp

import gsp_jax as gsp
from benchmarks import graphs
from benchmarks.timing import header, row, seconds


def star(n):
    A = sp.csr_array((np.ones(n - 1, np.float32), (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    return sp.csr_array(A + A.T)


def conversion():
    header("Graph", "Nodes", "Entries", "`as_sparse`, s", "Bytes / (3 CSR + 16 a node)")
    sizes = {"neighbour": 1_090_000, "grid": 2_510_000, "community": 1_030_000, "power law": 1_000_000}
    for family in (*sizes, "star"):
        A = star(1_000_000) if family == "star" else graphs.adjacency(family, sizes[family])
        time = min(seconds(partial(gsp.as_sparse, A)) for _ in range(3))
        held = sum(leaf.nbytes for leaf in jax.tree.leaves(gsp.as_sparse(A)))
        n = A.shape[0]
        row(family, n, A.nnz, time, held / (3 * (8 * A.nnz + 4 * (n + 1)) + 16 * n))


def gradient_memory():
    header("Gradient for 100,000 × 8 signals", "Order 20, MB", "Order 200, MB")
    L = gsp.rescale(gsp.laplacian(gsp.as_sparse(graphs.adjacency("neighbour", 100_000))))
    gradient = jax.jit(jax.grad(lambda *arguments: (gsp.cheb_filter(*arguments) ** 2).sum(), (1, 2)))

    def peak(bank, order):
        compiled = gradient.lower(L, jnp.ones((*bank, order + 1)), jnp.ones((100_000, 8))).compile()
        return compiled.memory_analysis().temp_size_in_bytes / 1e6

    for name, bank in [("one filter", ()), ("a bank of 6", (6,))]:
        row(name, peak(bank, 20), peak(bank, 200))


def compilation():
    header("First call of `cheb_filter`, s", "1 signal", "7 signals", "64 signals")
    for family in graphs.FAMILIES:
        L = gsp.rescale(gsp.laplacian(gsp.as_sparse(graphs.adjacency(family, 1_000_000))))
        lower = partial(jax.jit(gsp.cheb_filter).lower, L, jnp.ones(26))
        shapes = [jax.ShapeDtypeStruct((L.shape[0], width), np.float32) for width in (1, 7, 64)]
        row(f"{family}, order 25", *(seconds(lambda f=f, lower=lower: lower(f).compile()) for f in shapes))


def main():
    compilation()
    conversion()
    gradient_memory()


if __name__ == "__main__":
    main()
