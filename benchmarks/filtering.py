"""`cheb_filter` beside a hand-written PyTorch CSR loop, PyGSP, `segment_sum` and BCSR."""

import argparse
import time
from functools import partial

import jax.numpy as jnp
import numpy as np
import torch

import gsp_jax as gsp
from benchmarks import graphs, peers
from benchmarks.timing import assert_agree, geometric_mean, header, race, row, seconds

# Nodes, order, numbers of signals.
CASES = [
    (3_000, 20, (1, 7, 16, 64)),
    (30_000, 30, (1, 3, 24, 64)),
    (100_000, 25, (1, 5, 33, 64)),
    (1_000_000, 20, (1, 16)),
]
PEERS = ("Torch", "Torch renumbered", "PyGSP", "segment_sum", "BCSR")


def compare(family, n, order, widths):
    """Yield the times for each number of signals."""
    rng = np.random.default_rng(0)
    theta = (rng.normal(size=order + 1) / np.arange(1, order + 2)).astype(np.float32)
    A = graphs.adjacency(family, n)
    L = gsp.rescale(gsp.laplacian(gsp.as_sparse(A), "normalized"), 2)
    M = graphs.scaled_laplacian(A)
    csr, G, (entries, bcsr) = peers.torch_csr(M), peers.pygsp_graph(A), peers.jax_forms(M)
    nodes = np.asarray(L.inward(jnp.arange(n)))
    renumbered = peers.torch_csr(M[nodes][:, nodes].sorted_indices())
    inward, outward = torch.tensor(nodes), torch.tensor(np.argsort(nodes))

    def torch_renumbered(x):
        if L.layout.order is None:
            return peers.torch_filter(csr, theta.tolist(), x)
        return peers.torch_filter(renumbered, theta.tolist(), x.index_select(0, inward)).index_select(
            0, outward
        )

    for width in widths:
        x = rng.normal(size=(n, width)).astype(np.float32)
        on_jax, on_torch = (jnp.asarray(theta), jnp.asarray(x)), torch.tensor(x).squeeze()
        contestants = {
            "ours": partial(gsp.cheb_filter, L, *on_jax),
            "Torch": partial(peers.torch_filter, csr, theta.tolist(), on_torch),
            "Torch renumbered": partial(torch_renumbered, on_torch),
            "PyGSP": partial(peers.pygsp_filter, G, theta, x.squeeze().astype(np.float64)),
            "segment_sum": partial(peers.segment_sum_filter, entries, *on_jax),
            "BCSR": partial(peers.bcsr_filter, bcsr, *on_jax),
        }
        first, expected = seconds(contestants["ours"]), contestants["ours"]()
        times = {}
        for name in PEERS:
            start = time.perf_counter()
            result = contestants[name]()
            if name == "PyGSP" and (elapsed := time.perf_counter() - start) > 2:
                times[name] = 1e3 * elapsed  # It has no warm-up, so one long run will do.
            assert_agree(name, result, expected)
        times |= race({name: run for name, run in contestants.items() if name not in times}, budget=0.2)
        yield width, first - times["ours"] / 1e3, times


def main(most_nodes=1_000_000):
    header("Graph", "Nodes", "Order", "Signals", "ms", *(f"× {name}" for name in PEERS))
    ratios, compiles = [], []
    for n, order, widths in CASES:
        for family in graphs.FAMILIES if n <= most_nodes else ():
            for width, compile_time, times in compare(family, n, order, widths):
                ratios.append([times[name] / times["ours"] for name in PEERS])
                compiles.append(compile_time)
                row(family, n, order, width, times["ours"], *ratios[-1])
    row("**geometric mean**", "", "", "", "", *map(geometric_mean, np.transpose(ratios)))
    slower = sum(ratio[0] < 1 for ratio in ratios)
    print(f"\nSlower than Torch in {slower} of {len(ratios)} cases.")
    print(f"The first call adds {np.median(compiles):.2f} s (median), {max(compiles):.2f} s at most.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-nodes", type=int, default=1_000_000)
    main(parser.parse_args().most_nodes)
