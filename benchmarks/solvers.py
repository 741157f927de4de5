"""`denoise` and `inpaint` beside SciPy's conjugate gradients, at equal accuracy.

SciPy gets float32, a Jacobi preconditioner and the better of two node orders. Its system is
assembled outside the timing, and it stops after the fewest iterations that reach the error we
promise, which a user could not know. Our time includes the checks and the bound on the error.
"""

from functools import partial

import jax.numpy as jnp
import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, cg

import gsp_jax as gsp
from benchmarks import graphs
from benchmarks.timing import geometric_mean, header, race, row

NODES = 100_000
TOL = 1e-5
GAMMA = 2.0
SHARE_KNOWN = 0.1


def jacobi_cg(system, b, **options):
    inverse = 1 / system.diagonal()
    jacobi = LinearOperator(system.shape, lambda r: inverse * r, dtype=system.dtype)
    return partial(cg, system, b, M=jacobi, **options)


def scipy_runs(system, b, exact, error, goal):
    """Return a function that solves every column, for each node order."""
    single, errors = system.astype(np.float32), []
    track = {"rtol": 1e-9, "callback": lambda x: errors.append(error(x, exact))}
    jacobi_cg(single, b[:, 0].astype(np.float32), **track)()
    # Where float32 cannot reach the goal, SciPy is let off at the best that it can do.
    steps = 1 + int(np.argmax(np.array(errors) <= max(goal, 1.5 * min(errors))))

    def run(order):
        matrix = single[order][:, order].sorted_indices()
        solves = [
            jacobi_cg(matrix, column[order].astype(np.float32), rtol=0, maxiter=steps) for column in b.T
        ]
        return lambda: [solve() for solve in solves]

    return {"as given": run(np.arange(len(b))), "renumbered": run(reverse_cuthill_mckee(single, True))}


def relative(norm):
    return lambda x, exact: np.linalg.norm(x - exact, norm) / np.linalg.norm(exact, norm)


def compare(family, widths):
    rng = np.random.default_rng(0)
    A = graphs.adjacency(family, NODES)
    L, exact_L = gsp.laplacian(gsp.as_sparse(A)), sp.csgraph.laplacian(A.astype(float)).tocsr()
    known = rng.random(NODES) < SHARE_KNOWN
    known[np.unique(connected_components(A)[1], return_index=True)[1]] = True
    gaps = ~known
    for width in widths:
        f = (1 + rng.normal(size=(NODES, width))).astype(np.float32)
        tasks = {
            "denoise": (
                partial(gsp.denoise, L, jnp.asarray(f), GAMMA),
                (sp.eye_array(NODES) + GAMMA * exact_L).tocsr(),
                f.astype(float),
                slice(None),
                relative(2),
            ),
            "inpaint": (
                partial(gsp.inpaint, L, jnp.asarray(f), jnp.asarray(known)),
                exact_L[gaps][:, gaps],
                -exact_L[gaps][:, known] @ f[known],
                gaps,
                relative(np.inf),
            ),
        }
        for name, (ours, system, b, unknowns, error) in tasks.items():
            exact = jacobi_cg(system, b[:, 0], rtol=1e-11)()[0]
            achieved = error(np.asarray(ours())[unknowns, 0], exact)
            if not achieved <= TOL:
                raise AssertionError(f"{name} is off by {achieved:.2g}")
            ratios = []
            for goal in (achieved, TOL):
                times = race(
                    {"ours": ours, **scipy_runs(system, b, exact, error, goal)}, budget=0.15, rounds=2
                )
                ratios.append(min(times["as given"], times["renumbered"]) / times["ours"])
            yield name, width, times["ours"], f"{achieved:.0e}", *ratios


def main(families=tuple(graphs.FAMILIES), widths=(1, 8)):
    header("Graph", "Task", "Signals", "ms", "Error", "× SciPy at that error", f"× SciPy at {TOL:g}")
    ratios = []
    for family in families:
        for result in compare(family, widths):
            row(family, *result)
            ratios.append(result[-2:])
    row("**geometric mean**", "", "", "", "", *map(geometric_mean, np.transpose(ratios)))


if __name__ == "__main__":
    main()
