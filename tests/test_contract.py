"""Every traceable function x matrix form x transform, against its dense formula in float64.

A new function joins by adding a row to `ROWS`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.flatten_util import ravel_pytree
from jax.scipy.linalg import expm

import gsp_jax as gsp
from tests.support import (
    chebyshev_matrices,
    close,
    combinatorial,
    dense,
    noise,
    normalized,
    random_graph,
    scrambled,
)

N = 6


class Row(NamedTuple):
    """Two functions of an adjacency A, three parameters p and signals f of shape (N, 2)."""

    ours: Callable
    formula: Callable
    directed: bool = False
    tol: float = 1e-9


def signed(A):
    return jnp.diag(abs(A).sum(1)) - A


def magnetic(A, q):
    mean = (A + A.T) / 2
    return jnp.diag(mean.sum(1)) - mean * jnp.exp(2j * jnp.pi * q * (A - A.T))


def between(degrees, M):
    return degrees[:, None] ** -0.5 * M * degrees**-0.5


def gcn(A):
    return between(A.sum(1) + 1, A + jnp.eye(N))


def flip(A):
    """Negate the heavy edges."""
    if isinstance(A, gsp.SparseMatrix):
        return A.with_weights(flip(A.weights))
    return jnp.where(A > 1.2, -A, A)


def collatz(L):
    v = jnp.ones(N)
    for _ in range(4):
        v = abs(L) @ v
        v = v / v.max() + 1e-6
    return jnp.minimum((abs(L) @ v / v).max(), 2 * jnp.diag(L).max())


def walk(A):
    return combinatorial(A) / A.sum(1, keepdims=True)


def chebyshev(A, theta, f):
    return jnp.einsum("...k,kij,jf->...if", theta, chebyshev_matrices(A / 4, theta.shape[-1] - 1), f)


def quarter(A):
    return A.with_weights(A.weights / 4) if isinstance(A, gsp.SparseMatrix) else A / 4


def long(p):
    return jnp.concatenate([p, p**2])


def bank(p):
    return jnp.stack([long(p), jnp.cos(long(p))])


def conv(A, W, f):
    return jnp.einsum("kij,jf,kfo->io", chebyshev_matrices(A / 4, len(W) - 1), f, W)


def mixing(p, outputs):
    return jnp.sin(long(p)[:, None, None] * noise(2, outputs))


def basis_filter(basis, p, f):
    return (basis[1] * jnp.exp(-p[0] * basis[0])) @ basis[1].conj().T @ f


def lowest(L, k):
    eigenvalues, U = jnp.linalg.eigh(L)
    return eigenvalues[:k], U[:, :k]


def heat(kind, **options):
    return lambda A, p, f: gsp.apply_filter(gsp.laplacian(A, kind), gsp.kernels.heat(p[0]), f, **options)


ROWS = {
    "product": Row(lambda A, p, f: A @ (p[0] * f) + A.T @ f, lambda A, p, f: (p[0] * A + A.T) @ f, True),
    "symmetrize": Row(lambda A, p, f: gsp.symmetrize(A) @ f, lambda A, p, f: (A + A.T) @ f / 2, True),
    "combinatorial": Row(lambda A, p, f: gsp.laplacian(A) @ f, lambda A, p, f: combinatorial(A) @ f, True),
    "normalized": Row(lambda A, p, f: gsp.laplacian(A, "normalized") @ f, lambda A, p, f: normalized(A) @ f),
    "random_walk": Row(lambda A, p, f: dense(gsp.laplacian(A, "random_walk")), lambda A, p, f: walk(A)),
    "signed": Row(
        lambda A, p, f: gsp.laplacian(flip(A), "signed") @ (gsp.laplacian(flip(A), "signed_normalized") @ f),
        lambda A, p, f: signed(flip(A)) @ between(A.sum(1), signed(flip(A))) @ f,
    ),
    "magnetic": Row(
        lambda A, p, f: (
            gsp.laplacian(A, "magnetic", q=p[0]) @ (gsp.laplacian(A, "magnetic_combinatorial") @ f)
        ),
        lambda A, p, f: between((A + A.T).sum(1) / 2, magnetic(A, p[0])) @ magnetic(A, 0.25) @ f,
        True,
    ),
    "gcn_adjacency": Row(lambda A, p, f: gsp.gcn_adjacency(A) @ f, lambda A, p, f: gcn(A) @ f, True),
    "rescale": Row(
        lambda A, p, f: gsp.rescale(gsp.laplacian(A)) @ f * gsp.spectral_bound(gsp.laplacian(A)),
        lambda A, p, f: 2 * combinatorial(A) @ f - collatz(combinatorial(A)) * f,
    ),
    "max_eigenvalue": Row(
        lambda A, p, f: gsp.max_eigenvalue(gsp.laplacian(A, "random_walk")),
        lambda A, p, f: jnp.linalg.eigvalsh(normalized(A))[-1],
    ),
    "smoothness": Row(
        lambda A, p, f: gsp.smoothness(gsp.laplacian(A), f),
        lambda A, p, f: (f * (combinatorial(A) @ f)).sum(0),
        True,
    ),
    "fourier_basis": Row(
        lambda A, p, f: basis_filter(gsp.fourier_basis(gsp.laplacian(A), 4), p, f),
        lambda A, p, f: basis_filter(lowest(combinatorial(A), 4), p, f),
    ),
    "cheb_filter": Row(
        lambda A, p, f: gsp.cheb_filter(quarter(A), long(p), f),
        lambda A, p, f: chebyshev(A, long(p), f),
        True,
    ),
    "cheb_filter_bank": Row(
        lambda A, p, f: gsp.cheb_filter(quarter(A), bank(p), f), lambda A, p, f: chebyshev(A, bank(p), f)
    ),
    "poly_filter": Row(
        lambda A, p, f: gsp.poly_filter(A, p, f),
        lambda A, p, f: p[0] * f + A @ (p[1] * f + p[2] * A @ f),
        True,
    ),
    "cheb_basis": Row(
        lambda A, p, f: gsp.cheb_basis(A, f, 4), lambda A, p, f: chebyshev_matrices(A, 4) @ f, True
    ),
    "cheb_conv_narrowing": Row(
        lambda A, p, f: gsp.cheb_conv(quarter(A), mixing(p, 1), f), lambda A, p, f: conv(A, mixing(p, 1), f)
    ),
    "cheb_conv_widening": Row(
        lambda A, p, f: gsp.cheb_conv(quarter(A), mixing(p, 3), f), lambda A, p, f: conv(A, mixing(p, 3), f)
    ),
    "cheb_conv_very_wide": Row(
        lambda A, p, f: gsp.cheb_conv(quarter(A), mixing(p, 5)[:3], f),
        lambda A, p, f: conv(A, mixing(p, 5)[:3], f),
        True,
    ),
    "gcn_conv": Row(
        lambda A, p, f: gsp.gcn_conv(A, mixing(p, 3)[0], f),
        lambda A, p, f: gcn(A.T) @ f @ mixing(p, 3)[0],
        True,
    ),
    "apply_filter": Row(
        heat("combinatorial", order=24, tol=1e-9), lambda A, p, f: expm(-p[0] * combinatorial(A)) @ f
    ),
    "apply_filter_exact": Row(
        heat("random_walk", method="exact"), lambda A, p, f: expm(-p[0] * walk(A)) @ f, tol=1e-7
    ),
}


def loss(function):
    def total(*arguments):
        y = function(*arguments)
        return jnp.sin(y.real + 2 * y.imag).sum()

    return total


def first_order(function, arguments):
    """Return the value, `vmap` over each argument, the gradients and a JVP."""
    results = {"value": function(*arguments), "grad": jax.grad(loss(function), (0, 1, 2))(*arguments)}
    results["jvp"] = jax.jvp(function, arguments, tuple(jnp.cos(7 * x) for x in arguments))[1]
    for axis, x in enumerate(arguments):
        stacked = (*arguments[:axis], jnp.stack([x, 0.9 * x + 0.1 * x**2]), *arguments[axis + 1 :])
        results[f"vmap {axis}"] = jax.vmap(function, [0 if i == axis else None for i in range(3)])(*stacked)
    return results


def second_order(function, arguments):
    flat, unravel = ravel_pytree(arguments)
    return jax.hessian(lambda flat: loss(function)(*unravel(flat)))(flat)


def fixed_graph(function, arguments):
    """With no tangent on the graph, filters are differentiated by their own rules."""
    w, p, f = arguments
    on_graph = partial(function, w)
    mapped = jax.vmap(jax.vmap(on_graph, (0, None)), (None, 0))
    stacks = jnp.stack([p, p**2]), jnp.stack([f, f**2])
    return second_order(on_graph, (p, f)), jax.grad(loss(mapped), (0, 1))(*stacks)


def grad_of_vmap(function, arguments):
    w, p, f = arguments
    mapped = jax.vmap(jax.vmap(function, (None, None, 0)), (0, None, None))
    return jax.grad(loss(mapped), (0, 1, 2))(jnp.stack([w, w**0.5]), p, jnp.stack([f, f**2]))


def run(transform, function, arguments):
    """Compile without optimisation, which would take most of the time."""
    options = {"xla_backend_optimization_level": 0} if jax.default_backend() == "cpu" else None
    return jax.jit(transform, static_argnums=0, compiler_options=options)(function, arguments)


def problem(row, form):
    """Return our function and the formula as functions of edge weights, and their arguments."""
    A = scrambled(random_graph(N, directed=row.directed, loops=True))
    i, j = np.asarray(A.edges)

    def fill(w):
        matrix = jnp.zeros((N, N), w.dtype).at[i, j].set(w)
        return matrix if row.directed else matrix.at[j, i].set(w)

    build = fill if form == "dense" else A.with_weights
    arguments = A.weights, jnp.array([0.3, -0.5, 0.8], A.dtype), jnp.asarray(noise(N, 2), A.dtype)
    return (lambda w, p, f: row.ours(build(w), p, f)), (lambda w, p, f: row.formula(fill(w), p, f)), arguments


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("transform", [first_order, second_order, fixed_graph, grad_of_vmap])
@pytest.mark.parametrize("name", ROWS)
def test_agrees_with_formula(name, transform):
    row, expected = ROWS[name], None
    for form in ("dense", "sparse"):
        ours, formula, arguments = problem(row, form)
        if expected is None:
            expected = run(transform, formula, arguments)
        close(run(transform, ours, arguments), expected, row.tol)


@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize(
    "name", ["cheb_filter", "cheb_basis", "poly_filter", "smoothness", "apply_filter_exact"]
)
def test_products_ask_for_full_precision(name, form):
    ours, _, arguments = problem(ROWS[name], form)
    text = jax.jit(jax.grad(loss(ours), (0, 1, 2))).lower(*arguments).as_text()
    dots = [line for line in text.splitlines() if "dot_general" in line]
    assert dots or form == "sparse"
    assert all("HIGHEST" in line for line in dots)
