"""The 32 lowest eigenpairs of a normalised Laplacian, beside both modes of SciPy's `eigsh`.

Each graph is cut to its largest component, because `eigsh` misses copies of a repeated eigenvalue.
The peers run in float32 and in float64, in a process with a time limit, and the faster run that
finds the same pairs counts. Their tolerance is our worst residual.
"""

import argparse
import multiprocessing
import time

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from benchmarks import graphs
from benchmarks.timing import header, row, seconds

K = 32


def plain(L, residual):
    # ARPACK's tolerance is relative to the eigenvalue, so the wanted ones are moved to near 2.
    flipped = sp.csr_array(2 * sp.eye_array(L.shape[0], dtype=L.dtype) - L)
    values, vectors = eigsh(flipped, K, which="LA", tol=residual / 2)
    return 2 - values, vectors


def shift_invert(L, residual):
    return eigsh(L, K, sigma=-1e-4, tol=residual)


def tuned_shift_invert(L, residual):
    """Factorise with a symmetric ordering and no pivoting, which `eigsh` does not do by itself."""
    shifted = sp.csc_array(L + 1e-4 * sp.eye_array(L.shape[0], dtype=L.dtype))
    factors = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    inverse = LinearOperator(L.shape, factors.solve, dtype=L.dtype)
    return eigsh(L, K, sigma=-1e-4, OPinv=inverse, tol=residual)


PEERS = {"plain": plain, "shift-invert": shift_invert, "shift-invert, tuned LU": tuned_shift_invert}


def worst_residual(L, values, vectors):
    vectors = np.asarray(vectors, np.float64)
    return float(np.linalg.norm(L @ vectors - vectors * np.asarray(values), axis=0).max())


def _run(pipe, peer, L, residual):
    pipe.send("started")
    start = time.perf_counter()
    values, vectors = PEERS[peer](L, residual)
    pipe.send(time.perf_counter() - start)
    pipe.send((np.sort(values), worst_residual(L, values, vectors)))


def run_peer(peer, L, residual, limit):
    """Return the seconds, the eigenvalues and the worst residual, or None after `limit` seconds."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(theirs, peer, L, residual))
    process.start()
    theirs.close()
    ours.recv()
    result = (ours.recv(), *ours.recv()) if ours.poll(limit) else None
    process.kill()
    process.join()
    return result


def main(nodes=100_000, limit=10.0, dtypes=("float32", "float64")):
    import gsp_jax as gsp  # Here, so that the peers' processes do not load it.

    header("Graph", "Nodes", "Solver", "s", "Worst residual", "× ours")
    for family in ("neighbour", "power law"):
        A = graphs.adjacency(family, nodes)
        labels = connected_components(A)[1]
        keep = labels == np.bincount(labels).argmax()
        L = gsp.laplacian(gsp.as_sparse(A[keep][:, keep]), "normalized")

        def solve(L=L):
            return gsp.fourier_basis(L, K)

        first, ours = seconds(solve), min(seconds(solve) for _ in range(2))
        # The peers get our node order too, which speeds up their products.
        order = np.asarray(L.inward(np.arange(L.num_nodes)))
        matrix, (values, vectors) = L.to_scipy(), solve()
        residual = worst_residual(matrix, values, vectors)
        matrix = matrix[order][:, order].sorted_indices()
        row(family, L.num_nodes, f"ours (first call {first:.1f} s)", ours, residual, "")
        for peer in PEERS:
            runs = [run_peer(peer, matrix.astype(dtype), residual, limit) for dtype in dtypes]
            finished = [run for run in runs if run]
            right = [run for run in finished if abs(run[1] - values).max() <= 1e-5]
            if right:
                elapsed, _, error = min(right, key=lambda run: run[0])
                row(family, "", peer, elapsed, error, elapsed / ours)
            elif finished:
                row(family, "", peer, "other eigenvalues", "", "")
            else:
                row(family, "", peer, f"over {limit:g}", "", f"over {limit / ours:.2g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--limit", type=float, default=10.0, help="seconds for each run of a peer")
    parser.add_argument("--dtypes", nargs="+", default=["float32", "float64"], help="the peers' precisions")
    main(**vars(parser.parse_args()))
