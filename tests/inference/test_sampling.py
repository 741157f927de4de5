import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gsp_jax as gsp
from tests.support import close, noise

pytestmark = pytest.mark.usefixtures("x64")
N, K = 20, 4


def band(seed=0):
    return np.linalg.qr(noise(N, K, seed=seed) + 1j * noise(N, K, seed=seed + 1))[0]


@given(st.integers(0, 10**6))
def test_each_choice_spans_the_most_volume_and_k_of_them_recover_the_signal(seed):
    U, chosen = band(seed), []
    for _ in range(9):
        volumes = [0 if i in chosen else np.linalg.svd(U[[*chosen, i]])[1].prod() for i in range(N)]
        chosen.append(int(np.argmax(volumes)))
    assert gsp.sampling_set(U, 9).tolist() == chosen
    f, known = U @ noise(K, 2, seed=seed), np.isin(np.arange(N), chosen[:K])
    close(gsp.recover_bandlimited(U, np.where(known[:, None], f, np.nan), known), f)


def test_noisy_recovery_and_its_gradient_are_those_of_least_squares():
    U, f, known = band().real, noise(N, 2), noise(N, 2, seed=1) > -0.5

    def direct(U, f, known):
        return jnp.stack([U @ jnp.linalg.pinv(U[m]) @ v[m] for v, m in zip(f.T, known.T, strict=True)], 1)

    def derivatives(recover):
        return jax.jit(jax.value_and_grad(lambda *p: jnp.sin(recover(*p, known)).sum(), (0, 1)))(U, f)

    close(derivatives(gsp.recover_bandlimited), derivatives(direct))


def test_padding_changes_nothing():
    U, f, known = band(), noise(N), np.arange(N) < 9
    padded = np.pad(U, [(0, 3), (0, 2)])
    assert (gsp.sampling_set(padded, 9) == gsp.sampling_set(U, 9)).all()
    x = gsp.recover_bandlimited(padded, np.pad(f, (0, 3)), np.pad(known, (0, 3)))
    close(x[:N], gsp.recover_bandlimited(U, f, known))


def test_refusals():
    with pytest.raises(ValueError, match="do not fix all 4"):
        gsp.recover_bandlimited(band(), noise(N), np.arange(N) < K - 1)
    with pytest.raises(ValueError, match="marked as known"):
        gsp.recover_bandlimited(band(), np.nan * noise(N), np.arange(N) < 9)
    with pytest.raises(ValueError, match="Cannot choose 21"):
        gsp.sampling_set(band(), N + 1)
    with pytest.raises(ValueError, match="dependent columns"):
        gsp.sampling_set(band()[:, [0, 1, 2, 2]], 9)
