"""Wavelet analysis, synthesis and reconstruction beside PyGSP, each within 1e-3 of the true filters."""

import argparse
from functools import partial

import jax.numpy as jnp
import numpy as np
import pygsp
from numpy.polynomial.chebyshev import chebval

import gsp_jax as gsp
from benchmarks import graphs, peers
from benchmarks.timing import assert_agree, geometric_mean, header, race, row

TOL = 1e-3
BANKS = {
    "Hammond": (gsp.kernels.hammond, pygsp.filters.Abspline),
    "Mexican hat": (gsp.kernels.mexican_hat, pygsp.filters.MexicanHat),
    "Meyer": (gsp.kernels.meyer, pygsp.filters.Meyer),
}
NUM_SCALES = 5
# Family, bank, number of signals.
CASES = [
    ("neighbour", "Hammond", 1),
    ("neighbour", "Meyer", 1),
    ("neighbour", "Mexican hat", 8),
    ("grid", "Mexican hat", 1),
    ("community", "Mexican hat", 1),
    ("power law", "Hammond", 1),
    ("power law", "Mexican hat", 8),
]


def lowest_order(bank):
    """Return the lowest order at which PyGSP's series is within TOL of each filter's peak."""
    points = np.cos(np.linspace(0, np.pi, 4001))
    exact = bank.evaluate((points + 1) * bank.G.lmax / 2)
    for order in range(2, 1000):
        angles = np.pi * (np.arange(order + 1) + 0.5) / (order + 1)
        samples = bank.evaluate((np.cos(angles) + 1) * bank.G.lmax / 2)
        theta = samples @ np.cos(np.outer(angles, np.arange(order + 1))) * 2 / (order + 1)
        theta[:, 0] /= 2
        if (abs(chebval(points, theta.T) - exact).max(1) <= TOL * exact.max(1)).all():
            return order
    raise AssertionError("No order is high enough.")


def compare(family, name, n, width):
    """Return both sides' orders, and their times."""
    A = graphs.adjacency(family, n)
    L, G = gsp.laplacian(gsp.as_sparse(A), "normalized"), peers.pygsp_graph(A)
    ours, theirs = BANKS[name][0](2.0, NUM_SCALES), BANKS[name][1](G, NUM_SCALES + 1)
    order = lowest_order(theirs)
    x = np.random.default_rng(0).normal(size=(n, width)).squeeze()
    f = jnp.asarray(x, jnp.float32)
    c, their_c = gsp.apply_filter(L, ours, f, tol=TOL), theirs.filter(x, order=order)
    contestants = {
        "analysis": partial(gsp.apply_filter, L, ours, f, tol=TOL),
        "synthesis": partial(gsp.synthesize, L, ours, c, tol=TOL),
        "reconstruction": partial(gsp.reconstruct, L, ours, c, tol=TOL),
        "their analysis": partial(theirs.filter, x, order=order),
        "their synthesis": partial(theirs.filter, their_c, order=order),
    }
    assert_agree("analysis", np.moveaxis(their_c, -1, 0), c, 2 * TOL)
    assert_agree("synthesis", contestants["their synthesis"](), contestants["synthesis"](), 2 * TOL)
    assert_agree("reconstruction", contestants["reconstruction"](), f, 1e-4)
    return f"{gsp.cheb_order(ours, 2.0, TOL)} / {order}", race(contestants, budget=0.3, rounds=2)


def main(n=100_000):
    titles = "Analysis, ms", "× PyGSP", "Synthesis, ms", "× PyGSP", "Both, × PyGSP", "reconstruct, ms"
    header("Graph", "Bank of 6", "Signals", "Order, ours / PyGSP", *titles)
    ratios = []
    for family, name, width in CASES:
        orders, times = compare(family, name, n, width)
        ours = np.array([times["analysis"], times["synthesis"]])
        theirs = np.array([times["their analysis"], times["their synthesis"]])
        first, second, both = *(theirs / ours), theirs.sum() / ours.sum()
        ratios.append([first, second, both])
        row(family, name, width, orders, ours[0], first, ours[1], second, both, times["reconstruction"])
    first, second, both = map(geometric_mean, np.transpose(ratios))
    row("**geometric mean**", "", "", "", "", first, "", second, both, "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    main(parser.parse_args().nodes)
