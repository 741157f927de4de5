import jax
import numpy as np
import pytest

import gsp_jax as gsp
from gsp_jax import kernels as K
from tests.support import close, matrix_function, noise, path, random_graph, scrambled

A = random_graph(7)
BANK = K.mexican_hat(8.0, 2, lowpass_factor=4)
OPTIONS = {"order": 64, "lmax": 12.0}


def matrices():
    return np.stack([matrix_function(gsp.laplacian(A), K.select(BANK, j)) for j in range(3)])


def test_atoms_and_their_norms(x64):
    L, W = gsp.laplacian(scrambled(A)), matrices()
    close(gsp.atoms(L, BANK, [[4, 0]], **OPTIONS), W[:, :, [[4, 0]]], 1e-4)
    close(gsp.atom_norms(L, BANK, **OPTIONS), np.linalg.norm(W, axis=2), 1e-4)
    estimate = gsp.atom_norms(L, BANK, key=jax.random.key(0), num_probes=800, **OPTIONS)
    assert abs(estimate / np.linalg.norm(W, axis=2) - 1).max() < 4 / np.sqrt(1600)


def test_atoms_are_local():
    atom = gsp.atoms(gsp.laplacian(path(12)), K.heat(3.0), 0, order=4)
    assert atom.dtype == np.float32
    assert np.flatnonzero(atom).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("mode", ["soft", "hard"])
def test_denoise_is_shrinkage_and_least_squares(x64, mode):
    L, f, threshold = gsp.laplacian(A), noise(7, 3), np.array([9, 0.1, 0.2])
    W = np.asarray(gsp.atoms(L, BANK, **OPTIONS))
    c, limit = W @ f, threshold[1:, None, None]
    c[1:] = np.where(abs(c[1:]) < limit, 0, c[1:] - (mode == "soft") * limit * np.sign(c[1:]))
    expected = np.linalg.pinv(W.reshape(-1, 7)) @ c.reshape(-1, 3)
    close(gsp.wavelet_denoise(L, BANK, f, threshold, mode=mode, **OPTIONS), expected, 1e-8)


def test_threshold_is_differentiable(x64):
    L, f = gsp.laplacian(A), noise(7, 3)

    def loss(threshold):
        return (gsp.wavelet_denoise(L, BANK, f, threshold, **OPTIONS) ** 2).sum()

    # The difference must not straddle a coefficient, where the loss has a kink.
    assert abs(abs(gsp.apply_filter(L, BANK, f, **OPTIONS)) - 0.12).min() > 1e-4
    close(jax.grad(loss)(0.12), (loss(0.12 + 1e-4) - loss(0.12 - 1e-4)) / 2e-4, 1e-5)


def test_bad_arguments(x64):
    L, f = gsp.laplacian(A), noise(7, 3)
    for nodes, message in [
        (7, "outside"),
        ([0, -1], "outside"),
        (2**32, "outside"),
        (f[:, 0] > 0, "integer"),
    ]:
        with pytest.raises(ValueError, match=message):
            gsp.atoms(L, BANK, nodes)
    traced = jax.vmap(lambda node: gsp.atoms(L, BANK, node, **OPTIONS))(np.array([1, 7]))
    assert np.isnan(traced).all((1, 2)).tolist() == [False, True]
    with pytest.raises(ValueError, match="key="):
        gsp.atom_norms(L, BANK, max_nodes=6)
    with pytest.raises(ValueError, match="a few nodes"):
        gsp.atoms(L, BANK, max_nodes=6)
    with pytest.raises(ValueError, match="filters, then nodes"):
        gsp.wavelet_denoise(L, BANK, f, np.ones(7), **OPTIONS)
    with pytest.raises(ValueError, match="negative"):
        gsp.wavelet_denoise(L, BANK, f, -1.0, **OPTIONS)
