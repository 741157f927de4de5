"""Lanczos filtering beside PyGSP, and the other polynomial tools beside the cost of their products."""

from functools import partial

import jax.numpy as jnp
import numpy as np
import pygsp

import gsp_jax as gsp
from benchmarks import graphs, peers
from benchmarks.timing import assert_agree, header, race, row

ORDER = 20


def against_products(n, width):
    """Return each tool's time, and that time over a Chebyshev filter's with as many products."""
    rng = np.random.default_rng(0)
    L = gsp.laplacian(gsp.as_sparse(graphs.adjacency("neighbour", n)), "normalized")
    S, x = gsp.rescale(L, gsp.max_eigenvalue(L)), jnp.asarray(rng.normal(size=(n, width)), jnp.float32)
    thetas = jnp.asarray(rng.normal(size=(width, ORDER + 1)), jnp.float32)
    theta, y = thetas[0], gsp.cheb_filter(S, thetas[0], x)

    def diffusion(lam, omega):
        return jnp.exp(-lam - omega**2)

    # With each tool, its products as a multiple of ORDER products with x.
    tools = {
        "Chebyshev": (partial(gsp.cheb_filter, S, theta, x), 1),
        "Bernstein": (partial(gsp.poly_filter, S, theta, x, basis="bernstein"), 1),
        "Jacobi": (partial(gsp.poly_filter, S, theta, x, basis=gsp.Jacobi(1.0, 0.5)), 1),
        "per channel": (partial(gsp.poly_filter, S, thetas, x, basis="chebyshev", per_channel=True), 1),
        "fit": (partial(gsp.fit_filter, S, x, y, ORDER, basis="chebyshev"), 1),
        "Lanczos": (partial(gsp.apply_filter, L, gsp.kernels.heat(5.0), x, method="lanczos", order=ORDER), 1),
        "joint": (partial(gsp.joint_filter, L, diffusion, x, order=ORDER), 1),
        "PSD": (partial(gsp.estimate_psd, L, x), 82 * (width + 32) / (ORDER * width)),
    }
    assert_agree("fit", tools["fit"][0](), theta)
    for run, _ in tools.values():
        run()
    times = race({name: run for name, (run, _) in tools.items()}, budget=0.15)
    return {name: (times[name], times[name] / times["Chebyshev"] / cost) for name, (_, cost) in tools.items()}


def against_pygsp(family, n, width):
    """Time heat(1) and 1 / (1 + lambda) on a combinatorial Laplacian, each to an error of 1e-3."""
    A, x = graphs.adjacency(family, n), np.random.default_rng(0).normal(size=(n, width))
    L, on_jax = gsp.laplacian(gsp.as_sparse(A)), jnp.asarray(x, jnp.float32)
    G = peers.pygsp_graph(A, "combinatorial", float(gsp.spectral_bound(L)))
    heat = gsp.kernels.heat(1.0)
    ours = {
        "Lanczos": (heat, partial(gsp.apply_filter, L, heat, on_jax, method="lanczos", tol=1e-3)),
        "ARMA": (gsp.kernels.tikhonov(1.0), partial(gsp.arma_filter, L, [1.0], [1.0, 1.0], on_jax, tol=1e-3)),
    }
    for name, (kernel, run) in ours.items():
        bank = pygsp.filters.Filter(G, lambda lam, kernel=kernel: np.asarray(kernel(lam)))
        series = pygsp.filters.approximations.compute_cheby_coeff(bank, gsp.cheb_order(kernel, G.lmax, 1e-3))
        contestants = {
            "ours": run,
            "Chebyshev": partial(gsp.apply_filter, L, kernel, on_jax, tol=1e-3),
            "PyGSP": partial(pygsp.filters.approximations.cheby_op, G, series, x.squeeze()),
        }
        for peer in ("Chebyshev", "PyGSP"):
            assert_agree(peer, contestants[peer](), run(), 2e-3 * np.linalg.norm(x) / np.linalg.norm(run()))
        times = race(contestants, budget=0.15)
        row(
            name, family, n, width, times["ours"], *(times[p] / times["ours"] for p in ("PyGSP", "Chebyshev"))
        )


def main():
    cases = [(3_000, 16), (100_000, 1), (100_000, 16)]
    results = [against_products(*case) for case in cases]
    header(f"Order {ORDER}: ms (over its products)", *(f"{n:,} × {width}" for n, width in cases))
    for name in results[0]:
        row(name, *("{:.3g} ({:.1f})".format(*result[name]) for result in results))
    header("Method", "Graph", "Nodes", "Signals", "ms", "× PyGSP's Chebyshev", "× our Chebyshev")
    for case in [("neighbour", 3_000, 16), ("neighbour", 100_000, 16), ("power law", 100_000, 1)]:
        against_pygsp(*case)


if __name__ == "__main__":
    main()
