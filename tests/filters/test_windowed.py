import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gsp_jax as gsp
from gsp_jax import kernels as K
from tests.support import close, matrix_function, noise, path, random_graph, scrambled

N = 6
A, WINDOW, F = random_graph(N), K.heat(0.7), noise(N, 2)
OPTIONS = {"order": 24}


@pytest.mark.parametrize("kind", ["combinatorial", "magnetic"])
def test_coefficients_are_inner_products_with_atoms(x64, kind):
    L = gsp.laplacian(
        scrambled(random_graph(N, directed=kind == "magnetic"), directed=kind == "magnetic"), kind
    )
    U = gsp.fourier_basis(L).eigenvectors
    moved = gsp.translate(L, WINDOW, np.arange(N), **OPTIONS)
    close(moved, np.sqrt(N) * matrix_function(L.todense(), WINDOW))
    atoms = np.asarray(gsp.modulate(U, moved, np.arange(N)))
    close(atoms, np.sqrt(N) * U[:, :, None] * moved[:, None, :])
    S = gsp.windowed_gft(L, U, WINDOW, F, **OPTIONS)
    close(S, np.einsum("vki,vs->iks", atoms.conj(), F))
    close(gsp.spectrogram(L, U[:, :2], WINDOW, F, **OPTIONS), abs(S[:, :2]) ** 2)
    spoiled = S + noise(N, N, 2)
    nearest = np.linalg.pinv(atoms.conj().T.reshape(-1, N)) @ spoiled.reshape(-1, 2)
    close(gsp.inverse_windowed_gft(L, U, WINDOW, spoiled, **OPTIONS), nearest)


def test_agrees_with_pygsp(x64):
    pygsp = pytest.importorskip("pygsp")
    G, L = pygsp.graphs.Graph(A), gsp.laplacian(A)
    G.compute_fourier_basis()
    window = pygsp.filters.Heat(G, 0.7 * G.lmax)
    close(gsp.translate(L, WINDOW, 2, **OPTIONS), window.localize(2))
    close(
        gsp.windowed_gft(L, G.U, WINDOW, F[:, 0], **OPTIONS),
        pygsp.filters.Modulation(G, window).filter(F[:, 0]),
    )
    gabor_bank = pygsp.filters.Gabor(G, pygsp.filters.Expwin(G))
    bank = K.shifted(K.low_pass(0.2 * G.lmax, G.lmax), G.e)
    close(gsp.apply_filter(L, bank, F[:, 0], method="exact"), gabor_bank.filter(F[:, 0]).T)
    modulated = gsp.modulate(G.U, G.U @ WINDOW(G.e), np.arange(N))
    theirs = pygsp.filters.Modulation(G, window, modulation_first=True).filter(F[:, 0])
    close(gsp.spectral_filter(G.U, gsp.gft(G.U, modulated).T, F[:, 0]).T, theirs)
    bumps = K.shifted(lambda x: jnp.exp(-N * (x / G.lmax) ** 2), np.linspace(0, G.lmax, N))
    close(gsp.atom_norms(L, bumps, method="exact").T ** 2, pygsp.features.compute_spectrogram(G, M=N), 1e-6)
    # Fewer filters than nodes, or PyGSP takes its own identity matrix for coefficients.
    frame = pygsp.filters.Meyer(G, 3).compute_frame(method="exact")
    close(gsp.atoms(L, K.meyer(G.lmax, 2), method="exact").reshape(-1, N), frame)


@pytest.mark.parametrize("dense", [True, False])
def test_padding_changes_nothing(dense):
    @jax.jit
    def run(A, f, mask):
        L, options = gsp.laplacian(A), OPTIONS | {"node_mask": mask}
        U = gsp.fourier_basis(L, node_mask=mask).eigenvectors
        S = gsp.windowed_gft(L, U, WINDOW, f, **options)
        moved = gsp.modulate(U, gsp.translate(L, WINDOW, 0, **options), 1, node_mask=mask)
        return S, moved, gsp.inverse_windowed_gft(L, U, WINDOW, S, **options)

    stack, mask = gsp.pad_batch([A, path(3)], dense=dense, num_nodes=N)
    S, moved, back = jax.vmap(run)(stack, np.where(mask, F[:, 0], np.nan), mask)
    assert S.dtype == moved.dtype == back.dtype == np.float32
    close(back, np.where(mask, F[:, 0], 0))
    L = gsp.laplacian(path(3))
    U, g = np.asarray(gsp.fourier_basis(L).eigenvectors), matrix_function(L, WINDOW)
    close((S[1, :3, :3], moved[1, :3]), (3 * g @ (F[:3, :1] * U), 3 * g[0] * U[:, 1]))


def test_gradient(x64):
    graph = scrambled(A)

    def loss(w, t):
        L = gsp.laplacian(graph.with_weights(w))
        U = gsp.fourier_basis(L).eigenvectors
        power = gsp.spectrogram(L, U, K.heat(t), F, **OPTIONS)
        return jnp.sum(F * gsp.inverse_windowed_gft(L, U, K.heat(t), power, **OPTIONS))

    both, w, d = jax.jit(jax.value_and_grad(loss, (0, 1))), graph.weights, noise(len(graph.weights))
    by_w, by_t = both(w, 0.7)[1]
    close(
        by_w @ d + by_t, (both(w + 1e-6 * d, 0.7 + 1e-6)[0] - both(w - 1e-6 * d, 0.7 - 1e-6)[0]) / 2e-6, 1e-6
    )


def test_refusals(x64):
    L = gsp.laplacian(np.pad(path(N - 1), (0, 1)))
    U, S = gsp.fourier_basis(L).eigenvectors, noise(N, N)
    with pytest.raises(ValueError, match="whole orthonormal basis"):
        gsp.inverse_windowed_gft(L, U[:, :3], WINDOW, S[:, :3], **OPTIONS)
    with pytest.raises(ValueError, match="vanishes"):
        gsp.inverse_windowed_gft(L, U, lambda x: x, S, **OPTIONS)
    with pytest.raises(ValueError, match="vanishes"):
        gsp.inverse_windowed_gft(L, U, K.select(K.hammond(4.0, 2), 2), S)
    with pytest.raises(ValueError, match="max_nodes"):
        gsp.inverse_windowed_gft(L, U, WINDOW, S, max_nodes=5)
    with pytest.raises(ValueError, match="outside"):
        gsp.modulate(U, F, N)
    with pytest.raises(ValueError, match="union"):
        gsp.translate(gsp.laplacian(gsp.disjoint_union([A, A])[0]), WINDOW, 0)
