import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gsp_jax as gsp
from gsp_jax import kernels as K
from tests.support import close, combinatorial, matrix_function, noise, path, random_graph, scrambled

N = 7
A = random_graph(N)
BANK = K.mexican_hat(8.0, 2, lowpass_factor=4)
C = noise(3, N, 2)
FIXED = {"order": 12, "lmax": 12.0}


def frame_matrix(L, bank, **options):
    return np.asarray(gsp.atoms(L, bank, **options)).reshape(-1, L.shape[0])


def phased(x):
    return BANK(x) * jnp.exp(1j * x / 4)


CASES = {
    "sparse": lambda: (gsp.laplacian(scrambled(A)), BANK, FIXED),
    "random walk": lambda: (gsp.laplacian(scrambled(A), "random_walk"), BANK, FIXED),
    "dense walk, exact": lambda: (gsp.laplacian(A, "random_walk"), BANK, {"method": "exact"}),
    "complex": lambda: (gsp.laplacian(random_graph(N, directed=True), "magnetic"), phased, FIXED),
    "complex, exact": lambda: (
        gsp.laplacian(random_graph(N, directed=True), "magnetic"),
        phased,
        {"method": "exact"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_adjoint_and_pseudo_inverse(x64, case):
    L, bank, options = CASES[case]()
    W = frame_matrix(L, bank, **options)
    c = C + 1j * C[::-1] if "complex" in case else C
    close(gsp.synthesize(L, bank, c, **options), W.conj().T @ c.reshape(-1, 2))
    close(gsp.reconstruct(L, bank, c, **options), np.linalg.pinv(W) @ c.reshape(-1, 2), 1e-8)


@given(st.integers(0, 1000))
def test_properties(seed):
    with jax.enable_x64(True):
        A, f, c = random_graph(N, seed), noise(N, 2, seed=seed), noise(3, N, 2, seed=seed + 1)
        L, order = gsp.laplacian(A), np.random.default_rng(seed).permutation(N)
        y, x = gsp.apply_filter(L, BANK, f, **FIXED), gsp.synthesize(L, BANK, c, **FIXED)
        assert abs(np.vdot(y, c) - np.vdot(f, x)) < 1e-12
        close(gsp.reconstruct(L, BANK, y, **FIXED), f, 1e-8)
        close(gsp.synthesize(gsp.laplacian(A[order][:, order]), BANK, c[:, order], **FIXED), x[order])
        exact = functools.partial(gsp.apply_filter, L, f=f, method="exact")
        close((exact(K.meyer(5.0, 2)) ** 2).sum(), (f**2).sum())
        lower, upper = gsp.frame_bounds(BANK, 12.0)
        assert lower <= (exact(BANK) ** 2).sum() / (f**2).sum() <= upper


def test_large_bank_with_two_axes():
    L, bank, c = gsp.laplacian(A), K.heat(np.linspace(0, 1, 20).reshape(4, 5)), noise(4, 5, N)
    eigenvalues, U = np.linalg.eigh(L)
    close(gsp.synthesize(L, bank, c), U @ (bank(eigenvalues) * (c @ U)).sum((0, 1)), 1e-4)


def test_defaults_reconstruct_in_float32(form):
    L = gsp.laplacian(form(np.asarray(gsp.generators.sensor(200, seed=0).adjacency.todense())))
    bank, f = K.hammond(gsp.spectral_bound(L), 5), noise(200).astype(np.float32)
    x = gsp.reconstruct(L, bank, gsp.apply_filter(L, bank, f))
    assert x.dtype == np.float32
    assert np.linalg.norm(x - f) <= 1e-4 * np.linalg.norm(f)


def test_agrees_with_pygsp(x64):
    pygsp = pytest.importorskip("pygsp")
    G, L = pygsp.graphs.Graph(A), gsp.laplacian(A)
    G.compute_fourier_basis()
    theirs, ours, c = pygsp.filters.Abspline(G, 3), K.hammond(G.lmax, 2), np.moveaxis(C, 0, -1)
    close(gsp.synthesize(L, ours, C, method="exact"), theirs.synthesize(c, "exact"), 1e-7)
    close(gsp.reconstruct(L, ours, C, method="exact"), theirs.inverse().synthesize(c, "exact"), 1e-7)
    close(tuple(gsp.frame_bounds(ours, eigenvalues=G.e)), theirs.estimate_frame_bounds(G.e), 1e-7)
    close(
        tuple(gsp.frame_bounds(ours, G.lmax)),
        theirs.estimate_frame_bounds(np.linspace(0, G.lmax, 10**5)),
        1e-6,
    )


@pytest.mark.parametrize("case", ["sparse", "exact"])
def test_derivatives(x64, case):
    graph, c, weights = scrambled(A), C[..., 0], noise(N, seed=3)
    options = FIXED if case == "sparse" else {"method": "exact"}

    def loss(w, top, c):
        L, bank = gsp.laplacian(graph.with_weights(w)), K.mexican_hat(top, 2, lowpass_factor=4)
        return weights @ (gsp.reconstruct(L, bank, c, **options) + gsp.synthesize(L, bank, c, **options))

    point, direction = (graph.weights, 8.0, c), (noise(len(graph.weights)), 0.7, noise(3, N, seed=5))
    both = jax.jit(jax.value_and_grad(loss, (0, 1, 2)))
    ahead, behind = (both(*(p + h * d for p, d in zip(point, direction, strict=True))) for h in (1e-4, -1e-4))
    slope = sum(np.vdot(g, d) for g, d in zip(both(*point)[1], direction, strict=True))
    close(slope, (ahead[0] - behind[0]) / 2e-4, 1e-5)
    curvature = jax.jit(lambda: jax.jvp(both, point, direction)[1][1])()
    close(curvature, jax.tree.map(lambda a, b: (a - b) / 2e-4, ahead[1], behind[1]), 1e-4)


def test_batches(x64):
    graphs, parts = [A, 0.01 * path(3), np.zeros((1, 1))], [C[..., 0], noise(3, 3), noise(3, 1)]

    def expected(A, c):
        W = np.vstack([matrix_function(combinatorial(A), K.select(BANK, j)) for j in range(3)])
        return np.stack([W.T @ c.ravel(), np.linalg.pinv(W) @ c.ravel()], 1)

    @jax.jit
    def both(A, c):
        return jnp.stack(
            [run(gsp.laplacian(A), BANK, c, order=64) for run in (gsp.synthesize, gsp.reconstruct)], 1
        )

    alone = np.vstack([expected(*pair) for pair in zip(graphs, parts, strict=True)])
    close(both(gsp.disjoint_union(graphs)[0], np.hstack(parts)), alone, 1e-5)
    stack, mask = gsp.pad_batch(graphs, dense=True)
    close(jax.vmap(both)(stack, gsp.pad_signals([c.T for c in parts]).mT)[mask], alone, 1e-5)


def test_refuses_what_is_no_frame(x64):
    L = gsp.laplacian(A)
    crossing = [lambda x: x - 3.21] * 3
    for bank in (K.select(K.hammond(8.0, 3), slice(1, None)), K.low_pass([1, 2, 3], 1.0), crossing):
        with pytest.raises(ValueError, match="is no frame"):
            gsp.reconstruct(L, bank, C, **FIXED)
    assert gsp.frame_bounds(crossing, 12.0).lower < 1e-20
    with pytest.raises(ValueError, match="nearly no frame"):
        gsp.reconstruct(L, K.heat([0.8, 1, 2]), C, **FIXED)
    with pytest.raises(ValueError, match="is no frame"):
        gsp.reconstruct(L, K.high_pass([0.1, 0.2, 0.3]), C, method="exact")
    assert np.isnan(jax.jit(lambda c: gsp.reconstruct(L, crossing, c, **FIXED))(C)).all()


def test_bad_arguments(x64):
    L = gsp.laplacian(A)
    with pytest.raises(ValueError, match=r"must start with \(3, 7\)"):
        gsp.synthesize(L, BANK, C[..., 0].T)
    with pytest.raises(ValueError, match="below the largest"):
        gsp.synthesize(L, BANK, C, order=12, lmax=2.0)
    with pytest.raises(ValueError, match="c has NaN"):
        gsp.reconstruct(L, BANK, C * np.nan, **FIXED)
    with pytest.raises(ValueError, match="max_nodes"):
        gsp.reconstruct(L, BANK, C, method="exact", max_nodes=5)
    with pytest.raises(ValueError, match="either"):
        gsp.frame_bounds(BANK)
    close(gsp.reconstruct(L, BANK, 0 * C, **FIXED), np.zeros((N, 2)))
