"""`denoise` and `inpaint` beside SciPy's conjugate gradients, at equal accuracy.

SciPy gets float32 and a Jacobi preconditioner, in two forms. As called, it starts from the Laplacian
as we do: it assembles the system in the given node order, and stops by its own `rtol`, at the loosest
power of ten that reaches the error we promise. Idealised, it gets the system ready made in the better
of two node orders, and stops after the fewest iterations that reach that error, which a user could
not know. Our time includes the checks and the bound on the error.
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
WIDTHS = {"neighbour": (1, 8), "grid": (1,), "community": (1,), "power law": (1, 8)}


def jacobi_cg(system):
    inverse = 1 / system.diagonal()
    jacobi = LinearOperator(system.shape, lambda r: inverse * r, dtype=system.dtype)
    return partial(cg, system, M=jacobi)


def denoising(L, f):
    """Return the system, its right-hand sides and the nodes that it solves for."""
    return sp.eye_array(NODES, dtype=L.dtype, format="csr") + GAMMA * L, f, slice(None)


def inpainting(L, f, known):
    gaps = np.flatnonzero(~known)
    rows = L[gaps]
    return rows[:, gaps], -(rows @ (f * known[:, None])), gaps


def first_accurate(errors):
    # Where float32 cannot reach the goal, SciPy is let off at the best that it can do.
    return int(np.argmax(np.array(errors) <= (TOL if min(errors) <= TOL else 1.5 * min(errors))))


def as_called(assemble, error):
    """Return a function that assembles the system and solves every column."""

    def run(rtol, columns=slice(None)):
        system, b, _ = assemble()
        solve = jacobi_cg(system)
        return [solve(column, rtol=rtol)[0] for column in b.T[columns]]

    choices, errors = 10.0 ** -np.arange(3, 10), []
    for rtol in choices:
        errors.append(error(run(rtol, slice(1))[0]))
        if errors[-1] <= TOL:
            break
    return partial(run, choices[first_accurate(errors)])


def idealised(system, b, error):
    """Return a function that solves every column, for each node order."""
    errors = []
    jacobi_cg(system)(b[:, 0], rtol=1e-9, callback=lambda x: errors.append(error(x)))
    steps = 1 + first_accurate(errors)

    def run(order):
        solve, columns = jacobi_cg(system[order][:, order].sorted_indices()), b[order].T.copy()
        return lambda: [solve(column, rtol=0, maxiter=steps) for column in columns]

    return {"as given": run(np.arange(len(b))), "renumbered": run(reverse_cuthill_mckee(system, True))}


def relative_error(exact, norm, x):
    return np.linalg.norm(x - exact, norm) / np.linalg.norm(exact, norm)


def compare(family, widths):
    rng = np.random.default_rng(0)
    A = graphs.adjacency(family, NODES)
    L, exact_L = gsp.laplacian(gsp.as_sparse(A)), sp.csgraph.laplacian(A.astype(float)).tocsr()
    single_L = exact_L.astype(np.float32)
    known = rng.random(NODES) < SHARE_KNOWN
    known[np.unique(connected_components(A)[1], return_index=True)[1]] = True
    tasks = {
        "denoise": (partial(gsp.denoise, gamma=GAMMA), denoising, 2),
        "inpaint": (partial(gsp.inpaint, known=jnp.asarray(known)), partial(inpainting, known=known), np.inf),
    }
    for width in widths:
        f = (1 + rng.normal(size=(NODES, width))).astype(np.float32)
        for name, (estimate, assemble, norm) in tasks.items():
            system, b, unknowns = assemble(exact_L, f[:, :1].astype(float))
            error = partial(relative_error, jacobi_cg(system)(b[:, 0], rtol=1e-11)[0], norm)
            ours = partial(estimate, L, jnp.asarray(f))
            achieved = error(np.asarray(ours())[unknowns, 0])
            if not achieved <= TOL:
                raise AssertionError(f"{name} is off by {achieved:.2g}")
            peers = idealised(*assemble(single_L, f)[:2], error)
            peers["as called"] = as_called(partial(assemble, single_L, f), error)
            times = race({"ours": ours, **peers}, budget=0.24)
            ms, ideal = times["ours"], min(times["as given"], times["renumbered"])
            yield name, width, ms, f"{achieved:.0e}", times["as called"] / ms, ideal / ms


def main():
    header("Graph", "Task", "Signals", "ms", "Error", "× SciPy as called", "× SciPy idealised")
    ratios = []
    for family, widths in WIDTHS.items():
        for result in compare(family, widths):
            row(family, *result)
            ratios.append(result[-2:])
    row("**geometric mean**", "", "", "", "", *map(geometric_mean, np.transpose(ratios)))


if __name__ == "__main__":
    main()
